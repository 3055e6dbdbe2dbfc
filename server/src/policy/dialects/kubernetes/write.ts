import { MAX_PORT, PortSet, PROTOCOLS } from '../../../kubernetes/ports';
import {
  appendItem,
  Commented,
  removeField,
  renameKey,
  setField,
  type Edit,
  type Value,
} from '../../../manifests/edits/edit';
import type { PolicyWriter, Restriction } from '../../dialect';
import type { Direction } from '../../policy';
import { opensAllPorts, replaceDomains, type PolicySpec, type RuleSpec } from '../../specs';

export const POLICY_TYPE = { ingress: 'Ingress', egress: 'Egress' } as const;
export const PEERS_KEY = { ingress: 'from', egress: 'to' } as const;

export const standardWriter: PolicyWriter = {
  print: printPolicy,
  addRule(policy, rule) {
    const rulesAt = policy[rule.direction]?.rulesAt;
    return rulesAt ? [appendItem(rulesAt, printRule(rule))] : [];
  },
  addPorts: ({ portsAt }, ports) =>
    ports.covers(PortSet.ALL_TCP) ? [removeField(portsAt)] : printPorts(ports).map((port) => appendItem(portsAt, port)),
  changePort: (_, { field }, change) => [
    'port' in change ? setField(field.get('port'), change.port) : setField(field.get('protocol'), change.protocol),
  ],
  selectPods: ({ podSelector, field }, selector) => [
    setField(podSelector?.field ?? field.get('podSelector'), selector),
  ],
  selectNamespaces({ field }, selector) {
    const at = field.get('namespaceSelector');
    return [selector ? setField(at, selector) : removeField(at)];
  },
  turnIntoNamespaces: ({ podSelector }) =>
    podSelector && {
      title: 'Change to "namespaceSelector"',
      edits: [renameKey(podSelector.field, 'namespaceSelector')],
    },
  removePeers: (_, peers) => peers.map(({ field }) => removeField(field)),
  restrict: restrictRule,
};

export function printPolicy({ name, namespace, annotations, podSelector, directions, rules }: PolicySpec): Value {
  const listOf = (direction: Direction): Value | undefined => {
    const values = rules.filter((rule) => rule.direction === direction).map(printRule);
    return values.length > 0 ? values : undefined;
  };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name, namespace, annotations },
    spec: {
      podSelector,
      policyTypes: directions.map((direction) => POLICY_TYPE[direction]),
      ingress: listOf('ingress'),
      egress: listOf('egress'),
    },
  };
}

export function printRule(rule: RuleSpec): Value {
  const { direction, peers, ports, comment } = replaceDomains(rule);
  return new Commented(comment, {
    [PEERS_KEY[direction]]: peers.length > 0 ? peers : undefined,
    ports: opensAllPorts({ peers, ports }) ? undefined : printPorts(ports),
  });
}

export function printPorts(ports: PortSet): Value[] {
  return PROTOCOLS.flatMap((protocol) =>
    ports.ranges(protocol).map(([first, last]) => {
      if (first === 1 && last === MAX_PORT) return { protocol };
      return { protocol, port: first, endPort: last > first ? last : undefined };
    }),
  );
}

function restrictRule(restriction: Restriction): Edit[] {
  const { policy, direction, rule, widePeers, ports, written, replacements } = restriction;
  const rulesAt = policy[direction]?.rulesAt;
  if (!rulesAt) return [];
  const addRules = (rules: readonly RuleSpec[]): Edit[] => rules.map((each) => appendItem(rulesAt, printRule(each)));
  const kept = rule.peers.filter((peer) => !widePeers.includes(peer)).map(({ field }) => field.json() ?? null);
  if (!ports.covers(written)) {
    const forKept =
      kept.length > 0 ? [appendItem(rulesAt, { [PEERS_KEY[direction]]: kept, ports: printPorts(ports) })] : [];
    return [...closePorts(restriction, ports), ...forKept, ...addRules(replacements)];
  }
  if (kept.length > 0) return [...widePeers.map(({ field }) => removeField(field)), ...addRules(replacements)];
  const [first, ...rest] = replacements;
  if (!first) return [removeField(rule.field)];
  // Rewriting the rule in place keeps the comments on it.
  const peers =
    rule.peers.length === 0
      ? [setField(rule.peersAt, first.peers)]
      : [
          ...rule.peers.map(({ field }) => removeField(field)),
          ...first.peers.map((peer) => appendItem(rule.peersAt, peer)),
        ];
  return [...peers, ...closePorts(restriction, written.subtract(first.ports)), ...addRules(rest)];
}

function closePorts({ rule: { ports, portsAt }, numbersOf }: Restriction, closed: PortSet): Edit[] {
  if (ports.length === 0) return [setField(portsAt, printPorts(PortSet.ALL.subtract(closed)))];
  return ports.flatMap((port) => {
    const open = numbersOf(port);
    if (!open.overlaps(closed)) return [];
    return [removeField(port.field), ...printPorts(open.subtract(closed)).map((rest) => appendItem(portsAt, rest))];
  });
}
