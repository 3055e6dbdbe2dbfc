/** Turns flows into the fewest rules that admit just them. Fixes and generated policies both start here. */
import { PortSet } from '../../kubernetes/ports';
import type { Edit, Value } from '../../manifests/edits/edit';
import { ANY } from '../../manifests/placeholders';
import { isPodGroup, type Endpoint, type Pods } from '../../model/endpoints';
import type { Demand } from '../../model/flows';
import { NODES } from '../../model/platform';
import { mayUsePodNetwork } from '../../model/pod-groups';
import { printRule } from '../../policy/dialects';
import type { Direction } from '../../policy/policy';
import {
  makeNamespaceSpec,
  makeNamespacesSpec,
  makeSelectorSpec,
  type PeerSpec,
  type RuleSpec,
} from '../../policy/specs';
import { groupBy, unique, uniqueBy } from '../../util/collections';
import { assumeEnds, findUnplacedInstallation, type AssumedEnds, type PlacingModel } from '../demands/assumed-ends';
import { chooseSelectors, type SelectingModel } from './selectors';

export type DraftingModel = PlacingModel & SelectingModel;

export interface RuleDraft {
  readonly direction: Direction;
  /** The pods that need this rule, all in one namespace. */
  readonly subjects: readonly [Pods, ...Pods[]];
  /** With none, the rule is open to all. */
  readonly peers: readonly PeerSpec[];
  readonly ports: PortSet;
  readonly flows: readonly Demand[];
  /** What the rule assumes of peers that the files do not place, as sentences. */
  readonly assumptions: readonly string[];
  /** The edits that give the peers the labels that the rule selects. */
  readonly edits: readonly Edit[];
  /** The names to which a rule for DNS limits the lookups. */
  readonly lookups?: readonly string[] | undefined;
}

export function getSubject({ from, to }: Demand, direction: Direction): Endpoint {
  return direction === 'ingress' ? to : from;
}

/** The ends that a rule for a flow admits. */
export function listOthers(flow: Demand, direction: Direction): readonly Endpoint[] {
  return flow.among ?? (direction === 'ingress' ? [flow.from] : [flow.to, ...(flow.alsoTo ?? [])]);
}

export function draftRules(flows: readonly Demand[], direction: Direction, model: DraftingModel): RuleDraft[] {
  const perSubject = [...groupBy(flows, (flow) => getSubject(flow, direction))].flatMap(([subject, own]) =>
    subject.kind === 'pods' ? draftSubjectRules(subject, own, direction, model) : [],
  );
  const alike = groupBy(perSubject, ({ subjects, peers, ports }) =>
    JSON.stringify([subjects[0].namespace, peers, ports]),
  );
  return [...alike.values()].map(([first, ...rest]) => ({
    ...first,
    subjects: [first.subjects[0], ...rest.flatMap(({ subjects }) => subjects)],
    flows: [first, ...rest].flatMap((draft) => draft.flows),
  }));
}

/** The rule as it is to be written, under a comment that says why it is there. */
export function toRuleSpec({ direction, subjects, peers, ports, flows, assumptions, lookups }: RuleDraft): RuleSpec {
  const reasons = unique(flows.map(({ need }) => need.reason));
  const caveats = unique(assumptions).flatMap((assumption) => assumption.split(/(?<=\.) /));
  const ends = flows.flatMap((flow) => listOthers(flow, direction));
  const parties = unique(ends.map((end) => (end.kind === 'address' ? end.party : undefined)));
  const [{ namespace }, comment] = [subjects[0], [...reasons, ...caveats].join('\n')];
  // Compared by identity, since clients may have the same ranges.
  const isForNodes = ({ ipBlock }: PeerSpec): boolean => NODES.admittedAs.some((own) => own.ipBlock === ipBlock);
  const nodePeers = peers.some(isForNodes) ? peers.filter(isForNodes) : undefined;
  const party = parties.length === 1 && !peers.some((peer) => peer.party) ? parties[0] : undefined;
  return { direction, namespace, peers, party, nodePeers, ports, lookups, comment };
}

export function toRuleValue(draft: RuleDraft): Value {
  return printRule(toRuleSpec(draft));
}

function draftSubjectRules(
  subject: Pods,
  flows: readonly Demand[],
  direction: Direction,
  model: DraftingModel,
): RuleDraft[] {
  const byNeed = groupBy(flows, ({ need, ports }) => need.reason + JSON.stringify(ports));
  const drafts = [...byNeed.values()].flatMap((alike) =>
    draftAdmissions(alike, subject, direction, model).map((admission) => ({
      direction,
      subjects: [subject] as const,
      flows: alike,
      ...admission,
    })),
  );
  return [...groupBy(drafts, ({ peers }) => JSON.stringify(peers)).values()].map((samePeers) => ({
    ...samePeers[0],
    ports: PortSet.union(samePeers.map(({ ports }) => ports)),
    flows: samePeers.flatMap((draft) => draft.flows),
    assumptions: samePeers.flatMap((draft) => draft.assumptions),
  }));
}

/** Drafts rules that admit the other ends of flows with the same ports: two, if the ports have different peers. */
function draftAdmissions(
  flows: readonly [Demand, ...Demand[]],
  subject: Pods,
  direction: Direction,
  model: DraftingModel,
): Pick<RuleDraft, 'peers' | 'ports' | 'edits' | 'assumptions'>[] {
  const [{ ports }] = flows;
  const isStated = ({ admitAs }: Demand): boolean => direction === 'ingress' && admitAs !== undefined;
  const stated = flows.filter(isStated).map(({ admitAs = [] }) => admitAs);
  const others = unique(flows.filter((flow) => !isStated(flow)).flatMap((flow) => listOthers(flow, direction)));
  const parts = others.flatMap((other) => {
    // Where calls from an address come from depends on the cluster's network, so no range is assumed for those.
    if (other.kind === 'address')
      return direction === 'egress' ? assumeEnds(other, ports, subject, model) : { ends: [other], ports };
    // Most plugins see the address of a node in place of a pod on the host network.
    const ends = direction === 'egress' && !subject.hostNetwork && isOnHostNetwork(other) ? [other, NODES] : [other];
    return assumeEnds(other, ports, subject, model).map((part) => ({ ...part, ends }));
  });
  const all: AssumedEnds[] = [...parts, ...(stated.length > 0 ? [{ ends: [], ports }] : [])];
  return [...groupBy(all, (part) => JSON.stringify(part.ports)).values()].flatMap((same) => {
    const ends = same.flatMap((part) => part.ends);
    const admitted = findPeers(ends, stated, subject, model);
    const assumptions = same.flatMap(({ assumption }) => assumption ?? []);
    return admitted ? { ...admitted, ports: same[0].ports, assumptions } : [];
  });
}

/**
 * The peers for the other ends. Undefined if there is none, since a rule without peers would admit everyone.
 * @param given Lists of peers that stand for further ends. An empty list stands for everyone.
 */
function findPeers(
  others: readonly Endpoint[],
  given: readonly (readonly PeerSpec[])[],
  subject: Pods,
  model: DraftingModel,
): Pick<RuleDraft, 'peers' | 'edits'> | undefined {
  const stated = [...given, ...others.flatMap((other) => (other.kind === 'address' ? [other.admittedAs] : []))];
  if (stated.some((peers) => peers.length === 0)) return { peers: [], edits: [] };
  const selections = chooseSelectors(
    others.filter((other) => other.kind === 'pods'),
    model,
  );
  const selected = selections.map(({ labels, pods: [pods] }): PeerSpec => {
    const usual = findUnplacedInstallation(pods, subject, model)?.namespaces;
    const isBeside = usual ? usual.length === 0 : pods.namespace === subject.namespace && pods.namespace !== ANY;
    if (isBeside) return { podSelector: makeSelectorSpec(labels) };
    const podSelector = Object.keys(labels).length > 0 ? makeSelectorSpec(labels) : undefined;
    return { namespaceSelector: usual ? makeNamespacesSpec(usual) : makeNamespaceSpec(pods.namespace), podSelector };
  });
  const peers = uniqueBy([...selected, ...stated.flat()], (peer) => JSON.stringify(peer));
  return peers.length > 0 ? { peers, edits: selections.flatMap(({ edits }) => edits) } : undefined;
}

function isOnHostNetwork(pods: Pods): boolean {
  return isPodGroup(pods) && !mayUsePodNetwork(pods);
}
