/** Tells which live objects the workspace has its own version of. */
import type { LabelMap } from '../../kubernetes/labels';
import { couldEqual, isLiteral } from '../../manifests/placeholders';
import { splitApiVersion, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { aliasesOf } from '../../policy/dialects';
import { groupBy } from '../../util/collections';
import type { LiveCluster, LiveEntry } from './cluster';

/** An edit leaves most groups as they were. */
const INDEX_KEYS = new WeakMap<PodGroup, string | undefined>();

export class Overlap {
  /** Predicted groups whose pods may have an owner that no file names, by one label that they must have. */
  private readonly byLabel: ReadonlyMap<string | undefined, readonly PodGroup[]>;

  constructor(
    private readonly live: LiveCluster,
    private readonly model: Model,
    predicted: readonly PodGroup[],
  ) {
    this.byLabel = groupBy(predicted, cachedIndexKeyOf);
  }

  /** The live objects that would still be there once the workspace is applied. */
  survivors(): Resource[] {
    const { entries } = this.live;
    const keyOf = ({ resource, owner }: LiveEntry): string =>
      `${resource.namespace}/${owner?.kind ?? ''}/${owner?.name ?? ''}`;
    const isPredicted = (entry: LiveEntry): boolean =>
      entry.running?.some(({ labels }) => this.predictionsFor(entry, labels).length > 0) ?? false;
    const predicted = new Set(entries.filter(isPredicted).map(keyOf));
    // What an operator made for a resource of the workspace is predicted from that resource, as it reads now.
    return entries
      .filter((entry) => !predicted.has(keyOf(entry)) && this.written(entry.resource).length === 0)
      .filter((entry) => this.writtenOwners(entry).every((owner) => this.model.podsOf(owner).length === 0))
      .map(({ resource }) => resource);
  }

  /** The predicted groups that some running pods could be. */
  predictionsFor(entry: LiveEntry, labels: LabelMap): PodGroup[] {
    const { namespace } = entry.resource;
    const byLabels = [namespace, ...Object.entries(labels).map(([key, value]) => `${namespace} ${key}=${value}`)]
      .flatMap((key) => this.byLabel.get(key) ?? [])
      .filter(({ identity }) => carries(labels, identity.owner));
    return [...this.writtenOwners(entry).flatMap((owner) => this.model.podsOf(owner)), ...byLabels];
  }

  private writtenOwners({ resource, owner }: LiveEntry): Resource[] {
    if (!owner) return [];
    const [group] = splitApiVersion(owner.apiVersion);
    return this.written({ ...resource, group, kind: owner.kind, name: owner.name });
  }

  private written(like: Resource): Resource[] {
    return aliasesOf(like).flatMap((alias) =>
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

function cachedIndexKeyOf(group: PodGroup): string | undefined {
  if (!INDEX_KEYS.has(group)) INDEX_KEYS.set(group, indexKeyOf(group));
  return INDEX_KEYS.get(group);
}

/** Undefined for a group that labels cannot tell. */
function indexKeyOf({ resource, namespace, identity }: PodGroup): string | undefined {
  // The selector of a built-in workload may match the pods of another, such as its canary, so only its name counts.
  if (resource.group === '' || resource.group === 'apps') return undefined;
  const labels = Object.entries(identity.owner);
  if (labels.every(([, value]) => /^‹[^›]*›$/.test(value))) return undefined;
  const naming = labels.find(([, value]) => isLiteral(value) && value.includes(resource.name));
  return naming ? `${namespace} ${naming.join('=')}` : namespace;
}
