/** The fix that takes some ports of an ingress rule away from strangers, and from nobody who needs them. */
import { distinctEdits } from '../../generate/policy-value';
import { draftRules, portValues, ruleValue } from '../../generate/rule-drafts';
import { PortSet } from '../../kubernetes/ports';
import { append, remove, set, type Edit, type Fix, type Value } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { NetworkPolicy, Peer, PolicyPort, PolicyRule } from '../../model/policies/policy';
import { gateAccess } from '../../reachability/evaluate';
import { resolvePort, ruleAccess, type Gate } from '../../reachability/matching';
import { uniqueBy } from '../../util/collections';

/** An ingress rule that opens some ports too widely. */
export interface Opening {
  readonly policy: NetworkPolicy;
  readonly rule: PolicyRule;
  /** The peers that admit too much. None when the rule has no peers, and so admits everyone. */
  readonly widePeers: readonly Peer[];
  readonly ports: PortSet;
}

export function opensPort({ ports }: PolicyRule, group: PodGroup, port: number): boolean {
  return ports.length === 0 || ports.some((each) => resolvePort(each, group).sure.has(port));
}

/** The wide peer, else the port that everyone can reach, else the rule. */
export function spanOf({ rule, widePeers: [peer], ports }: Opening, group: PodGroup): Span {
  const port = rule.ports.find((each) => resolvePort(each, group).sure.overlaps(ports));
  return (peer?.field ?? port?.field.get('port') ?? rule.field).span;
}

/**
 * None for a rule that an operator derives, which has no text to edit, or if the edit would open another port.
 * @param toAdmit Given the known flows that depend on the opening, returns those that must pass afterwards.
 */
export function restrictingFixes(opening: Opening, model: Model, toAdmit: (served: Flow[]) => Flow[]): Fix[] {
  const { policy, rule, widePeers, ports } = opening;
  const rulesAt = policy.ingress?.rulesAt;
  if (!rulesAt || rule.field.node?.derived) return [];
  const groups = model.podsSelected({ ...policy, scope: policy.namespace });
  const flows = toAdmit(groups.flatMap((group) => servedFlows(opening, group, model)));
  const drafts = draftRules(flows, 'ingress', model);
  const added = uniqueBy(drafts, (draft) => JSON.stringify([draft.peers, draft.ports]));
  const keptPeers = rule.peers.filter((peer) => !widePeers.includes(peer)).map(({ field }) => field.json() ?? null);
  const written = portsOf(rule, groups);
  const edits = drafts.flatMap((draft) => draft.edits);

  if (!ports.covers(written)) {
    if (rule.ports.some((port) => wouldSpread(port, ports, groups))) return [];
    edits.push(...closePorts(rule, ports, groups));
    if (keptPeers.length > 0) edits.push(append(rulesAt, { from: keptPeers, ports: portValues(ports) }));
  } else if (keptPeers.length > 0) {
    edits.push(...widePeers.map(({ field }) => remove(field)));
  } else {
    // Rewriting the rule in place keeps the comments on it.
    const first = added.shift();
    if (!first) edits.push(remove(rule.field));
    else edits.push(...replacePeers(rule, first.peers), ...closePorts(rule, written.subtract(first.ports), groups));
  }
  edits.push(...added.map((draft) => append(rulesAt, ruleValue(draft))));
  return [{ title: `Restrict the rule for ${String(ports)}`, edits: distinctEdits(edits) }];
}

/** The flows, cut down to the ports in question, that pass through the wide peers and could not do without them. */
function servedFlows({ policy, rule, widePeers, ports }: Opening, subject: PodGroup, model: Model): Flow[] {
  const narrowed = { ...rule, peers: rule.peers.filter((peer) => !widePeers.includes(peer)) };
  const without = (rules: readonly PolicyRule[]): PolicyRule[] =>
    rules.filter(({ field }) => field.node !== rule.field.node).concat(narrowed.peers.length > 0 ? narrowed : []);
  const policies = model
    .policiesOn(subject)
    .map((each) =>
      each === policy && each.ingress
        ? { ...each, ingress: { ...each.ingress, rules: without(each.ingress.rules) } }
        : each,
    );
  return model
    .flowsAt(subject.resource)
    .filter(({ to }) => to === subject)
    .flatMap((flow) => {
      const gate: Gate = { model, direction: 'ingress', subject, other: flow.from, policies };
      const passing = flow.ports.intersect(ports).intersect(ruleAccess(gate, policy, rule).possible);
      const needed = passing.subtract(gateAccess(gate).sure);
      return needed.isEmpty ? [] : [{ ...flow, ports: needed }];
    });
}

function portsOf({ ports }: Pick<PolicyRule, 'ports'>, groups: readonly PodGroup[]): PortSet {
  if (ports.length === 0) return PortSet.ALL;
  // A name that none of these pods declare may still mean something to others.
  const resolved = ports.map((port) => PortSet.union(groups.map((group) => resolvePort(port, group).possible)));
  return resolved.some(({ isEmpty }) => isEmpty) && ports.length > 1 ? PortSet.ALL : PortSet.union(resolved);
}

/** What is left of a port name has to be written as numbers, and those apply to pods on which it meant another. */
function wouldSpread(port: PolicyPort, closed: PortSet, groups: readonly PodGroup[]): boolean {
  const open = portsOf({ ports: [port] }, groups);
  return open.overlaps(closed) && groups.some((group) => !resolvePort(port, group).sure.covers(open.subtract(closed)));
}

function closePorts(rule: PolicyRule, closed: PortSet, groups: readonly PodGroup[]): Edit[] {
  const list = rule.field.get('ports');
  if (rule.ports.length === 0) return [set(list, portValues(PortSet.ALL.subtract(closed)))];
  return rule.ports.flatMap((port) => {
    const open = portsOf({ ports: [port] }, groups);
    if (!open.overlaps(closed)) return [];
    return [remove(port.field), ...portValues(open.subtract(closed)).map((rest) => append(list, rest))];
  });
}

function replacePeers({ peers, field }: PolicyRule, values: readonly Value[]): Edit[] {
  const list = field.get('from');
  if (peers.length === 0) return [set(list, values)];
  return [...peers.map((peer) => remove(peer.field)), ...values.map((value) => append(list, value))];
}
