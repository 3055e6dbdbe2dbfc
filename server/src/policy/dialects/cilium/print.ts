/** Rules and selectors in Cilium's syntax. */
import { NAMESPACE_NAME_LABEL } from '../../../kubernetes/labels';
import { MAX_PORT, PROTOCOLS, type PortSet } from '../../../kubernetes/ports';
import { Commented, type Value } from '../../../manifests/edits/edit';
import { DIRECTIONS, type Party } from '../../policy';
import {
  isForPods,
  makeNamespaceSpec,
  opensAllPorts,
  type PeerSpec,
  type PolicySpec,
  type RuleSpec,
  type SelectorSpec,
} from '../../specs';
import { MOST_PORTS, NAMESPACE_KEY, NAMESPACE_LABELS, NAMESPACED, PEER_PREFIX } from './keys';

export const ALL_LOOKUPS = printLookups(['*']);

/** The rule that only isolates. An empty list of rules would not do that. */
const ISOLATION = new Commented('In Cilium, an empty rule isolates the pods and admits nothing.', {});

const ENTITIES: Readonly<Record<Party, readonly string[]>> = {
  'api-server': ['kube-apiserver'],
  nodes: ['host', 'remote-node'],
  outside: ['world'],
  proxy: ['ingress'],
};

/** A list of peers, under its key. */
export type PeerList = readonly [key: string, items: readonly Value[]];

export function printPolicy({ name, namespace, annotations, podSelector, directions, rules }: PolicySpec): Value {
  const lists = DIRECTIONS.filter((direction) => directions.includes(direction)).map((direction) => {
    const printed = rules.filter((rule) => rule.direction === direction).flatMap((rule) => printRules(rule, true));
    return [direction, printed.length > 0 ? printed : [ISOLATION]] as const;
  });
  return {
    apiVersion: 'cilium.io/v2',
    kind: NAMESPACED,
    metadata: { name, namespace, annotations },
    spec: { endpointSelector: podSelector, ...Object.fromEntries(lists) },
  };
}

/**
 * Prints one rule for each kind of peer, since Cilium drops a policy that mixes them.
 * @param isNamespaced Whether a selector that names no namespace stays in the policy's own.
 */
export function printRules(rule: RuleSpec, isNamespaced: boolean): Value[] {
  const entries = opensAllPorts(rule) ? undefined : printEntries(rule.ports);
  const rules = rule.lookups && printLookups(rule.lookups);
  const toPorts = rules ? entries?.map((entry) => ({ ...entry, rules })) : entries;
  return printPeers(rule, isNamespaced).map(([key, items]) => new Commented(rule.comment, { [key]: items, toPorts }));
}

export function printPeers(rule: RuleSpec, isNamespaced: boolean): PeerList[] {
  const { direction, namespace, peers, party, nodePeers } = rule;
  const prefix = PEER_PREFIX[direction];
  if (party ?? peers.length === 0) return [[`${prefix}Entities`, party ? ENTITIES[party] : ['all']]];
  const home = isNamespaced ? undefined : makeNamespaceSpec(namespace);
  const unnamed = peers.filter((peer) => peer.domain === undefined && !nodePeers?.includes(peer));
  const parties = [...peers.flatMap((peer) => peer.party ?? []), ...(nodePeers ? (['nodes'] as const) : [])];
  const lists: PeerList[] = [
    [`${prefix}Endpoints`, peers.filter(isForPods).map((peer) => printSelector(peer, home))],
    [`${prefix}CIDRSet`, unnamed.flatMap(({ ipBlock }) => ipBlock ?? [])],
    [`${prefix}FQDNs`, peers.flatMap(({ domain }) => (domain === undefined ? [] : [printDomain(domain)]))],
    // A range of addresses does not match the nodes in it.
    [`${prefix}Entities`, parties.flatMap((each) => ENTITIES[each])],
  ];
  return lists.filter(([, items]) => items.length > 0);
}

/** The entries of `toPorts`. */
export function printEntries(ports: PortSet): { ports: Value[] }[] {
  const all = printPorts(ports);
  return Array.from({ length: Math.ceil(all.length / MOST_PORTS) }, (_, at) => ({
    ports: all.slice(at * MOST_PORTS, (at + 1) * MOST_PORTS),
  }));
}

export function printPorts(ports: PortSet): Value[] {
  return PROTOCOLS.flatMap((protocol) =>
    ports.ranges(protocol).map(([first, last]) => {
      if (first === 1 && last === MAX_PORT) return { port: '0', protocol };
      return { port: String(first), endPort: last > first ? last : undefined, protocol };
    }),
  );
}

/** A selector of namespaces, as requirements on the labels that Cilium gives their pods. */
export function printNamespaces({ matchLabels = {}, matchExpressions = [] }: SelectorSpec): SelectorSpec {
  const keyOf = (key: string): string => `k8s:${key === NAMESPACE_NAME_LABEL ? NAMESPACE_KEY : NAMESPACE_LABELS + key}`;
  const exact = Object.entries(matchLabels).map(([key, value]) => [keyOf(key), value] as const);
  const expressions = matchExpressions.map((expression) => ({ ...expression, key: keyOf(expression.key) }));
  const everywhere = [{ key: keyOf(NAMESPACE_NAME_LABEL), operator: 'Exists' }];
  return {
    matchLabels: Object.fromEntries(exact),
    matchExpressions: exact.length + expressions.length > 0 ? expressions : everywhere,
  };
}

function printLookups(patterns: readonly string[]): Value {
  return { dns: patterns.map(printDomain) };
}

function printDomain(text: string): Value {
  return text.includes('*') ? { matchPattern: text } : { matchName: text };
}

function printSelector({ podSelector = {}, namespaceSelector }: PeerSpec, home: SelectorSpec | undefined): Value {
  const wanted = namespaceSelector ?? home;
  const namespaces = wanted ? printNamespaces(wanted) : {};
  const matchLabels = { ...namespaces.matchLabels, ...podSelector.matchLabels };
  const matchExpressions = [...(namespaces.matchExpressions ?? []), ...(podSelector.matchExpressions ?? [])];
  return {
    matchLabels: Object.keys(matchLabels).length > 0 ? matchLabels : undefined,
    matchExpressions: matchExpressions.length > 0 ? matchExpressions : undefined,
  };
}
