/** The fix that takes some ports of an ingress rule away from strangers, and from nobody who needs them. */
import { draftRules, toRuleSpec } from '../../generate/drafts/rule-drafts';
import { dropRepeatedEdits } from '../../generate/policy-value';
import { PortSet } from '../../kubernetes/ports';
import type { Fix } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { findWriter } from '../../policy/dialects';
import type { Peer, Policy, PolicyPort, PolicyRule } from '../../policy/policy';
import { evaluateGate } from '../../reachability/evaluate';
import type { Gate } from '../../reachability/gate';
import { matchRule, resolvePort } from '../../reachability/matching';
import { uniqueBy } from '../../util/collections';

/** An ingress rule that opens some ports too widely. */
export interface WideOpening {
  readonly policy: Policy;
  readonly rule: PolicyRule;
  /** The peers that admit too much. Empty when the rule has no peers, and so admits everyone. */
  readonly widePeers: readonly Peer[];
  readonly ports: PortSet;
}

export function opensPort({ ports }: PolicyRule, group: PodGroup, port: number): boolean {
  return ports.length === 0 || ports.some((each) => resolvePort(each, group).sure.has(port));
}

/** Where to report an opening: at the wide peer, else the port that everyone can reach, else the rule. */
export function getOpeningSpan({ rule, widePeers: [peer], ports }: WideOpening, group: PodGroup): Span {
  const port = rule.ports.find((each) => resolvePort(each, group).sure.overlaps(ports));
  return (peer?.field ?? port?.single ?? port?.field ?? rule.field).span;
}

/**
 * The fixes that narrow an opening. There is none for a derived rule, or if the edit would open another port.
 * @param toAdmit Given the known flows that depend on the opening, returns those that must pass afterwards.
 */
export function suggestRestrictingFixes(
  opening: WideOpening,
  model: Model,
  toAdmit: (served: Flow[]) => Flow[],
): Fix[] {
  const { policy, rule, widePeers, ports } = opening;
  const writer = findWriter(policy);
  if (!writer || rule.field.node?.derived) return [];
  const groups = model.selectPods(policy.subject);
  const flows = toAdmit(groups.flatMap((group) => listServedFlows(opening, group, model)));
  const drafts = draftRules(flows, 'ingress', model);
  const written = computePorts(rule, groups);
  if (!ports.covers(written) && rule.ports.some((port) => wouldSpread(port, ports, groups))) return [];
  const edits = writer.restrict({
    policy,
    direction: 'ingress',
    rule,
    widePeers,
    ports,
    numbersOf: (port) => computePorts({ ports: [port] }, groups),
    written,
    replacements: uniqueBy(drafts, (draft) => JSON.stringify([draft.peers, draft.ports])).map(toRuleSpec),
  });
  const labelling = edits.length > 0 ? drafts.flatMap((draft) => draft.edits) : [];
  return [{ title: `Restrict the rule for ${String(ports)}`, edits: dropRepeatedEdits([...labelling, ...edits]) }];
}

/** The flows, cut down to the ports in question, that pass through the wide peers and could not do without them. */
function listServedFlows({ policy, rule, widePeers, ports }: WideOpening, subject: PodGroup, model: Model): Flow[] {
  const narrowed = { ...rule, peers: rule.peers.filter((peer) => !widePeers.includes(peer)) };
  const without = (rules: readonly PolicyRule[]): PolicyRule[] =>
    rules.filter(({ field }) => field.node !== rule.field.node).concat(narrowed.peers.length > 0 ? narrowed : []);
  const policies = model
    .listPoliciesOn(subject)
    .map((each) =>
      each === policy && each.ingress
        ? { ...each, ingress: { ...each.ingress, rules: without(each.ingress.rules) } }
        : each,
    );
  return model
    .listFlowsAt(subject.resource)
    .filter(({ to }) => to === subject)
    .flatMap((flow) => {
      const gate: Gate = { model, direction: 'ingress', subject, other: flow.from, policies };
      const passing = flow.ports.intersect(ports).intersect(matchRule(gate, rule).possible);
      const needed = passing.subtract(evaluateGate(gate).sure);
      return needed.isEmpty ? [] : [{ ...flow, ports: needed }];
    });
}

function computePorts({ ports }: Pick<PolicyRule, 'ports'>, groups: readonly PodGroup[]): PortSet {
  if (ports.length === 0) return PortSet.ALL;
  // A name that none of these pods declare may still mean something to others.
  const resolved = ports.map((port) => PortSet.union(groups.map((group) => resolvePort(port, group).possible)));
  return resolved.some(({ isEmpty }) => isEmpty) && ports.length > 1 ? PortSet.ALL : PortSet.union(resolved);
}

/**
 * Whether narrowing a named port would open another: the rest is written as numbers, which then apply to all the pods.
 */
function wouldSpread(port: PolicyPort, closed: PortSet, groups: readonly PodGroup[]): boolean {
  const open = computePorts({ ports: [port] }, groups);
  return open.overlaps(closed) && groups.some((group) => !resolvePort(port, group).sure.covers(open.subtract(closed)));
}
