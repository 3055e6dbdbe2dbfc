import { PortSet, PROTOCOLS, type Protocol } from '../../../kubernetes/ports';
import {
  appendItem,
  insertItem,
  isValueList,
  removeField,
  renameKey,
  setField,
  type Edit,
  type Value,
} from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import type { PolicyWriter, PortChange, Restriction } from '../../dialect';
import type { PodsPeer, Policy, PolicyPort, PolicyRule } from '../../policy';
import type { RuleSpec, SelectorSpec } from '../../specs';
import { listConjuncts, parseExpression } from './expression';
import { isGlobal } from './kinds';
import { listProtocols, readProtocol } from './ports';
import { joinTerms, printNamespaces, printPolicy, printPorts, printRules, printTerms } from './print';
import { lowerExpression } from './selectors';

export const calicoWriter: PolicyWriter = {
  namesParties: true,
  limitsRules: true,
  print: printPolicy,
  addRule,
  addPorts,
  changePort,
  selectPods(peer, selector) {
    const terms = [...printTerms(selector), ...listTermsBesides('pod', peer)];
    return [setField(getOwner(peer).get('selector'), joinTerms(terms))];
  },
  selectNamespaces,
  turnIntoNamespaces: ({ podSelector }) =>
    podSelector && {
      title: 'Change to "namespaceSelector"',
      edits: [renameKey(podSelector.field, 'namespaceSelector')],
    },
  // The peers of a rule all come from one selector, so they can only be removed together.
  removePeers: (rule, peers) => (rule.peers.every((peer) => peers.includes(peer)) ? [removeField(rule.field)] : []),
  restrict: restrictRule,
};

function addRule(policy: Policy, rule: RuleSpec, denials: readonly PolicyRule[] = []): Edit[] {
  const list = policy[rule.direction]?.rulesAt;
  if (!list) return [];
  let place = Math.min(list.items().length, ...denials.map(({ field }) => Number(field.step)));
  // A `Log` rule belongs to the denial or the end of the tier that follows it, so insert before it.
  while (list.get(place - 1, 'action').text() === 'Log') place -= 1;
  return printRules(rule, isGlobal(policy.resource)).map((value) => insertItem(list, place, value));
}

/** Adds ports to a rule. A rule has one protocol, so the ports of another go into a copy of it. */
function addPorts({ field: rule, exceptPorts }: PolicyRule, ports: PortSet): Edit[] {
  const list = rule.get('destination', 'ports');
  return listProtocolsIn(ports).flatMap((protocol) => {
    const added = printPorts(ports, protocol);
    if (readProtocol(rule.get('protocol')) !== protocol || exceptPorts || !list.exists)
      return addCopy(rule, protocol, added);
    return added ? added.map((port) => appendItem(list, port)) : [removeWithEmptyMap(list)];
  });
}

function changePort({ field: rule, ports }: PolicyRule, { field }: PolicyPort, change: PortChange): Edit[] {
  const protocol = 'protocol' in change ? change.protocol : (readProtocol(rule.get('protocol')) ?? 'TCP');
  // Only named ports can do without a protocol.
  const needsProtocol = 'protocol' in change || (typeof change.port === 'number' && !rule.get('protocol').exists);
  const port = 'port' in change ? change.port : (field.json() ?? null);
  if (!needsProtocol) return [setField(field, port)];
  if (ports.length > 1) return [removeField(field), ...addCopy(rule, protocol, [port])];
  return [setField(field, port), setField(rule.get('protocol'), protocol)];
}

function selectNamespaces(peer: PodsPeer, selector: SelectorSpec | undefined): Edit[] {
  if (!selector && isGlobal(peer.resource)) return [];
  const [namespacesAt, labelsAt] = [getOwner(peer).get('namespaceSelector'), getOwner(peer).get('selector')];
  const kept = joinTerms(listTermsBesides('namespace', peer));
  // With no selector at all, a side would match every address.
  const needsLabels = labelsAt.exists ? kept !== joinTerms(listTermsBesides(undefined, peer)) : !selector;
  return [
    ...(selector
      ? [setField(namespacesAt, printNamespaces(selector))]
      : namespacesAt.exists
        ? [removeField(namespacesAt)]
        : []),
    ...(needsLabels ? [setField(labelsAt, kept)] : []),
  ];
}

/** Takes ports away from a rule. The replacements take its place in the order. */
function restrictRule({ policy, rule, ports, written, numbersOf, replacements }: Restriction): Edit[] {
  const { field } = rule;
  const list = field.parent;
  const [protocol, another] = listProtocolsIn(ports);
  if (!list || !protocol) return [];
  const added = replacements
    .flatMap((each) => printRules(each, isGlobal(policy.resource)))
    .map((value) => insertItem(list, Number(field.step), value));
  if (ports.covers(written)) return [...added, removeField(field)];
  const closed = printPorts(ports, protocol);
  if (another || !closed) return [];
  const [portsAt, exceptAt] = [field.get('destination', 'ports'), field.get('destination', 'notPorts')];
  if (portsAt.items().length === 0) {
    return [...added, ...splitOffProtocols(field, protocol), ...closed.map((port) => appendItem(exceptAt, port))];
  }
  const narrowed = rule.ports.flatMap((port) => {
    const open = numbersOf(port);
    const rest = printPorts(open.subtract(ports), protocol) ?? [];
    return open.overlaps(ports) ? [removeField(port.field), ...rest.map((each) => appendItem(portsAt, each))] : [];
  });
  // A rule that lost its last port would open them all.
  const isEmptied = rule.ports.every((port) => ports.covers(numbersOf(port)));
  return [...added, ...(isEmptied ? [removeField(field)] : narrowed)];
}

/** Gives a rule one protocol, which port numbers need. Copies of the rule go on admitting the other protocols. */
function splitOffProtocols(rule: Field, protocol: Protocol): Edit[] {
  if (rule.get('protocol').exists) return [];
  const excluded = rule.get('notProtocol');
  const copies = excluded.exists
    ? listProtocols(rule)
        .filter((other) => other !== protocol)
        .map((other) => copyFields(rule, { protocol: other, notProtocol: undefined }))
    : [copyFields(rule, { notProtocol: protocol })];
  return [setField(rule.get('protocol'), protocol), ...copies.flatMap((copy) => insertAfter(rule, copy))];
}

function addCopy(rule: Field, protocol: Protocol, ports: Value[] | undefined): Edit[] {
  const destination = copyFields(rule.get('destination'), { ports, notPorts: undefined });
  if (destination.services) return [];
  const isEmpty = Object.values(destination).every((value) => value === undefined);
  const changes = { protocol, notProtocol: undefined, destination: isEmpty ? undefined : destination };
  return insertAfter(rule, copyFields(rule, changes));
}

function insertAfter({ parent, step }: Field, value: Value): Edit[] {
  return parent ? [insertItem(parent, Number(step) + 1, value)] : [];
}

function copyFields(map: Field, changes: Record<string, Value | undefined>): Record<string, Value | undefined> {
  const written = map.json();
  return { ...(typeof written === 'object' && !isValueList(written) && written), ...changes };
}

function removeWithEmptyMap(field: Field): Edit {
  return removeField(field.parent?.entries().length === 1 ? field.parent : field);
}

function listProtocolsIn(ports: PortSet): Protocol[] {
  return PROTOCOLS.filter((protocol) => ports.ranges(protocol).length > 0);
}

/** The map that holds a peer's selectors. */
function getOwner({ podSelector, field }: PodsPeer): Field {
  return podSelector?.field.parent ?? field;
}

/** The written terms of a peer's `selector`, without the plain requirements on the labels of one holder. */
function listTermsBesides(holder: 'pod' | 'namespace' | undefined, peer: PodsPeer): string[] {
  const field = getOwner(peer).get('selector');
  const text = field.text() ?? '';
  const parsed = parseExpression(text);
  if (parsed.kind === 'fault') return [`(${text})`];
  return listConjuncts(parsed).flatMap((term) => {
    const lowered = lowerExpression(term, { resource: peer.resource, field, of: 'pod', subjects: 'pods' });
    if (term.kind === 'all' || (lowered.test === 'label' && lowered.of === holder)) return [];
    const written = text.slice(term.start, term.end);
    return term === parsed && term.kind === 'or' ? `(${written})` : written;
  });
}
