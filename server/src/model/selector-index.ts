import type { Selector } from '../kubernetes/selector';
import { ANY, isLiteral, isSpelt, listSpellings } from '../manifests/placeholders';
import { compareResources, type Resource } from '../manifests/resource';
import { compareText, minBy, unique } from '../util/collections';
import type { Pods } from './endpoints';
import type { Scheduler } from './incremental';
import { Table } from './table';

interface NamedInResource {
  readonly resource: Resource;
  readonly name: string;
}

/** Finds the policies or Services that could select a pod without scanning its namespace. */
export class SelectorIndex<T extends NamedInResource> {
  private readonly byNamespace: Table<T>;
  /** By namespace, the items whose selector asks for no particular label value. */
  private readonly general: Table<T>;
  /** The items by namespace, label key and value. Only keys that anything was ever filed under are worth looking up. */
  private readonly byLabel = new Map<string, Map<string, Table<T>>>();

  constructor(private readonly scheduler: Scheduler) {
    this.byNamespace = new Table<T>(scheduler, byResource);
    this.general = new Table<T>(scheduler, byResourceAndName);
  }

  add(namespace: string, selector: Selector, item: T): void {
    this.byNamespace.put(namespace, item);
    const exact = selector.requirements.filter(
      ({ key, operator, values }) =>
        operator === 'In' && values.length === 1 && isLiteral(key) && values.every(isSpelt),
    );
    const byKey = this.byLabel.get(namespace) ?? new Map<string, Table<T>>();
    // Any label that every selected pod must have is enough to find the item, and the rarest finds the fewest others.
    const rarest = minBy(exact, ({ key, values }) => byKey.get(key)?.count(values.join()) ?? 0);
    if (!rarest) return this.general.put(namespace, item);
    const byValue = byKey.get(rarest.key) ?? new Table<T>(this.scheduler, byResource);
    for (const value of [...listSpellings(rarest.values.join()), ANY]) byValue.put(value, item);
    if (!byKey.has(rarest.key)) this.general.touch(namespace);
    this.byLabel.set(namespace, byKey.set(rarest.key, byValue));
  }

  listInNamespace(namespace: string): readonly T[] {
    return this.byNamespace.get(namespace);
  }

  /** A superset of the items that select these pods, among those that are filed under a namespace. */
  listCandidates({ namespace: own, labels }: Pods, namespace = own): readonly T[] {
    let found = this.general.get(namespace);
    this.byLabel.get(namespace)?.forEach((byValue, key) => {
      const value = labels.get(key)?.value ?? (labels.open ? ANY : undefined);
      if (value === undefined) return;
      for (const spelling of listSpellings(value)) {
        // A value that is not known finds everything that is filed under the key.
        const more = byValue.get(isSpelt(spelling) ? spelling : ANY);
        if (more.length > 0) found = unique(found.concat(more)).sort(byResourceAndName);
      }
    });
    return found;
  }
}

/**
 * Orders items by resource and name. The label that an item is filed under depends on earlier edits, so must not count.
 */
function byResourceAndName(a: NamedInResource, b: NamedInResource): number {
  return compareResources(a.resource, b.resource) || compareText(a.name, b.name);
}

export function byResource(a: { readonly resource: Resource }, b: { readonly resource: Resource }): number {
  return compareResources(a.resource, b.resource);
}
