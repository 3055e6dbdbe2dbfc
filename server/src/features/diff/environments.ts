/** Which environments of two versions are the same one, under another name. */
import type { Environment } from '../../analysis/environment';
import { LOOSE_ENVIRONMENT } from '../../analysis/findings/finding';
import { getIdentity } from '../../manifests/resource';
import type { Rename } from './compare';

type ByName = ReadonlyMap<string, Environment>;

/** Pairs environments that are gone with new ones, if most of their workloads and policies are the same. */
export function findRenamedEnvironments(older: ByName, newer: ByName): Rename[] {
  const added = listEnvironmentsOnlyIn(newer, older);
  const candidates = listEnvironmentsOnlyIn(older, newer)
    .flatMap((old) =>
      added.map((each) => {
        const shared = [...old.objects].filter((object) => each.objects.has(object)).length;
        return { from: old.name, to: each.name, likeness: shared / Math.max(old.objects.size, each.objects.size, 1) };
      }),
    )
    .filter(({ likeness }) => likeness > 0.5)
    .sort((a, b) => b.likeness - a.likeness || countSharedFolders(b) - countSharedFolders(a));
  const renames: Rename[] = [];
  for (const { from, to } of candidates)
    if (!renames.some((taken) => taken.from === from || taken.to === to)) renames.push({ from, to });
  return renames;
}

function listEnvironmentsOnlyIn(ours: ByName, theirs: ByName): { name: string; objects: ReadonlySet<string> }[] {
  return [...ours]
    .filter(([name]) => name !== LOOSE_ENVIRONMENT && !theirs.has(name))
    .map(([name, { model }]) => ({
      name,
      objects: new Set(
        [...model.listAllPods(), ...model.listAllPolicies()].map(({ resource }) => getIdentity(resource)),
      ),
    }));
}

/**
 * How many folders two names share. Overlays of one base hold the same objects, so only their names tell them apart.
 */
function countSharedFolders({ from, to }: Rename): number {
  return from.split('/').filter((folder) => to.split('/').includes(folder)).length;
}
