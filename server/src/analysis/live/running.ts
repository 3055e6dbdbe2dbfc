/** Turns the pods of a cluster into pod groups. */
import type { LabelMap } from '../../kubernetes/labels';
import { ANY } from '../../manifests/placeholders';
import { compareText, groupBy, minBy, unique } from '../../util/collections';
import type { LiveObject, Owner } from './snapshot';

/** Labels that tell replicas, or revisions of one template, apart. */
const PER_POD = /(index|hash|uid|generation|pod-name|[-_]id|rank)$|^topology\./;
/** A label with more values than this among the pods of one owner names pods rather than roles. */
const MOST_ROLES = 12;

export interface RunningOwner {
  readonly owner: Owner;
  readonly namespace: string;
  readonly groups: readonly RunningGroup[];
}

/** The pods of one owner that are labelled alike. */
export interface RunningGroup {
  readonly id: string;
  readonly role: string | undefined;
  readonly count: number;
  /** The group's labels. A value that differs among the pods is a placeholder. */
  readonly labels: LabelMap;
  readonly spec: unknown;
}

type LivePods = readonly [LiveObject, ...LiveObject[]];

export function listRunningOwners(pods: readonly LiveObject[]): RunningOwner[] {
  const byOwner = groupBy(pods, (pod) => {
    const { kind, name } = getOwner(pod);
    return `${pod.metadata.namespace ?? ''}/${kind}/${name}`;
  });
  return Array.from(byOwner, ([id, owned]) => {
    const alike = groupByLabels(owned).map((same) => ({
      count: same.length,
      labels: getSharedLabels(same),
      spec: same[0].spec,
    }));
    const roles = listRoles(alike.map(({ labels }) => labels));
    return {
      owner: getOwner(owned[0]),
      namespace: owned[0].metadata.namespace ?? '',
      groups: alike.map((group, at) => ({ ...group, role: roles[at], id: roles[at] ? `${id}/${roles[at]}` : id })),
    };
  });
}

export function findController({ metadata: { ownerReferences = [] } }: LiveObject): Owner | undefined {
  return ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
}

function getOwner(pod: LiveObject): Owner {
  const owner = findController(pod);
  if (!owner || owner.kind === 'Node') return { apiVersion: 'v1', kind: 'Pod', name: pod.metadata.name };
  // A Deployment names each ReplicaSet after itself and the hash of the template.
  const suffix = `-${pod.metadata.labels?.['pod-template-hash'] ?? ''}`;
  const isDeployed = owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix);
  return isDeployed ? { ...owner, kind: 'Deployment', name: owner.name.slice(0, -suffix.length) } : owner;
}

function groupByLabels(pods: LivePods): LivePods[] {
  const values = groupBy(pods.flatMap(listLabels), ([key]) => key);
  const perPod = new Set(
    [...values]
      .filter(([key, same]) => PER_POD.test(key) || unique(same.map(([, value]) => value)).length > MOST_ROLES)
      .map(([key]) => key),
  );
  const shapeOf = (pod: LiveObject): string =>
    listLabels(pod)
      .map(([key, value]) => (perPod.has(key) || value === pod.metadata.name ? key : `${key}=${value}`))
      .sort(compareText)
      .join();
  return [...groupBy(pods, shapeOf).values()];
}

function listLabels({ metadata }: LiveObject): [string, string][] {
  return Object.entries(metadata.labels ?? {});
}

function getSharedLabels(pods: LivePods): LabelMap {
  const isShared = (key: string, value: string): boolean =>
    pods.every(({ metadata }) => metadata.labels?.[key] === value);
  return Object.fromEntries(listLabels(pods[0]).map(([key, value]) => [key, isShared(key, value) ? value : ANY]));
}

/** The values of the tersest label that tells the groups apart, else numbers. A lone group needs none. */
function listRoles(groups: readonly LabelMap[]): string[] {
  if (groups.length === 1) return [];
  const telling = Object.keys(groups[0] ?? {})
    .map((key) => groups.map((labels) => labels[key] ?? ''))
    .filter((values) => values.every((value) => /^[a-z]/i.test(value)) && unique(values).length === values.length);
  return minBy(telling, (values) => values.join().length) ?? groups.map((_, at) => String(at + 1));
}
