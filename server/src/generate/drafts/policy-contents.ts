/** Sorts rules into as few policies as will hold them, in an order that does not depend on the files. */
import { PortSet } from '../../kubernetes/ports';
import { getIdentity } from '../../manifests/resource';
import type { Endpoint } from '../../model/endpoints';
import type { Demand, FlowKind } from '../../model/flows';
import { DIRECTIONS, type Direction } from '../../policy/policy';
import { compareText, groupBy, unique } from '../../util/collections';
import { confineRule } from '../demands/confinement';
import type { SharedModel } from '../scope';
import type { DemandsByDirection } from '../surroundings';
import type { Exclusion } from './narrowing';
import { selectsAll, withoutRedundancy, type SelectionRule } from './redundancy';
import { draftRules, getSubject, type RuleDraft } from './rule-drafts';
import { chooseSelectors, type PodSelection } from './selectors';

const KIND_ORDER: readonly FlowKind[] = [
  'job',
  'dns',
  'webhook',
  'client',
  'operator',
  'status',
  'service',
  'declared',
  'metrics',
  'api-server',
  'mesh',
  'download',
];

/** The contents of one policy. */
export interface PolicyContents {
  readonly selection: PodSelection;
  /** Pods that the selection takes in, and that a promise keeps from these rules. */
  readonly excluded?: readonly Exclusion[];
  readonly directions: readonly Direction[];
  readonly rules: readonly RuleDraft[];
}

export function placeRules(side: DemandsByDirection, model: SharedModel): SelectionRule[] {
  const rules = DIRECTIONS.flatMap((direction) => draftOrderedRules(side[direction], direction, model));
  return withoutRedundancy(
    rules.flatMap((rule) => chooseSelectors(rule.subjects, model).map((selection) => placeOn(selection, rule))),
  );
}

/** Puts a rule on a selection with only the flows of those pods, so that each policy gives only its own reasons. */
function placeOn(selection: PodSelection, rule: RuleDraft): SelectionRule {
  const selected = new Set<Endpoint>(selection.pods);
  const flows = rule.flows.filter((flow) => selected.has(getSubject(flow, rule.direction)));
  return { selection, rule: { ...rule, flows } };
}

export function draftOrderedRules(demands: readonly Demand[], direction: Direction, model: SharedModel): RuleDraft[] {
  // Port by port, so that what all the groups of a job need ends up in one policy, whatever else some of them need.
  const byPorts = groupBy(demands.toSorted(compareDemands), ({ ports }) => JSON.stringify(ports));
  const rules = [...byPorts.values()].flatMap((same) => draftRules(same, direction, model));
  return rules.flatMap((rule) => confineRule(rule, model)).sort((a, b) => compareDemands(a.flows[0], b.flows[0]));
}

/**
 * Sorts rules into policies.
 * @param isolated The pods to isolate in each direction, whether or not they have a rule.
 * @param subjects The pods in the order that their policies get.
 */
export function splitIntoPolicies(
  placed: readonly SelectionRule[],
  isolated: Readonly<Record<Direction, readonly PodSelection[]>>,
  subjects: readonly Endpoint[] = [],
): PolicyContents[] {
  const isolations = DIRECTIONS.flatMap((direction) => {
    const selections = isolated[direction];
    const standIns = selections.filter(({ pods: [{ resource }] }) => !resource);
    return selections
      .filter((selection) => !standIns.some((wide) => selectsAll(wide, selection) && !isSame(wide, selection)))
      .map((selection) => ({ selection, direction, rules: [] }));
  });
  const entries = [
    ...isolations,
    ...placed.map(({ selection, rule }) => ({ selection, direction: rule.direction, rules: [rule] })),
  ];
  const bySelector = groupBy(entries, ({ selection }) =>
    JSON.stringify([selection.pods[0].namespace, selection.labels]),
  );
  const places = new Map(subjects.map((pods, at) => [pods, at]));
  const placeOf = ({ selection }: PolicyContents): number => places.get(selection.pods[0]) ?? 0;
  const sections = [...bySelector.values()].map((members) => ({
    // Several definitions of a job share a selector, and each needs the label.
    selection: { ...members[0].selection, edits: unique(members.flatMap(({ selection }) => selection.edits)) },
    directions: DIRECTIONS.filter((direction) => members.some((member) => member.direction === direction)),
    rules: mergeRules(members.flatMap(({ rules }) => rules)),
  }));
  return sections.sort((a, b) => placeOf(a) - placeOf(b));
}

function isSame(a: PodSelection, b: PodSelection): boolean {
  return a.pods[0] === b.pods[0];
}

/** Merges the rules that have the same peers, which read best as one. */
export function mergeRules(rules: readonly RuleDraft[]): RuleDraft[] {
  return [...groupBy(rules, ({ direction, peers }) => JSON.stringify([direction, peers])).values()].map((same) => ({
    ...same[0],
    ports: PortSet.union(same.map(({ ports }) => ports)),
    flows: same.flatMap(({ flows }) => flows),
    assumptions: same.flatMap(({ assumptions }) => assumptions),
  }));
}

function compareDemands(a: Demand | undefined, b: Demand | undefined): number {
  if (!a || !b) return 0;
  const rankOf = ({ need }: Demand): number => KIND_ORDER.indexOf(need.kind);
  return rankOf(a) - rankOf(b) || compareText(makeOwnerKey(a), makeOwnerKey(b));
}

/** A sort key that is equal for the groups of one resource, so that they keep the order of its manifest. */
function makeOwnerKey({ from, to }: Demand): string {
  return [from, to].map((end) => (end.kind === 'pods' && end.resource ? getIdentity(end.resource) : end.id)).join(' ');
}
