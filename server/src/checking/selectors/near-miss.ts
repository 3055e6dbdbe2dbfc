/** Looks for evidence that a selector which matches nothing was meant for pods of the workspace. */
import type { Label } from '../../kubernetes/labels';
import { isPositive, satisfies, type Requirement } from '../../kubernetes/selector';
import type { Fix } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import type { LostLabel, PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { listSelections, type Selection } from '../../model/selections';
import { minBy, unique } from '../../util/collections';
import { isTypoOf } from '../../util/words';
import { changeKey, changeValue } from './edits';

/** A pod group that a selector would match if some labels written near it reached its pods. */
export interface NearlySelected {
  readonly group: PodGroup;
  readonly lost: readonly { readonly requirement: Requirement; readonly label: LostLabel }[];
}

/** The kinds of near miss, the strongest evidence first. */
const KINDS = ['overwritten', 'typo', 'key', 'renamed', 'stale'] as const;

/** Keys that people use in place of one another to name an application. */
const NAME_KEYS = new Set(['app', 'name', 'k8s-app', 'run', 'application', 'app.kubernetes.io/name']);

/** One requirement stands between a selector and some pods, which have `label` instead. */
export interface NearMiss {
  readonly kind: (typeof KINDS)[number];
  readonly requirement: Requirement;
  /** The value of the requirement that was meant to match. */
  readonly written: string | undefined;
  readonly label: Label;
  readonly groups: readonly [PodGroup, ...PodGroup[]];
}

type NearMissCandidate = Omit<NearMiss, 'groups'> & { readonly group: PodGroup };

export function findNearMiss(selection: Selection, model: Model): NearMiss | undefined {
  const { resource, scope, podSelector } = selection;
  const candidates = model.selectPods({ resource, scope }).flatMap((group) => {
    const failing = podSelector?.requirements.filter((each) => satisfies(each, group.labels) === 'no') ?? [];
    const [requirement] = failing;
    if (!requirement || failing.length > 1 || !isPositive(requirement)) return [];
    const singlesOutJob = podSelector?.requirements.some((each) => each !== requirement && namesJobOf(group, each));
    return [
      ...listCandidatesOn(group, requirement),
      ...(singlesOutJob ? listRolesUnderOtherKey(group, requirement) : []),
    ];
  });
  const plausible = candidates.filter(({ kind }) => kind !== 'stale' && kind !== 'renamed');
  const best = minBy(plausible, ({ kind }) => KINDS.indexOf(kind)) ?? findUnclaimedJob(candidates, selection, model);
  if (!best) return undefined;
  const alike = candidates.filter(
    ({ requirement, label }) =>
      requirement === best.requirement && label.key === best.label.key && label.value === best.label.value,
  );
  return { ...best, groups: [best.group, ...alike.map(({ group }) => group).filter((group) => group !== best.group)] };
}

/** Corrects one slip wherever it is written. */
export function suggestNearMissFix({ kind, label }: NearMiss, places: readonly NearMiss[]): Fix {
  return {
    title: `Change to "${kind === 'key' ? label.key : label.value}"`,
    edits: places.flatMap(({ requirement, written = '' }) =>
      kind === 'key' ? changeKey(requirement, label.key) : changeValue(requirement, written, label.value),
    ),
  };
}

function listCandidatesOn(group: PodGroup, requirement: Requirement): NearMissCandidate[] {
  const found: NearMissCandidate[] = [];
  const same = group.labels.get(requirement.key);
  for (const written of requirement.operator === 'In' ? requirement.values : [undefined]) {
    const kind = same && written !== undefined ? classifyValueMiss(group, same, written) : undefined;
    if (same && kind) found.push({ kind, requirement, written, label: same, group });
    // A key such as `job-name` may hold the name of a part of the job, and another key that of the whole.
    const namesPart = written === group.resource.name && !kind && same?.value.startsWith(`${written}-`);
    const label = same && !namesPart ? undefined : findLabelUnderOtherKey(group, requirement.key, written);
    if (label) found.push({ kind: 'key', requirement, written, label, group });
  }
  return found;
}

function namesJobOf({ identity, resource }: PodGroup, requirement: Requirement): boolean {
  return requirement.key in identity.owner && isPositive(requirement) && requirement.values.includes(resource.name);
}

/** Near misses where the pods have the wanted role under another key, as related operators do. */
function listRolesUnderOtherKey(group: PodGroup, requirement: Requirement): NearMissCandidate[] {
  if (group.labels.get(requirement.key)) return [];
  return group.labels.all
    .filter(({ key, value }) => group.identity.role?.[key] === value && requirement.values.includes(value))
    .map((label) => ({ kind: 'key', requirement, written: label.value, label, group }));
}

function classifyValueMiss(group: PodGroup, { key, value }: Label, written: string): NearMiss['kind'] | undefined {
  if (group.lostLabels.some((lost) => !lost.staysOn && lost.key === key && lost.value === written))
    return 'overwritten';
  if (isLiteral(value) && isTypoOf(written, value)) return 'typo';
  const isOwner = group.identity.owner[key] === value;
  const isNamedAfterJob = isOwner || value.startsWith(`${written}-`);
  if (!isLiteral(value)) return isNamedAfterJob && group.resource.name === written ? 'overwritten' : undefined;
  if (!isOwner || group.role === undefined) return undefined;
  return value.endsWith(`-${written}`) || value.startsWith(`${written}-`) ? 'renamed' : 'stale';
}

function findLabelUnderOtherKey(group: PodGroup, writtenKey: string, written: string | undefined): Label | undefined {
  const withValue = group.labels.all.filter(({ value }) => (written ?? value) === value);
  // People expect the name of a job under a key that they know from elsewhere, such as `app`.
  const namesJob =
    group.role !== undefined && written === group.resource.name && /app|name|job|cluster|instance/.test(writtenKey);
  return (
    withValue.find(({ key }) => isKeyFor(writtenKey, key, written)) ??
    withValue.find(({ key }) => namesJob && key in group.identity.owner)
  );
}

function isKeyFor(written: string, key: string, value: string | undefined): boolean {
  if (isTypoOf(written, key)) return true;
  const isSameName = written.split('/').at(-1) === key.split('/').at(-1);
  return value !== undefined && (isSameName || (NAME_KEYS.has(written) && NAME_KEYS.has(key)));
}

/**
 * The job that a stale selector was meant for. A selector may be for a job that is never in git, so it only looks stale
 * when a single job of that kind is here, or one with a similar name, and no policy names that job.
 */
function findUnclaimedJob(
  candidates: readonly NearMissCandidate[],
  { resource }: Selection,
  model: Model,
): NearMissCandidate | undefined {
  const unclaimed = candidates.filter(({ group, label }) =>
    model
      .listPoliciesOn(group)
      .filter((policy) => policy.resource !== resource)
      .flatMap(listSelections)
      .every(
        ({ use, podSelector }) => use !== 'subject' || !podSelector?.requirements.some(({ key }) => key === label.key),
      ),
  );
  const renamed = unclaimed.find(({ kind }) => kind === 'renamed');
  return renamed ?? (unique(candidates.map(({ group }) => group.resource)).length === 1 ? unclaimed[0] : undefined);
}

export function listNearlySelectedGroups({ resource, podSelector, scope }: Selection, model: Model): NearlySelected[] {
  const requirements = podSelector?.requirements ?? [];
  const groups = unique(requirements.filter(isPositive).flatMap(({ key }) => model.listPodsLosingLabel(key)));
  return groups.flatMap((group) => {
    const failing = requirements.filter((requirement) => satisfies(requirement, group.labels) === 'no');
    const lost = failing.flatMap((requirement) => {
      const label = group.lostLabels.find(
        (candidate) => isPositive(requirement) && satisfies(requirement, group.labels.with([candidate])) === 'yes',
      );
      return label ? [{ requirement, label }] : [];
    });
    if (lost.length === 0 || lost.length < failing.length) return [];
    // A namespace selector may have a mistake of its own, so only a plain namespace narrows the search.
    const isInScope = typeof scope !== 'string' || model.inScope(scope, group, resource) !== 'no';
    return isInScope && model.objects.areTogether(resource, group.resource) ? [{ group, lost }] : [];
  });
}

/** Whether all the lost labels stay on a parent object. One that the operator overwrites is another mistake. */
export function stopsAtParent({ lost }: NearlySelected): boolean {
  return lost.every(({ label }) => label.staysOn !== undefined);
}
