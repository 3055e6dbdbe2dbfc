/** Finds the labels that select some pod groups and no others. */
import { toLabelMap, type LabelMap } from '../kubernetes/labels';
import { selectorOf } from '../kubernetes/selector';
import type { Edit } from '../manifests/edits/edit';
import { ANY, isLiteral } from '../manifests/placeholders';
import { writtenName, type Resource } from '../manifests/resource';
import { isPodGroup, type PodGroup, type Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import { UNRELIABLE_LABEL } from '../model/platform';
import { labelPods } from '../model/pod-groups';
import { groupBy } from '../util/collections';
import { faithfulName, sanitisedName } from './names';

/** Added to pod templates when no stable label singles out a job. */
export const JOB_LABEL = 'jobnet/job';

export type SelectingModel = Pick<Model, 'podsOf' | 'podsSelected'>;

export interface PodSelection<T extends Pods = Pods> {
  readonly labels: LabelMap;
  readonly pods: readonly [T, ...T[]];
  /** What makes the pods carry the labels, if they do not yet. */
  readonly edits: readonly Edit[];
}

/** As few selectors as will do. Pods that no label can single out are left out. */
export function selectorsFor(pods: readonly Pods[], model: SelectingModel): PodSelection[] {
  const standIns = pods
    .filter((each) => !isPodGroup(each))
    .map((each): PodSelection => ({ labels: certainLabels(each), pods: [each], edits: [] }));
  const families = [...groupBy(pods.filter(isPodGroup), ({ resource }) => resource).values()].flatMap((owned) => [
    ...groupBy(owned, familyOf).values(),
  ]);
  return [...families.flatMap((groups) => selectWithinFamily(groups, model)), ...standIns];
}

/** The labels to select a stand-in by. */
export function certainLabels({ labels }: Pods): LabelMap {
  return toLabelMap(labels.all.filter(({ value, optional }) => (isLiteral(value) || value === ANY) && !optional));
}

/** The groups of a resource that share their owner labels. A submitter, for one, has other labels than its cluster. */
function familyOf({ identity }: PodGroup): string {
  return JSON.stringify(identity.owner);
}

function selectWithinFamily(groups: readonly [PodGroup, ...PodGroup[]], model: SelectingModel): PodSelection[] {
  const [first, ...rest] = groups;
  const siblings = model.podsOf(first.resource);
  const family = siblings.filter((sibling) => familyOf(sibling) === familyOf(first));
  const owner = ownerLabels(first, family, model);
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

function ownerLabels(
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
  const isMain = model.podsOf(resource)[0] === family[0];
  const value = jobLabelValue(resource, isMain ? undefined : family[0]?.role);
  const edits = members.flatMap((member) => labelPods(member, JOB_LABEL, value));
  return edits.length > 0 && edits.length === members.length ? { labels: { [JOB_LABEL]: value }, edits } : undefined;
}

function singlesOut(labels: LabelMap, { resource, namespace }: PodGroup, model: SelectingModel): boolean {
  if (Object.keys(labels).length === 0) return false;
  return model
    .podsSelected({ resource, podSelector: selectorOf(labels, resource.root), scope: namespace })
    .every((other) => other.resource === resource || !carries(other, labels));
}

function carries(group: PodGroup, labels: LabelMap): boolean {
  return Object.entries(labels).every(([key, value]) => group.labels.get(key)?.value === value);
}

function jobLabelValue(resource: Resource, role = ''): string {
  // Overlays may rename a resource, and all of them get the label from its one manifest.
  return sanitisedName(`${resource.kind}-${faithfulName(writtenName(resource))}.${role}`, 63);
}
