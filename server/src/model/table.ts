import type { Ledger, Readable, Scheduler, Task } from './incremental';

const NOTHING: readonly never[] = [];
/** Up to this length a list grows by copying, since `push` reserves room for sixteen more and a set takes as much. */
const FEW = 8;
/**
 * A value among the last this many of a list is removed at once. An edit usually takes back what the last one added.
 */
const RECENT = 64;
/** Other removals wait until they are this share of the list, since each alone would be a pass over it. */
const SHARE_TO_REMOVE = 1 / 16;

interface RowOwner {
  onChanged(key: unknown): void;
  drop(key: unknown): void;
}

/** The values under one key, and the tasks that have read them. There are many rows, so each is kept small. */
export class Row<T> implements Ledger<T>, Readable {
  private values: T[] | undefined;
  /** The members of `values` that are yet to be taken out. */
  private removed: T[] | undefined;
  private isSorted = true;
  private readers: readonly Task[] | Set<Task> = NOTHING;

  constructor(
    private readonly table: RowOwner,
    private readonly key: unknown,
  ) {}

  get size(): number {
    return (this.values?.length ?? 0) - (this.removed?.length ?? 0);
  }

  addReader(task: Task): boolean {
    const { readers } = this;
    if (readers instanceof Set) return readers.size < readers.add(task).size;
    if (readers.includes(task)) return false;
    this.readers = readers.length < FEW ? readers.toSpliced(readers.length, 0, task) : new Set(readers).add(task);
    return true;
  }

  removeReader(task: Task): void {
    const { readers } = this;
    if (!(readers instanceof Set))
      this.readers = readers.length > 1 ? readers.toSpliced(readers.indexOf(task), 1) : NOTHING;
    else if (readers.delete(task) && readers.size === 0) this.readers = NOTHING;
    this.dropIfUnused();
  }

  add(value: T): void {
    this.isSorted = !this.values;
    if (this.values && this.values.length >= FEW) this.values.push(value);
    else this.values = this.values ? this.values.toSpliced(this.values.length, 0, value) : [value];
    this.announce();
  }

  remove(value: T): void {
    const values = this.values ?? [];
    const at = values.indexOf(value, -RECENT);
    if (at === -1) (this.removed ??= []).push(value);
    else values.splice(at, 1);
    if (this.size === 0) this.values = this.removed = undefined;
    else if (this.size < values.length * (1 - SHARE_TO_REMOVE)) this.takeOutRemoved();
    this.announce();
    this.dropIfUnused();
  }

  list(): readonly T[] {
    this.takeOutRemoved();
    return this.values ?? NOTHING;
  }

  sort(compare: (a: T, b: T) => number): readonly T[] {
    if (this.removed) this.takeOutRemoved();
    if (!this.isSorted) this.values?.sort(compare);
    this.isSorted = true;
    return this.values ?? NOTHING;
  }

  announce(): void {
    if (this.readers !== NOTHING) for (const reader of this.readers) reader.invalidate();
    this.table.onChanged(this.key);
  }

  private takeOutRemoved(): void {
    if (this.values && this.removed) this.values = withoutItems(this.values, this.removed);
    this.removed = undefined;
  }

  private dropIfUnused(): void {
    if (!this.values && this.readers === NOTHING) this.table.drop(this.key);
  }
}

/** Lists of values by key. Each list is ordered, so that results do not depend on the order of edits. */
export class Table<T, Key = string> implements RowOwner {
  private readonly rows = new Map<Key, Row<T>>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly compare: (a: T, b: T) => number,
    private readonly onChange?: (key: Key) => void,
  ) {}

  /** Adds a value, which stays until the running task is taken back. */
  put(key: Key, value: T): void {
    const row = this.row(key);
    this.scheduler.recordWrite(row, value);
    row.add(value);
  }

  /** The ordered values of a key, recorded as a read. The list is only valid until the next change. */
  get(key: Key): readonly T[] {
    const row = this.scheduler.current ? this.row(key) : this.rows.get(key);
    if (!row) return NOTHING;
    this.scheduler.recordRead(row);
    return row.sort(this.compare);
  }

  /**
   * The unordered values of a key, not recorded as a read. Use it only where a change could not alter the task's
   * result.
   */
  peek(key: Key): readonly T[] {
    return this.rows.get(key)?.list() ?? NOTHING;
  }

  /** How many values a key has. This is not recorded as a read. */
  count(key: Key): number {
    return this.rows.get(key)?.size ?? 0;
  }

  /** The keys that have values. This is not recorded as a read. */
  keys(): Key[] {
    return [...this.rows.keys()].filter((key) => this.count(key) > 0);
  }

  /** The row of a key, for an index that keeps its own account of what to take back. */
  row(key: Key): Row<T> {
    let row = this.rows.get(key);
    if (!row) this.rows.set(key, (row = new Row(this, key)));
    return row;
  }

  /** Reruns the readers of a key, as if its values had changed. */
  touch(key: Key): void {
    this.rows.get(key)?.announce();
  }

  onChanged(key: Key): void {
    this.onChange?.(key);
  }

  drop(key: Key): void {
    this.rows.delete(key);
  }
}

/** Takes one occurrence out of `values` for each removed item, since several tasks can put the same value. */
function withoutItems<T>(values: readonly T[], removed: readonly T[]): T[] {
  const owed = new Map<T, number>();
  for (const value of removed) owed.set(value, (owed.get(value) ?? 0) + 1);
  return values.filter((value) => {
    const count = owed.get(value);
    if (count) owed.set(value, count - 1);
    return !count;
  });
}
