/** Rules and policies that are ready to be written, in NetworkPolicy's terms. Each dialect prints them its own way. */
import { NAMESPACE_NAME_LABEL, type LabelMap } from '../kubernetes/labels';
import { PortSet } from '../kubernetes/ports';
import type { Selector } from '../kubernetes/selector';
import { ANY, isLiteral } from '../manifests/placeholders';
import { uniqueBy } from '../util/collections';
import { formatList } from '../util/words';
import type { Direction, Party } from './policy';

export type SelectorSpec = {
  readonly matchLabels?: LabelMap;
  readonly matchExpressions?: readonly { key: string; operator: string; values?: readonly string[] }[];
};

/** An item of `from` or `to`, ready to be written. */
export type PeerSpec = {
  readonly namespaceSelector?: SelectorSpec;
  readonly podSelector?: SelectorSpec;
  readonly ipBlock?: { readonly cidr: string; readonly except?: readonly string[] };
  /** The name of an outside host. A dialect that cannot write it writes the `ipBlock` in its place. */
  readonly domain?: string;
  /** A party in place of any selector or block. Only for a printer that can name this party. */
  readonly party?: Party | undefined;
};

export interface RuleSpec {
  readonly direction: Direction;
  /** The namespace of the pods that need the rule. A peer with no namespace selector looks there. */
  readonly namespace: string;
  /** With none, the rule is open to all. */
  readonly peers: readonly PeerSpec[];
  /** The party that all the peers stand for. A dialect that can name it does so, in place of their addresses. */
  readonly party?: Party | undefined;
  readonly ports: PortSet;
  /** The peers that stand for the nodes. A dialect that can name the nodes does so, in place of these peers. */
  readonly nodePeers?: readonly PeerSpec[] | undefined;
  /** For a DNS rule, the patterns of the names that a proxy is to let through. */
  readonly lookups?: readonly string[] | undefined;
  /** Limits the rule to these of the policy's pods. */
  readonly onlyFor?: SelectorSpec | undefined;
  readonly comment: string;
}

export interface PolicySpec {
  readonly name: string;
  /** The policy's namespace. Undefined leaves it to whatever applies the file. */
  readonly namespace: string | undefined;
  readonly annotations?: Readonly<Record<string, string>> | undefined;
  readonly podSelector: SelectorSpec;
  /** The directions that the policy isolates. */
  readonly directions: readonly Direction[];
  readonly rules: readonly RuleSpec[];
}

/**
 * Whether a rule is written with no ports. A job that needs every TCP port gains nothing from a list, and may use UDP.
 */
export function opensAllPorts({ peers, ports }: Pick<RuleSpec, 'peers' | 'ports'>): boolean {
  return ports.covers(PortSet.ALL_TCP) && peers.length > 0;
}

export function isForPods({ ipBlock, party }: PeerSpec): boolean {
  return !ipBlock && !party;
}

/** Replaces a rule's domains with address blocks, for a dialect that cannot name them, and says so in its comment. */
export function replaceDomains(rule: RuleSpec): RuleSpec {
  const domains = rule.peers.flatMap(({ domain }) => domain ?? []);
  if (domains.length === 0) return rule;
  const blocks = rule.peers.map((peer) => (peer.domain === undefined ? peer : { ipBlock: peer.ipBlock }));
  const comment = `${rule.comment}\nThis kind of policy cannot name ${formatList(domains, 'or', Infinity)}, so addresses stand in.`;
  return { ...rule, peers: uniqueBy(blocks, (peer) => JSON.stringify(peer)), comment };
}

/** A selector that was read, to be written in another place. */
export function toSelectorSpec({ requirements }: Pick<Selector, 'requirements'>): SelectorSpec {
  const isExact = ({ operator, values }: (typeof requirements)[number]): boolean =>
    operator === 'In' && values.length === 1;
  const exact = requirements.filter(isExact).map(({ key, values }) => [key, values.join()] as const);
  const matchLabels = Object.fromEntries(exact);
  const matchExpressions = requirements
    .filter((requirement) => !isExact(requirement) || matchLabels[requirement.key] !== requirement.values.join())
    .map(({ key, operator = '', values }) => ({ key, operator, ...(values.length > 0 && { values }) }));
  return { ...(exact.length > 0 && { matchLabels }), ...(matchExpressions.length > 0 && { matchExpressions }) };
}

/** A selector for some labels. A label whose value is `ANY` only has to exist. */
export function makeSelectorSpec(labels: LabelMap): SelectorSpec {
  const exact = Object.entries(labels).filter(([, value]) => value !== ANY);
  const present = Object.keys(labels).filter((key) => labels[key] === ANY);
  return {
    ...(exact.length > 0 && { matchLabels: Object.fromEntries(exact) }),
    ...(present.length > 0 && { matchExpressions: present.map((key) => ({ key, operator: 'Exists' })) }),
  };
}

/** The same selector without `matchLabels`, to which Kustomize adds its common labels. */
export function asExpressions({ matchLabels = {}, matchExpressions = [] }: SelectorSpec): SelectorSpec {
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  const all = [...exact, ...matchExpressions];
  return all.length > 0 ? { matchExpressions: all } : {};
}

/** Selects one namespace, or all of them when its name is not known. */
export function makeNamespaceSpec(namespace: string): SelectorSpec {
  return isLiteral(namespace) ? { matchLabels: { [NAMESPACE_NAME_LABEL]: namespace } } : {};
}

/** Selects some namespaces by name. With no name, it selects all. */
export function makeNamespacesSpec(names: readonly string[]): SelectorSpec {
  const [only, ...more] = names;
  if (more.length > 0) return { matchExpressions: [{ key: NAMESPACE_NAME_LABEL, operator: 'In', values: names }] };
  return only === undefined ? {} : makeNamespaceSpec(only);
}
