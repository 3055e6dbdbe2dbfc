import { nameTarget } from '../../generate/build-scope';
import { readMarker } from '../../generate/marker';
import type { Resource } from '../../manifests/resource';
import { isFetchedPath } from '../../rendering/remote';
import { uniqueBy } from '../../util/collections';
import type { Environment } from '../environment';
import type { Workspace } from '../workspace';
import { getPath } from './placement';

/** One saved policy for each file and target, where the resource that it was generated for is gone. */
export function findOrphans(
  workspace: Workspace,
  environments: readonly Environment[],
): { path: string; target: string }[] {
  // The resource may lie in what could not be built, so nothing is known to be gone.
  if (workspace.describeBuildGaps().length > 0) return [];
  const resourcesOf = (all: readonly Environment[]): Resource[] =>
    all.flatMap((environment) => environment.listSubjects().map(({ resource }) => resource));
  const present = new Set(resourcesOf(workspace.listEnvironments()).map(nameTarget));
  const orphans = resourcesOf(environments).flatMap((policy) => {
    const target = policy.provenance === 'cluster' ? undefined : readMarker(policy)?.target;
    const isForResource = target !== undefined && target !== 'namespace' && !target.startsWith('any/');
    return isForResource && !present.has(target) && !isFetchedPath(getPath(policy))
      ? { path: getPath(policy), target }
      : [];
  });
  return uniqueBy(orphans, ({ path, target }) => `${target} ${path}`);
}
