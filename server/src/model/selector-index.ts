import type { Requirement, Selector } from '../kubernetes/selector';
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
  private readonly byLabel: Table<T>;
  /** By namespace, the label keys that anything was ever filed under. Only these are worth looking up. */
  private readonly keys = new Map<string, Set<string>>();

  constructor(scheduler: Scheduler) {
    this.byNamespace = new Table<T>(scheduler, byResource);
    this.general = new Table<T>(scheduler, byResourceAndName);
    this.byLabel = new Table<T>(scheduler, byResource);
  }

  add(namespace: string, selector: Selector, item: T): void {
    this.byNamespace.put(namespace, item);
    const exact = selector.requirements.filter(
      ({ key, operator, values }) =>
        operator === 'In' && values.length === 1 && isLiteral(key) && values.every(isSpelt),
    );
    const rowOf = ({ key, values }: Requirement): string => makeLabelRow(namespace, key, values.join());
    // Any label that every selected pod must have is enough to find the item, and the rarest finds the fewest others.
    const rarest = minBy(exact, (requirement) => this.byLabel.count(rowOf(requirement)));
    if (!rarest) return this.general.put(namespace, item);
    for (const value of [...rarest.values.flatMap(listSpellings), ANY]) {
      this.byLabel.put(makeLabelRow(namespace, rarest.key, value), item);
    }
    const keys = this.keys.get(namespace) ?? new Set();
    if (!keys.has(rarest.key)) this.general.touch(namespace);
    this.keys.set(namespace, keys.add(rarest.key));
  }

  listInNamespace(namespace: string): readonly T[] {
    return this.byNamespace.get(namespace);
  }

  /** A superset of the items that select these pods, among those that are filed under a namespace. */
  listCandidates({ namespace: own, labels }: Pods, namespace = own): readonly T[] {
    let found = this.general.get(namespace);
    for (const key of this.keys.get(namespace) ?? []) {
      const value = labels.get(key)?.value ?? (labels.open ? ANY : undefined);
      for (const spelling of value === undefined ? [] : listSpellings(value)) {
        const more = this.byLabel.get(makeLabelRow(namespace, key, spelling));
        if (more.length > 0) found = unique(found.concat(more)).sort(byResourceAndName);
      }
    }
    return found;
  }
}

/** The index key of a label. A value that is not known finds everything that is filed under the label's key. */
function makeLabelRow(namespace: string, key: string, value: string): string {
  return `${namespace} ${key}=${isSpelt(value) ? value : ANY}`;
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
