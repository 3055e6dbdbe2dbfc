import type { Selector } from '../kubernetes/selector';
import { isLiteral } from '../manifests/placeholders';
import { compareResources, type Resource } from '../manifests/resource';
import { minBy, unique } from '../util/collections';
import type { Pods } from './endpoints';
import { Table, type Scheduler } from './incremental';

/** Up to this many, scanning a namespace is cheaper than one lookup for each label of a pod. */
const SCAN_LIMIT = 24;

/** Finds the policies or Services that could select a pod without scanning a crowded namespace. */
export class SelectorIndex<T extends { readonly resource: Resource }> {
  private readonly table: Table<T>;

  constructor(scheduler: Scheduler) {
    this.table = new Table<T>(scheduler, byResource);
  }

  add(namespace: string, selector: Selector, item: T): void {
    this.table.put(namespace, item);
    const labels = selector.requirements.flatMap(({ key, operator, values: [value, ...more] }) =>
      operator === 'In' && value !== undefined && more.length === 0 && isLiteral(key + value) ? [{ key, value }] : [],
    );
    // One label that every selected pod must have is enough to find it, and the rarest finds the fewest others.
    const rarest = minBy(labels, ({ key, value }) => this.table.size(`${namespace} ${key}=${value}`));
    if (!rarest) return this.table.put(`${namespace} *`, item);
    this.table.put(`${namespace} ${rarest.key}=${rarest.value}`, item);
    this.table.put(`${namespace} ${rarest.key}`, item);
  }

  inNamespace(namespace: string): readonly T[] {
    return this.table.get(namespace);
  }

  /** A superset of the items that select these pods. */
  candidates({ namespace, labels }: Pods): readonly T[] {
    if (labels.open || this.table.size(namespace) <= SCAN_LIMIT) return this.table.get(namespace);
    const keys = labels.all.map(({ key, value }) => `${namespace} ${key}${isLiteral(value) ? `=${value}` : ''}`);
    return unique([`${namespace} *`, ...keys].flatMap((key) => this.table.get(key))).sort(byResource);
  }
}

export function byResource(a: { readonly resource: Resource }, b: { readonly resource: Resource }): number {
  return compareResources(a.resource, b.resource);
}
