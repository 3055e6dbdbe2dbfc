/** Decides which rollouts share a cluster. Their entry points seldom say, since "in-cluster" is any cluster. */
import { posix } from 'node:path';
import { EVERY_CLUSTER } from '../../gitops/deployer';
import { getIdentity, type Resource } from '../../manifests/resource';
import { groupBy } from '../../util/collections';
import { isWithin, listFoldersAbove } from '../../util/paths';
import { HOME, type Layer } from './rollout';

export interface PlacedLayers {
  /** The file that the rollout starts from. */
  readonly path: string;
  readonly layers: readonly Layer[];
}

export interface ClusterPlan<T> {
  readonly members: readonly T[];
  /** The first member tells this cluster from the others of its folder, with which it may share the rest. */
  readonly isVariant?: boolean;
}

/** A folder each of whose subfolders is a cluster of its own. */
const FOLDER_OF_CLUSTERS = /\/(clusters?|environments?|envs?)$/;
/** A subfolder of `cluster`, in the singular, that is a layer of one cluster and not a cluster of its own. */
const LAYER_OF_CLUSTER = /\/cluster\/(addons|apps|base|config|core|crds|infra(structure)?|platform|policies|system)$/;
/** The most variants of a folder. What they share is analysed with each, so with more it is judged by itself. */
const MOST_VARIANTS = 8;
const ACCESSORY =
  /^(ConfigMap|(External|Sealed)?Secret|ServiceAccount|(Cluster)?Role(Binding)?|PersistentVolumeClaim)$/;
const OFTEN_REPEATED = /^(Namespace|CustomResourceDefinition|AppProject|(Git|Helm|OCI)Repository)$/;

/**
 * Sorts rollouts into clusters. They share one unless two define the same object; then their folders tell them apart.
 */
export function sortIntoClusters<T extends PlacedLayers>(rollouts: readonly T[], top: string): ClusterPlan<T>[] {
  const isHome = (folder: string): boolean =>
    isWithin(top, folder) && FOLDER_OF_CLUSTERS.test(posix.dirname(folder)) && !LAYER_OF_CLUSTER.test(folder);
  const homeOf = (rollout: T): string =>
    namesItsClusters(rollout) ? '' : (listFoldersAbove(rollout.path).find(isHome) ?? '');
  return [...groupBy(rollouts, homeOf).values()].flatMap(splitRivals);
}

/** Whether several applications of one cluster may each bring this object, so that a namesake proves nothing. */
export function isOftenRepeated({ kind }: Resource): boolean {
  return OFTEN_REPEATED.test(kind);
}

/**
 * Whether an object is settings or an account, which neighbours often share without being versions of one application.
 */
export function isAccessory(resource: Resource): boolean {
  return isOftenRepeated(resource) || ACCESSORY.test(resource.kind);
}

/** The deepest folder that holds some files. */
export function getCommonFolder([first = '', ...rest]: readonly string[]): string {
  return listFoldersAbove(first).find((folder) => rest.every((path) => isWithin(folder, path))) ?? '/';
}

/** Whether a rollout's entry points say where everything goes, as those of a hub do, so that its folder need not. */
function namesItsClusters({ layers }: PlacedLayers): boolean {
  const deployed = layers.filter(({ part }) => part.resources.length > part.entryPoints.length);
  return deployed.length > 0 && deployed.every(({ cluster }) => cluster !== HOME && cluster !== EVERY_CLUSTER);
}

function splitRivals<T extends PlacedLayers>(rollouts: readonly T[]): ClusterPlan<T>[] {
  if (findRivals(rollouts, isOftenRepeated).size === 0) return [{ members: rollouts }];
  const folder = getCommonFolder(rollouts.map(({ path }) => path));
  const branchOf = ({ path }: T): string => posix.relative(folder, posix.dirname(path)).split('/')[0] ?? '';
  const branches = [...groupBy(rollouts, branchOf).values()];
  if (branches.length > 1) return branches.flatMap(splitRivals);
  return FOLDER_OF_CLUSTERS.test(folder) ? rollouts.map((each) => ({ members: [each] })) : splitFolder(rollouts);
}

/**
 * Splits one folder into clusters by the words in which the names of rival files differ: `jobs-dev.yaml` goes with
 * `guard-dev.yaml`. A file without such a word and without a rival is in all of them.
 */
function splitFolder<T extends PlacedLayers>(rollouts: readonly T[]): ClusterPlan<T>[] {
  const rivals = findRivals(rollouts, isAccessory);
  if (rivals.size === 0) return [{ members: rollouts }];
  const wordsOf = ({ path }: T): string[] => posix.parse(path).name.split(/[-_.]/);
  const marksOf = (rollout: T): string[] =>
    wordsOf(rollout).filter((word) => ![...(rivals.get(rollout) ?? [])].every((each) => wordsOf(each).includes(word)));
  const marked = groupBy(
    rollouts.filter((each) => rivals.has(each)),
    (each) => marksOf(each).join(),
  );
  const variants = [...marked.values()].flatMap((own) =>
    findRivals(own, isAccessory).size > 0 ? own.map((each): [T] => [each]) : [own],
  );
  const rest = rollouts.filter((each) => !rivals.has(each));
  if (variants.length > MOST_VARIANTS)
    return [...variants, rest].flatMap((members) => (members.length > 0 ? { members } : []));
  const isMeantFor = (rollout: T, variant: T): boolean =>
    marksOf(variant).some((word) => wordsOf(rollout).includes(word));
  const shared = rest.filter((each) => !variants.some(([variant]) => isMeantFor(each, variant)));
  return variants.map(([variant, ...others]) => ({
    members: [variant, ...others, ...rest.filter((each) => shared.includes(each) || isMeantFor(each, variant))],
    isVariant: true,
  }));
}

/** For each rollout, the others that define one of its objects too. */
function findRivals<T extends PlacedLayers>(
  rollouts: readonly T[],
  ignores: (each: Resource) => boolean,
): Map<T, Set<T>> {
  const [owners, rivals] = [new Map<string, T>(), new Map<T, Set<T>>()];
  const note = (one: T, other: T): unknown => rivals.set(one, (rivals.get(one) ?? new Set<T>()).add(other));
  for (const rollout of rollouts.length > 1 ? rollouts : []) {
    for (const { part, cluster } of rollout.layers) {
      for (const resource of part.resources) {
        if (ignores(resource)) continue;
        const key = `${cluster} ${getIdentity(resource)}`;
        const owner = owners.get(key) ?? rollout;
        owners.set(key, owner);
        if (owner === rollout) continue;
        note(owner, rollout);
        note(rollout, owner);
      }
    }
  }
  return rivals;
}
