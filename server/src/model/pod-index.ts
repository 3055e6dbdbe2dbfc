import type { Requirement } from '../kubernetes/selector';
import { isLiteral, isSpelt, listSpellings, makePlaceholder } from '../manifests/placeholders';
import { unique } from '../util/collections';
import type { PodGroup } from './endpoints';
import type { Ledger, Scheduler } from './incremental';
import { byResource } from './selector-index';
import { Table, type Row } from './table';

const ALL = makePlaceholder('all');
/** The key for groups whose namespace, or value for a label, is not known. Any selector might match them. */
const UNKNOWN = makePlaceholder('unknown');

/** Finds the pod groups that a selector could match without scanning them all. */
export class PodIndex implements Ledger<PodGroup> {
  private readonly byNamespace: Table<PodGroup>;
  private readonly byLostKey: Table<PodGroup>;
  /**
   * Groups by label key, then value. Selectors use few of a pod's labels, so a key is only indexed once it is asked
   * for.
   */
  private readonly byLabel = new Map<string, Table<PodGroup>>();

  constructor(private readonly scheduler: Scheduler) {
    this.byNamespace = new Table<PodGroup>(scheduler, byResource);
    this.byLostKey = new Table<PodGroup>(scheduler, byResource);
  }

  add(group: PodGroup): void {
    this.byNamespace.put(ALL, group);
    this.byNamespace.put(isLiteral(group.namespace) ? group.namespace : UNKNOWN, group);
    for (const key of unique(group.lostLabels.map((label) => label.key))) this.byLostKey.put(key, group);
    for (const [key, table] of this.byLabel) for (const row of listRowsFor(table, group, key)) row.add(group);
    this.scheduler.recordWrite(this, group);
  }

  remove(group: PodGroup): void {
    for (const [key, table] of this.byLabel) for (const row of listRowsFor(table, group, key)) row.remove(group);
  }

  /** A superset of the groups in a namespace (or in any) that meet the requirements: the smallest that is indexed. */
  listCandidates(namespace: string | undefined, requirements: readonly Requirement[]): readonly PodGroup[] {
    let table = this.byNamespace;
    let keys = namespace !== undefined && isLiteral(namespace) ? [namespace, UNKNOWN] : [ALL];
    for (const { key, operator, values } of requirements) {
      if (operator !== 'In' || !isLiteral(key) || !values.every(isSpelt)) continue;
      const byValue = this.getIndex(key);
      const wanted = [UNKNOWN];
      for (const value of values) wanted.push(...listSpellings(value));
      if (countRows(byValue, wanted) >= countRows(table, keys)) continue;
      table = byValue;
      keys = wanted;
    }
    const lists = keys.map((key) => table.get(key)).filter(({ length }) => length > 0);
    return lists.length > 1 ? unique(lists.flat()).sort(byResource) : (lists[0] ?? []);
  }

  /** The namespaces that hold pods. This is not recorded as a read, so no task may use it. */
  listNamespaces(): string[] {
    return this.byNamespace.keys().filter(isLiteral);
  }

  /** The groups with a lost label of this key: one that was written nearby, and does not reach the pods. */
  listGroupsLosingLabel(key: string): readonly PodGroup[] {
    return this.byLostKey.get(key);
  }

  private getIndex(key: string): Table<PodGroup> {
    let table = this.byLabel.get(key);
    if (table) return table;
    this.byLabel.set(key, (table = new Table<PodGroup>(this.scheduler, byResource)));
    for (const group of this.byNamespace.peek(ALL)) for (const row of listRowsFor(table, group, key)) row.add(group);
    return table;
  }
}

function listRowsFor(table: Table<PodGroup>, { labels }: PodGroup, key: string): Row<PodGroup>[] {
  const value = labels.get(key)?.value;
  if (value === undefined) return labels.open ? [table.row(UNKNOWN)] : [];
  return (isSpelt(value) ? listSpellings(value) : [UNKNOWN]).map((spelling) => table.row(spelling));
}

function countRows(table: Table<PodGroup>, keys: readonly string[]): number {
  return keys.reduce((sum, key) => sum + table.count(key), 0);
}
