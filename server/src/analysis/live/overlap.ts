/** Tells which live objects the workspace has its own version of. */
import type { LabelMap } from '../../kubernetes/labels';
import { couldEqual, isLiteral } from '../../manifests/placeholders';
import { splitApiVersion, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { listAliases } from '../../policy/dialects';
import { groupBy } from '../../util/collections';
import type { LiveCluster, LiveEntry } from './cluster';

/** Caches the index key of each group, since an edit leaves most groups as they were. */
const INDEX_KEYS = new WeakMap<PodGroup, string | undefined>();

export class Overlap {
  /** Predicted groups whose pods may have an owner that no file names, by one label that they must have. */
  private readonly byLabel: ReadonlyMap<string | undefined, readonly PodGroup[]>;

  constructor(
    private readonly live: LiveCluster,
    private readonly model: Model,
    predicted: readonly PodGroup[],
  ) {
    this.byLabel = groupBy(predicted, findCachedIndexKey);
  }

  /** The live objects that would still be there once the workspace is applied. */
  listSurvivors(): Resource[] {
    const { entries } = this.live;
    const keyOf = ({ resource, owner }: LiveEntry): string =>
      `${resource.namespace}/${owner?.kind ?? ''}/${owner?.name ?? ''}`;
    const isPredicted = (entry: LiveEntry): boolean =>
      entry.running?.some(({ labels }) => this.listPredictionsFor(entry, labels).length > 0) ?? false;
    const predicted = new Set(entries.filter(isPredicted).map(keyOf));
    // What an operator made for a resource of the workspace is predicted from that resource, as it reads now.
    return entries
      .filter((entry) => !predicted.has(keyOf(entry)) && this.listWrittenTwins(entry.resource).length === 0)
      .filter((entry) => this.listWrittenOwners(entry).every((owner) => this.model.listPods(owner).length === 0))
      .map(({ resource }) => resource);
  }

  /** The predicted groups that some running pods could be. */
  listPredictionsFor(entry: LiveEntry, labels: LabelMap): PodGroup[] {
    const { namespace } = entry.resource;
    const byLabels = [namespace, ...Object.entries(labels).map(([key, value]) => `${namespace} ${key}=${value}`)]
      .flatMap((key) => this.byLabel.get(key) ?? [])
      .filter(({ identity }) => carries(labels, identity.owner));
    return [...this.listWrittenOwners(entry).flatMap((owner) => this.model.listPods(owner)), ...byLabels];
  }

  private listWrittenOwners({ resource, owner }: LiveEntry): Resource[] {
    if (!owner) return [];
    const [group] = splitApiVersion(owner.apiVersion);
    return this.listWrittenTwins({ ...resource, group, kind: owner.kind, name: owner.name });
  }

  private listWrittenTwins(like: Resource): Resource[] {
    return listAliases(like).flatMap((alias) =>
      this.model.objects
        .namesakesOf(alias)
        .filter(({ provenance, group }) => provenance !== 'cluster' && group === alias.group),
    );
  }
}

export function carries(labels: LabelMap, wanted: LabelMap): boolean {
  return Object.entries(wanted).every(
    ([key, value]) => Object.hasOwn(labels, key) && couldEqual(value, labels[key] ?? ''),
  );
}

function findCachedIndexKey(group: PodGroup): string | undefined {
  if (!INDEX_KEYS.has(group)) INDEX_KEYS.set(group, findIndexKey(group));
  return INDEX_KEYS.get(group);
}

/** The key under which a group's running pods are sought. Undefined for a group that labels cannot tell. */
function findIndexKey({ resource, namespace, identity }: PodGroup): string | undefined {
  // The selector of a built-in workload may match the pods of another, such as its canary, so only its name counts.
  if (resource.group === '' || resource.group === 'apps') return undefined;
  const labels = Object.entries(identity.owner);
  if (labels.every(([, value]) => /^‹[^›]*›$/.test(value))) return undefined;
  const naming = labels.find(([, value]) => isLiteral(value) && value.includes(resource.name));
  return naming ? `${namespace} ${naming.join('=')}` : namespace;
}
