import { PortSet } from '../../../kubernetes/ports';
import { isExpression, type Requirement } from '../../../kubernetes/selector';
import { appendItem, removeField, setField, type Edit } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import { isLiteral } from '../../../manifests/placeholders';
import { groupBy, unique } from '../../../util/collections';
import type { PolicyWriter, Restriction } from '../../dialect';
import type { Peer, PodsPeer, Policy, PolicyRule } from '../../policy';
import { toSelectorSpec, type RuleSpec, type SelectorSpec } from '../../specs';
import { isNamespaced, MOST_PORTS } from './keys';
import { ALL_LOOKUPS, printEntries, printNamespaces, printPeers, printPolicy, printPorts, printRules } from './print';
import { sortRequirements } from './selectors';

const DNS_PORTS = PortSet.union([53, 5353].flatMap((port) => [PortSet.of(port), PortSet.of(port, 'UDP')]));

export const ciliumWriter: PolicyWriter = {
  namesParties: true,
  namesDomains: true,
  print: printPolicy,
  addRule,
  addPorts,
  filterLookups,
  changePort: (_, { field }, change) => [
    'port' in change
      ? setField(field.get('port'), String(change.port))
      : setField(field.get('protocol'), change.protocol),
  ],
  selectPods: (peer, selector) => replaceRequirements(peer, 'pod', selector),
  selectNamespaces(peer, selector) {
    if (!selector && !isNamespaced(peer.resource)) return [];
    return replaceRequirements(peer, 'namespace', selector ? printNamespaces(selector) : {});
  },
  turnIntoNamespaces: (peer) =>
    peer.podSelector && {
      title: 'Ask for these labels on the namespace',
      edits: replaceRequirements(peer, 'pod', printNamespaces(toSelectorSpec(peer.podSelector))),
    },
  removePeers: (_, peers) => listFields(peers).map(removeField),
  restrict: restrictRule,
};

function addRule(policy: Policy, rule: RuleSpec): Edit[] {
  const rulesAt = policy[rule.direction]?.rulesAt;
  const isLocal = isNamespaced(policy.resource);
  // A cluster-wide policy has to name the namespace.
  if (!rulesAt || (!isLocal && !isLiteral(rule.namespace))) return [];
  return printRules(rule, isLocal).map((value) => appendItem(rulesAt, value));
}

function addPorts(rule: PolicyRule, ports: PortSet): Edit[] {
  const { portsAt, peers } = rule;
  const entries = portsAt.items();
  if (entries.length === 0) return [];
  // A rule with neither peers nor ports would match nothing.
  if (ports.covers(PortSet.ALL_TCP) && peers.length > 0 && entries.every(isPlain)) return [removeField(portsAt)];
  const added = printPorts(ports);
  const roomy = entries.find(
    (entry) => isPlain(entry) && entry.get('ports').items().length + added.length <= MOST_PORTS,
  );
  return roomy
    ? added.map((port) => appendItem(roomy.get('ports'), port))
    : printEntries(ports).map((entry) => appendItem(portsAt, entry));
}

/** Adds DNS rules for a rule's DNS ports. Shared entries are left alone, or their other ports would be proxied too. */
function filterLookups({ ports, portsAt }: PolicyRule): Edit[] {
  return [...groupBy(ports, ({ field }) => field.parent?.parent?.step).values()].flatMap((listed) => {
    const entry = listed[0].field.parent?.parent;
    const numbers = PortSet.union(listed.map((port) => port.numbers)).intersect(DNS_PORTS);
    if (!entry || numbers.isEmpty) return [];
    return listed.every((port) => port.single && port.numbers.overlaps(DNS_PORTS))
      ? setField(entry.get('rules'), ALL_LOOKUPS)
      : appendItem(portsAt, { ports: printPorts(numbers), rules: ALL_LOOKUPS });
  });
}

/** Replaces a selector's requirements on the pod or the namespace. The others, and their comments, stay as they are. */
function replaceRequirements({ resource, field }: PodsPeer, part: 'pod' | 'namespace', wanted: SelectorSpec): Edit[] {
  if (field.node?.kind !== 'map') return [];
  const old = sortRequirements(resource, field)[part];
  const [labelsAt, expressionsAt] = [field.get('matchLabels'), field.get('matchExpressions')];
  const { matchLabels = {}, matchExpressions = [] } = wanted;
  const labels = Object.entries(matchLabels);
  const drop = (list: Field, gone: readonly Requirement[], added: number): Edit[] =>
    gone.length > 0 && gone.length === list.entries().length + list.items().length && added === 0
      ? [removeField(list)]
      : gone.map((requirement) => removeField(requirement.field));
  const staleLabels = old.filter((each) => !isExpression(each) && !Object.hasOwn(matchLabels, each.field.key));
  return [
    ...drop(labelsAt, staleLabels, labels.length),
    ...drop(expressionsAt, old.filter(isExpression), matchExpressions.length),
    ...labels.map(([key, value]) => setField(labelsAt.get(key), value)),
    ...matchExpressions.map((expression) => appendItem(expressionsAt, expression)),
  ];
}

function restrictRule(restriction: Restriction): Edit[] {
  const { policy, direction, rule, widePeers, ports, written, replacements } = restriction;
  const rulesAt = policy[direction]?.rulesAt;
  // The new rules would let requests past the filter.
  if (!rulesAt || rule.filters) return [];
  const addRules = (rules: readonly RuleSpec[]): Edit[] => rules.flatMap((each) => addRule(policy, each));
  const wide = listFields(widePeers);
  const kept = listFields(rule.peers).filter((field) => !wide.includes(field));
  if (!ports.covers(written) || !rule.portsAt.items().every(isPlain)) {
    const forKept = { [rule.peersAt.key]: kept.map((field) => field.json() ?? null), toPorts: printEntries(ports) };
    const keeping = kept.length > 0 ? [appendItem(rulesAt, forKept)] : [];
    return [...closePorts(restriction, ports), ...keeping, ...addRules(replacements)];
  }
  if (kept.length > 0) return [...wide.map(removeField), ...addRules(replacements)];
  const [first, ...rest] = replacements;
  const [list, another] = first ? printPeers(first, isNamespaced(policy.resource)) : [];
  if (!first || !list || another) {
    // Without any rule, the policy would stop isolating.
    const isLast = !first && rulesAt.items().length === 1;
    return [isLast ? setField(rule.field, {}) : removeField(rule.field), ...addRules(replacements)];
  }
  // Rewriting the rule in place keeps the comments on it.
  const [key, items] = list;
  const moved = rule.peersAt.exists && rule.peersAt.key !== key ? [removeField(rule.peersAt)] : [];
  const narrowed = closePorts(restriction, written.subtract(first.ports));
  return [...moved, setField(rule.field.get(key), items), ...narrowed, ...addRules(rest)];
}

function closePorts({ rule: { ports, portsAt }, numbersOf }: Restriction, closed: PortSet): Edit[] {
  if (ports.length === 0) return [setField(portsAt, printEntries(PortSet.ALL.subtract(closed)))];
  return [...groupBy(ports, ({ field }) => field.parent?.parent?.step).values()].flatMap((listed) => {
    const list = listed[0].field.parent;
    const touched = listed.filter((port) => numbersOf(port).overlaps(closed));
    const rest = printPorts(PortSet.union(touched.map(numbersOf)).subtract(closed));
    if (!list?.parent) return [];
    if (touched.length === listed.length && rest.length === 0) return [removeField(list.parent)];
    return [...touched.map(({ field }) => removeField(field)), ...rest.map((port) => appendItem(list, port))];
  });
}

/** Whether an entry of `toPorts` only lists ports. */
function isPlain(entry: Field): boolean {
  return entry.get('ports').items().length > 0 && entry.entries().length === 1;
}

/** The distinct fields of some peers. An entity such as `cluster` is two peers in one field. */
function listFields(peers: readonly Peer[]): Field[] {
  return unique(peers.map(({ field }) => field));
}
