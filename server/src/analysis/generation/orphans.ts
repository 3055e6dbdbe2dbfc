import { nameTarget } from '../../generate/build-scope';
import { markerOf } from '../../generate/marker';
import type { Resource } from '../../manifests/resource';
import { isFetchedPath } from '../../rendering/remote';
import { uniqueBy } from '../../util/collections';
import type { Environment } from '../environment';
import type { Workspace } from '../workspace';
import { pathOf } from './placement';

/** One saved policy for each file and target, where the resource that it was generated for is gone. */
export function findOrphans(
  workspace: Workspace,
  environments: readonly Environment[],
): { path: string; target: string }[] {
  // The resource may lie in what could not be built.
  if (workspace.omissions().length > 0) return [];
  const resourcesOf = (all: readonly Environment[]): Resource[] =>
    all.flatMap((environment) => environment.subjects().map(({ resource }) => resource));
  const present = new Set(resourcesOf(workspace.environments()).map(nameTarget));
  const orphans = resourcesOf(environments).flatMap((policy) => {
    const target = policy.provenance === 'cluster' ? undefined : markerOf(policy)?.target;
    const isForResource = target !== undefined && target !== 'namespace' && !target.startsWith('any/');
    return isForResource && !present.has(target) && !isFetchedPath(pathOf(policy))
      ? { path: pathOf(policy), target }
      : [];
  });
  return uniqueBy(orphans, ({ path, target }) => `${target} ${path}`);
}
