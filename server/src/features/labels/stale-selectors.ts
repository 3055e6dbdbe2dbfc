/** Finds the selectors that still ask for a label which an edit has replaced. */
import type { Environment } from '../../analysis/environment';
import type { LabelMap } from '../../kubernetes/labels';
import { isPositive, satisfies, type Requirement } from '../../kubernetes/selector';
import { isLiteral } from '../../manifests/placeholders';
import { groupBy } from '../../util/collections';
import type { WrittenSelector } from '../selectors/policy-selectors';
import type { Selectable } from '../selectors/selectable';
import { listRequirements } from '../selectors/written';
import { toWrittenLabelMap, type LabelHistory } from './history';
import { listLabelsBehind } from './uses';

type Entry = readonly [key: string, value: string];

export interface StaleRequirement {
  readonly requirement: Requirement;
  readonly from: Entry;
  readonly to: Entry;
}

export interface StaleSelector {
  readonly environment: Environment;
  readonly requirements: readonly StaleRequirement[];
  /** The ids of the pod groups, namespaces or Services that had those labels. */
  readonly relabelled: readonly string[];
  /** Others in the selector's reach have kept a label that it asks for, so it would lose them by following. */
  readonly isStillInUse: boolean;
}

/** The ways in which a selector is stale: several, if those who shared a label have got different ones. */
export function findStaleSelectors(
  written: WrittenSelector,
  environment: Environment,
  history: LabelHistory,
): StaleSelector[] {
  const find = written.logic?.findWithout ?? written.find;
  const inReach = find({ ...written.selector, requirements: [] });
  const left = inReach.flatMap(({ target }) => {
    const requirements = history
      .listFormerLabels(target, environment)
      .map((former) => findStaleRequirements(written, target, former))
      .find(({ length }) => length > 0);
    return requirements ? { id: target.id, requirements } : [];
  });
  const isCarried = ({ requirement, from: [, value] }: StaleRequirement): boolean =>
    listLabelsBehind(written, requirement, isAboutValues(requirement) ? value : undefined).length > 0;
  return [...groupBy(left, ({ requirements }) => requirements.map(makeChangeKey).join()).values()].map((same) => ({
    environment,
    requirements: same[0].requirements,
    relabelled: same.map(({ id }) => id),
    isStillInUse: same[0].requirements.some(isCarried),
  }));
}

/** A text that is equal for the same edit of a label, whichever selector it has left behind. */
export function makeChangeKey({ from, to }: StaleRequirement): string {
  return `${from.join('=')} to ${to.join('=')}`;
}

/**
 * The requirements that a target no longer meets. Empty if the selector would miss it anyway, and so was never for it.
 */
function findStaleRequirements(written: WrittenSelector, target: Selectable, former: LabelMap): StaleRequirement[] {
  const current = toWrittenLabelMap(target.labels);
  const stale = listRequirements(written).flatMap((requirement): StaleRequirement | [] => {
    const from = Object.entries(former).find((entry) => mentions(requirement, entry));
    if (!from || target.labels.all.some(({ key, value }) => mentions(requirement, [key, value]))) return [];
    const to = findSuccessor(from, former, current);
    return to?.every(isLiteral) ? { requirement, from, to } : [];
  });
  const others = written.selector.requirements.filter((each) => !stale.some(({ requirement }) => requirement === each));
  return others.some((each) => isPositive(each) && satisfies(each, target.labels) === 'no') ? [] : stale;
}

/** Whether a requirement asks for a label, or rules it out. */
export function mentions(requirement: Requirement, [key, value]: Entry): boolean {
  return requirement.key === key && (!isAboutValues(requirement) || requirement.values.includes(value));
}

function isAboutValues({ operator }: Requirement): boolean {
  return operator === 'In' || operator === 'NotIn';
}

/** The label with the same key, or else a new key with the same value, or else the one that came as this one went. */
function findSuccessor([key, value]: Entry, former: LabelMap, current: LabelMap): Entry | undefined {
  const entries = Object.entries(current);
  const added = entries.filter(([each]) => !Object.hasOwn(former, each));
  const removed = Object.keys(former).filter((each) => !Object.hasOwn(current, each));
  return (
    entries.find(([each]) => each === key) ??
    added.find(([, each]) => each === value) ??
    (added.length === 1 && removed.length === 1 ? added[0] : undefined)
  );
}
