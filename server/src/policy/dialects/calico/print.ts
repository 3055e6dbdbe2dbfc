/** Selectors, rules and policies in Calico's syntax. */
import { parseCidr } from '../../../kubernetes/cidr';
import { NAMESPACE_NAME_LABEL } from '../../../kubernetes/labels';
import { MAX_PORT, PortSet, PROTOCOLS, type Protocol } from '../../../kubernetes/ports';
import { Commented, type Value } from '../../../manifests/edits/edit';
import { groupBy } from '../../../util/collections';
import type { Blocker } from '../../dialect';
import { DEFAULT_ORDER, DEFAULT_TIER, type Direction } from '../../policy';
import {
  isForPods,
  makeNamespaceSpec,
  opensAllPorts,
  replaceDomains,
  type PeerSpec,
  type PolicySpec,
  type RuleSpec,
  type SelectorSpec,
} from '../../specs';
import { POLICY_TYPE } from '../kubernetes/write';
import { PUBLIC_GROUP } from './kinds';
import { OWN_SIDE, PEER_SIDE } from './rules';
import { NAME_LABEL } from './selectors';

type EntityRule = Readonly<Record<string, Value | undefined>>;

const API_SERVER = { services: { name: 'kubernetes', namespace: 'default' } };

/** Prints a policy in the tier of the policy that blocks the flow, since no later tier would be asked. */
export function printPolicy(spec: PolicySpec, blocker?: Blocker): Value {
  return printInOrder(spec, blocker && chooseOrder(blocker), blocker);
}

export function spellName(name: string): string {
  return name.replaceAll('.', '-');
}

export function printInOrder(spec: PolicySpec, order: number | undefined, blocker?: Blocker): Value {
  const { name, namespace, annotations, podSelector, directions, rules } = spec;
  const { group = PUBLIC_GROUP, version = 'v3', root } = blocker?.policy.resource ?? {};
  const tier = root?.get('spec', 'tier').text() || DEFAULT_TIER.name;
  // Older releases want the tier before the name, and allow no other dot.
  const prefix = tier !== DEFAULT_TIER.name || blocker?.policy.name.startsWith(`${tier}.`) ? `${tier}.` : '';
  const listOf = (direction: Direction): Value | undefined => {
    const values = rules.filter((rule) => rule.direction === direction).flatMap((rule) => printRules(rule));
    return values.length > 0 ? values : undefined;
  };
  return {
    apiVersion: `${group}/${version}`,
    kind: 'NetworkPolicy',
    metadata: { name: prefix + spellName(name), namespace, annotations },
    spec: {
      tier: tier === DEFAULT_TIER.name ? undefined : tier,
      order,
      selector: joinTerms(printTerms(podSelector)),
      types: directions.map((direction) => POLICY_TYPE[direction]),
      ingress: listOf('ingress'),
      egress: listOf('egress'),
    },
  };
}

/**
 * Prints a rule as Calico rules, each of which has only one peer and one protocol.
 * @param isGlobal The rules go into a policy whose selectors look in every namespace.
 */
export function printRules(spec: RuleSpec, isGlobal = false): Value[] {
  // Only the commercial editions of Calico have `domains`.
  const rule = replaceDomains(spec);
  const { direction, namespace, peers, party, ports, onlyFor, comment } = rule;
  const own = onlyFor && printPods({ podSelector: onlyFor }, isGlobal ? makeNamespaceSpec(namespace) : undefined);
  const protocols = opensAllPorts(rule) ? [undefined] : PROTOCOLS.filter((each) => ports.ranges(each).length > 0);
  const isForApiServer = party === 'api-server' && direction === 'egress';
  const named =
    isForApiServer || peers.some((peer) => peer.party)
      ? [{ action: 'Allow', source: own, destination: API_SERVER }]
      : [];
  const others = (isForApiServer ? [] : printSides(rule, isGlobal)).flatMap((side) =>
    protocols.map((protocol) => {
      const sides = { [OWN_SIDE[direction]]: own, [PEER_SIDE[direction]]: side };
      const listed = protocol && printPorts(ports, protocol);
      const destination = listed ? { ...sides.destination, ports: listed } : sides.destination;
      return { action: 'Allow', protocol, source: sides.source, destination };
    }),
  );
  return [...named, ...others].map((value, at) => (at === 0 ? new Commented(comment, value) : value));
}

/** Prints the ports of one protocol. Undefined if that is all of them. */
export function printPorts(ports: PortSet, protocol: Protocol): Value[] | undefined {
  if (ports.covers(PortSet.range(1, MAX_PORT, protocol))) return undefined;
  return ports.ranges(protocol).map(([first, last]) => (first === last ? first : `${first}:${last}`));
}

export function printTerms({ matchLabels = {}, matchExpressions = [] }: SelectorSpec): string[] {
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...exact, ...matchExpressions].map(({ key: written, operator, values = [] }) => {
    const key = written === NAMESPACE_NAME_LABEL ? NAME_LABEL : written;
    const quoted = values.map((value) => `'${value}'`).join(', ');
    if (operator === 'Exists' || operator === 'DoesNotExist') return `${operator === 'Exists' ? '' : '!'}has(${key})`;
    if (values.length === 1) return `${key} ${operator === 'In' ? '==' : '!='} ${quoted}`;
    return `${key} ${operator === 'In' ? 'in' : 'not in'} {${quoted}}`;
  });
}

export function joinTerms(terms: readonly string[]): string {
  return terms.join(' && ') || 'all()';
}

/** Prints a namespace selector. Negations alone would also match what is in no namespace, so they get a `has`. */
export function printNamespaces(selector: SelectorSpec): string {
  const terms = printTerms(selector);
  const isNegative = terms.length > 0 && terms.every((term) => /^!| != | not in /.test(term));
  return joinTerms(isNegative ? [`has(${NAME_LABEL})`, ...terms] : terms);
}

/** An order just ahead of the policy that denies the flow. With no denial it is undefined, so the policy comes last. */
function chooseOrder({ policy: { order }, denial }: Blocker): number | undefined {
  if (!denial) return undefined;
  return Number.isFinite(order) ? Math.ceil(order) - 1 : DEFAULT_ORDER;
}

function printSides({ peers, namespace }: RuleSpec, isGlobal: boolean): (EntityRule | undefined)[] {
  if (peers.length === 0) return [undefined];
  const blocks = peers.flatMap(({ ipBlock }) => ipBlock ?? []);
  const alike = groupBy(blocks, ({ cidr, except }) => (except?.length ? cidr : parseCidr(cidr)?.family));
  const own = isGlobal ? makeNamespaceSpec(namespace) : undefined;
  return [
    ...peers.filter(isForPods).map((peer) => printPods(peer, own)),
    ...[...alike.values()].map((same) => ({ nets: same.map(({ cidr }) => cidr), notNets: same[0].except })),
  ];
}

function printPods({ podSelector = {}, namespaceSelector }: PeerSpec, own: SelectorSpec | undefined): EntityRule {
  const [terms, namespaces] = [printTerms(podSelector), namespaceSelector ?? own];
  return {
    namespaceSelector: namespaces && printNamespaces(namespaces),
    selector: terms.length > 0 || !namespaces ? joinTerms(terms) : undefined,
  };
}
