import { isLiteral } from '../manifests/placeholders';
import { compareResources } from '../manifests/resource';
import type { Requirement } from '../kubernetes/selector';
import { minBy } from '../util/collections';
import type { PodGroup } from './endpoints';
import { Table, type Scheduler } from './incremental';

const ALL = '';
/** Groups whose namespace is not known, which any selector might reach. */
const ROAMING = 'roaming';
/** Groups that may have labels beyond those known. */
const OPEN = 'open';

/** Finds the pod groups that a selector could match without scanning them all. */
export class PodIndex {
  private readonly table: Table<PodGroup>;
  private readonly byNamespace: Table<PodGroup>;

  constructor(scheduler: Scheduler) {
    this.byNamespace = new Table<PodGroup>(scheduler, () => 0);
    this.table = new Table(scheduler, (a, b) => compareResources(a.resource, b.resource));
  }

  add(group: PodGroup): void {
    this.table.put(ALL, group);
    this.byNamespace.put(group.namespace, group);
    this.table.put(isLiteral(group.namespace) ? `in ${group.namespace}` : ROAMING, group);
    if (group.labels.open) this.table.put(OPEN, group);
    else for (const { key, value } of group.labels.all) this.table.put(labelKey(key, value), group);
    for (const key of new Set(group.lostLabels.map((label) => label.key))) this.table.put(`lost ${key}`, group);
  }

  /** A superset of the groups in a namespace (or in any) that meet the requirements: the smallest on file. */
  candidates(namespace: string | undefined, requirements: readonly Requirement[]): PodGroup[] {
    const lookups = [namespace !== undefined && isLiteral(namespace) ? [`in ${namespace}`, ROAMING] : [ALL]];
    for (const { key, operator, values } of requirements) {
      if (operator !== 'In' || !isLiteral(key) || !values.every(isLiteral)) continue;
      lookups.push([...new Set(values.map((value) => labelKey(key, value))), `${key}=?`, OPEN]);
    }
    const keys = minBy(lookups, (lookup) => lookup.reduce((sum, key) => sum + this.table.size(key), 0)) ?? [];
    return keys.flatMap((key) => this.table.get(key)).sort((a, b) => compareResources(a.resource, b.resource));
  }

  namespaces(): string[] {
    return this.byNamespace.keys();
  }

  /** The groups near which a label with this key was written in vain. */
  losing(key: string): readonly PodGroup[] {
    return this.table.get(`lost ${key}`);
  }
}

function labelKey(key: string, value: string): string {
  return `${key}=${isLiteral(value) ? value : '?'}`;
}
