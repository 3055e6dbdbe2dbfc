import { posix } from 'node:path';
import { isPolicy } from '../../policy/dialects';
import { isKustomization } from '../../rendering/kustomize/kustomization';
import { groupBy } from '../../util/collections';
import type { Inventory } from './inventory';
import type { Layer } from './rollout';
import type { StartedRollout } from './starts';

/**
 * The starts that no cluster deploys:
 * - those that are commented out, or that a deployed folder leaves out;
 * - those of a controller that the repository bootstraps without them;
 * - any other build, once a bootstrapped cluster has policies for all its pods, since it would be judged without them;
 * - an overlay that the bootstrapped clusters pass over for another of the same base.
 */
export function findStrays(started: readonly StartedRollout[], inventory: Inventory): Set<StartedRollout> {
  const following = started.filter(({ layers }) => layers.some(({ via }) => via));
  const bootstrapped = new Set(following.filter(({ isBootstrap }) => isBootstrap).flatMap(listControllers));
  const deployers = groupBy(
    following.flatMap((start) => listFoldersOfEntryPoints(start).map((folder) => ({ start, folder }))),
    ({ folder }) => folder,
  );
  const isLeftOut = (start: StartedRollout): boolean => {
    const folder = posix.dirname(start.path);
    if (start.kind !== 'file') return inventory.commentedOut.has(folder);
    return inventory.commentedOut.has(start.path) || (deployers.get(folder) ?? []).some((each) => each.start !== start);
  };
  const guarded = new Set(
    following.filter((each) => each.isBootstrap && hasClusterPolicy(each)).map(({ root }) => root),
  );
  const isPassedOver = makePassedOverTest(following.filter(({ isBootstrap }) => isBootstrap));
  return new Set(
    started
      .filter(({ kind, isBootstrap }) => kind !== 'configured' && !isBootstrap)
      .filter((start) => {
        const controllers = listControllers(start);
        if (controllers.length === 0) return guarded.has(start.root) || isPassedOver(start);
        return isLeftOut(start) || controllers.some((each) => bootstrapped.has(each));
      }),
  );
}

/** Returns a test for an overlay that lies beside one that some cluster deploys, and builds on the same base. */
function makePassedOverTest(clusters: readonly StartedRollout[]): (start: StartedRollout) => boolean {
  const parentOf = (path: string): string => posix.dirname(posix.dirname(path));
  const readBy = ({ part }: Layer): string[] => [...part.inputs.read.keys()].filter(isKustomization);
  const bases = new Set<string>();
  for (const layer of clusters.flatMap(({ layers }) => layers))
    for (const { folder } of layer.part.inputs.kustomizations)
      for (const path of readBy(layer)) bases.add(`${posix.dirname(folder)} ${path}`);
  return ({ path: own, layers }) =>
    bases.size > 0 && layers.flatMap(readBy).some((path) => bases.has(`${parentOf(own)} ${path}`));
}

function hasClusterPolicy({ layers }: StartedRollout): boolean {
  return layers.some(({ part }) => part.resources.some((each) => each.namespace === '' && isPolicy(each)));
}

/** The controllers of a rollout, each as the end of the API group that all its kinds share. */
function listControllers({ layers }: StartedRollout): string[] {
  return layers.flatMap(({ via }) => via?.entry.group.split('.').slice(-2).join('.') ?? []);
}

/** The folders from which a rollout's entry points take further entry points. */
function listFoldersOfEntryPoints({ layers }: StartedRollout): string[] {
  return layers.flatMap(({ via, part }) =>
    via?.deployer.deploysFolders && !via.deployer.isGenerator
      ? part.entryPoints.map(({ file }) => posix.dirname(file.path))
      : [],
  );
}
