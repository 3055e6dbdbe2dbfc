/** Finds the labels that select some pod groups and no others. */
import { toLabelMap, type LabelMap } from '../../kubernetes/labels';
import { makeSelector } from '../../kubernetes/selector';
import type { Edit } from '../../manifests/edits/edit';
import { ANY, isLiteral } from '../../manifests/placeholders';
import { getWrittenName, type Resource } from '../../manifests/resource';
import { isPodGroup, type PodGroup, type Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { UNRELIABLE_LABEL } from '../../model/platform';
import { labelPods } from '../../model/pod-groups';
import { groupBy } from '../../util/collections';
import { makeFaithfulName, sanitiseName } from '../names';

/** The label that is added to pod templates when no stable label singles out a job. */
export const JOB_LABEL = 'jobnet/job';

export type SelectingModel = Pick<Model, 'listPods' | 'selectPods'>;

export interface PodSelection<T extends Pods = Pods> {
  readonly labels: LabelMap;
  readonly pods: readonly [T, ...T[]];
  /** The edits that give the pods the labels, if they lack them. */
  readonly edits: readonly Edit[];
}

/** As few selectors for some pods as will do. Pods that no label can single out are left out. */
export function chooseSelectors(pods: readonly Pods[], model: SelectingModel): PodSelection[] {
  const standIns = pods
    .filter((each) => !isPodGroup(each))
    .map((each): PodSelection => ({ labels: getCertainLabels(each), pods: [each], edits: [] }));
  const families = [...groupBy(pods.filter(isPodGroup), ({ resource }) => resource).values()].flatMap((owned) => [
    ...groupBy(owned, makeOwnerLabelsKey).values(),
  ]);
  return [...families.flatMap((groups) => selectWithinFamily(groups, model)), ...standIns];
}

/** The labels to select a stand-in by. */
export function getCertainLabels({ labels }: Pods): LabelMap {
  return toLabelMap(labels.all.filter(({ value, optional }) => (isLiteral(value) || value === ANY) && !optional));
}

/** A key that is equal for a resource's groups with the same owner labels. A submitter's differ from its cluster's. */
function makeOwnerLabelsKey({ identity }: PodGroup): string {
  return JSON.stringify(identity.owner);
}

function selectWithinFamily(groups: readonly [PodGroup, ...PodGroup[]], model: SelectingModel): PodSelection[] {
  const [first, ...rest] = groups;
  const siblings = model.listPods(first.resource);
  const family = siblings.filter((sibling) => makeOwnerLabelsKey(sibling) === makeOwnerLabelsKey(first));
  const owner = findOwnerLabels(first, family, model);
  if (!owner) return [];
  const labels = { ...owner.labels };
  // Labels that an edit is about to add are on the family alone.
  let unwanted = (owner.edits.length > 0 ? family : siblings.filter((sibling) => carries(sibling, labels))).filter(
    (sibling) => !groups.includes(sibling) && !sibling.identity.incidental,
  );
  for (const [key, value] of Object.entries(first.identity.role ?? {})) {
    const remaining = unwanted.filter((sibling) => carries(sibling, { [key]: value }));
    if (remaining.length === unwanted.length || !rest.every((group) => carries(group, { [key]: value }))) continue;
    labels[key] = value;
    unwanted = remaining;
  }
  if (unwanted.length > 0 && rest.length > 0) return groups.flatMap((group) => selectWithinFamily([group], model));
  return [{ labels, pods: groups, edits: owner.edits }];
}

function findOwnerLabels(
  group: PodGroup,
  family: readonly PodGroup[],
  model: SelectingModel,
): Pick<PodSelection, 'labels' | 'edits'> | undefined {
  const { resource, identity } = group;
  const values = Object.values(identity.owner);
  if (values.length > 0 && values.every(isLiteral)) return { labels: identity.owner, edits: [] };

  const members = family.filter((member) => !member.identity.incidental);
  const written = group.labels.all.filter(
    ({ key, value, origin }) =>
      typeof origin !== 'string' &&
      isLiteral(key + value) &&
      !UNRELIABLE_LABEL.test(key) &&
      members.every((member) => carries(member, { [key]: value })),
  );
  const single = written
    .toSorted((a, b) => Number(b.key === JOB_LABEL) - Number(a.key === JOB_LABEL))
    .map((label) => toLabelMap([label]))
    .find((labels) => singlesOut(labels, group, model));
  const labels = single ?? toLabelMap(written);
  if (single ?? singlesOut(labels, group, model)) return { labels, edits: [] };

  // A second family, such as a submitter beside its cluster, needs a value of its own.
  const isMain = model.listPods(resource)[0] === family[0];
  const value = getJobLabelValue(resource, isMain ? undefined : family[0]?.role);
  const edits = members.flatMap((member) => labelPods(member, JOB_LABEL, value));
  return edits.length > 0 && edits.length === members.length ? { labels: { [JOB_LABEL]: value }, edits } : undefined;
}

function singlesOut(labels: LabelMap, { resource, namespace }: PodGroup, model: SelectingModel): boolean {
  if (Object.keys(labels).length === 0) return false;
  return model
    .selectPods({ resource, podSelector: makeSelector(labels, resource.root), scope: namespace })
    .every((other) => other.resource === resource || !carries(other, labels));
}

function carries(group: PodGroup, labels: LabelMap): boolean {
  return Object.entries(labels).every(([key, value]) => group.labels.get(key)?.value === value);
}

function getJobLabelValue(resource: Resource, role = ''): string {
  // Overlays may rename a resource, and all of them get the label from its one manifest.
  return sanitiseName(`${resource.kind}-${makeFaithfulName(getWrittenName(resource))}.${role}`, 63);
}
