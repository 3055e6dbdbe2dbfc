/** Workloads that only got another name. Each is compared with its old self, so it opens nothing by that alone. */
import { getType, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { groupBy } from '../../util/collections';
import type { ComparedModels, GroupFilter } from './ends';

type Workload = readonly [PodGroup, ...PodGroup[]];

/** The new ids of pod groups, by their old ones. */
export function findRenames({ before, after }: ComparedModels, isWanted: GroupFilter): Map<string, string> {
  const newIds = new Map<string, string>();
  const removed = listWorkloadsOnlyIn(before, after, isWanted);
  if (removed.length === 0) return newIds;
  const added = groupBy(listWorkloadsOnlyIn(after, before, isWanted), makeShapeKey);
  for (const [shape, olds] of groupBy(removed, makeShapeKey)) {
    const unpaired = new Set(olds);
    const candidates = new Set(added.get(shape));
    for (const isSame of [hasSameSpec, hasSameSpecButForName]) {
      for (const old of unpaired) {
        const renamed = [...candidates].find(([{ resource }]) => isSame(old[0].resource, resource));
        if (!renamed) continue;
        unpaired.delete(old);
        candidates.delete(renamed);
        for (const [at, { id }] of old.entries()) newIds.set(id, renamed[at]?.id ?? id);
      }
    }
  }
  return newIds;
}

function listWorkloadsOnlyIn(ours: Model, theirs: Model, isWanted: GroupFilter): Workload[] {
  const ids = new Set(theirs.listAllPods().map(({ id }) => id));
  const workloads = groupBy(ours.listAllPods().filter(isWanted), ({ resource }) => resource);
  return [...workloads.values()].filter((groups) => groups.every(({ id }) => !ids.has(id)));
}

function makeShapeKey(groups: Workload): string {
  const [{ resource, namespace }] = groups;
  return JSON.stringify([getType(resource), namespace, groups.length]);
}

function hasSameSpec(old: Resource, renamed: Resource): boolean {
  return printSpec(old) === printSpec(renamed);
}

/** Whether two specs differ only in the name, which a rename often changes in some labels, containers and arguments. */
function hasSameSpecButForName(old: Resource, renamed: Resource): boolean {
  const names = [old.name, renamed.name].filter((name) => name !== '').sort((a, b) => b.length - a.length);
  const blank = (resource: Resource): string =>
    names.reduce((text, name) => text.replaceAll(name, '\0'), printSpec(resource));
  return blank(old) === blank(renamed);
}

const PRINTED = new WeakMap<Resource, string>();

function printSpec(resource: Resource): string {
  const printed = PRINTED.get(resource) ?? JSON.stringify([resource.root.get('spec').json()]);
  PRINTED.set(resource, printed);
  return printed;
}
