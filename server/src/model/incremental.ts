/**
 * Makes work follow the edit. Tasks put values into tables and read what earlier stages put there. Each read is
 * recorded, so a change reruns just the tasks that saw the old value, and a rerun first takes back what it wrote.
 */
export class Scheduler {
  /** The task that is running. Reads outside a task, as for a hover, are not recorded. */
  current: Task | undefined;
  private readonly waiting: Set<Task>[] = [];

  /** A task may only read tables that tasks of a lower stage write. It first runs at the next `settle`. */
  add(stage: number, work: () => void): Task {
    while (this.waiting.length <= stage) this.waiting.push(new Set());
    const task = new Task(work, this.waiting[stage] ?? new Set());
    task.invalidate();
    return task;
  }

  /** Runs waiting tasks until none is left, or until `shouldPause` says so. Returns whether none is left. */
  settle(shouldPause?: () => boolean): boolean {
    for (const queue of this.waiting) {
      for (const task of queue) {
        if (shouldPause?.()) return false;
        task.retract();
        this.current = task;
        try {
          task.work();
        } finally {
          this.current = undefined;
        }
      }
    }
    return true;
  }
}

export class Task {
  readonly reads: Row<unknown>[] = [];
  readonly writtenRows: Row<unknown>[] = [];
  readonly writtenValues: unknown[] = [];

  constructor(
    readonly work: () => void,
    private readonly queue: Set<Task>,
  ) {}

  invalidate(): void {
    this.queue.add(this);
  }

  /** Takes back its reads and writes, and leaves the queue. */
  retract(): void {
    this.queue.delete(this);
    for (const row of this.reads) row.forget(this);
    this.writtenRows.forEach((row, at) => row.remove(this.writtenValues[at]));
    this.reads.length = this.writtenRows.length = this.writtenValues.length = 0;
  }
}

interface RowOwner {
  changed(key: string): void;
  drop(key: string): void;
}

class Row<T> {
  readonly values: T[] = [];
  isSorted = true;
  private readers: Set<Task> | undefined;

  constructor(
    private readonly table: RowOwner,
    private readonly key: string,
  ) {}

  readBy(task: Task): void {
    if (this.readers?.has(task)) return;
    (this.readers ??= new Set()).add(task);
    task.reads.push(this);
  }

  forget(task: Task): void {
    this.readers?.delete(task);
    this.dropIfUnused();
  }

  add(value: T): void {
    this.isSorted = this.values.push(value) === 1;
    this.announce();
  }

  remove(value: T): void {
    this.values.splice(this.values.lastIndexOf(value), 1);
    this.announce();
    this.dropIfUnused();
  }

  private announce(): void {
    for (const reader of this.readers ?? []) reader.invalidate();
    this.table.changed(this.key);
  }

  private dropIfUnused(): void {
    if (this.values.length === 0 && !this.readers?.size) this.table.drop(this.key);
  }
}

const NOTHING: readonly never[] = [];

/** Lists of values by key. Each list is ordered, so that results do not depend on the order of edits. */
export class Table<T> implements RowOwner {
  private readonly rows = new Map<string, Row<T>>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly compare: (a: T, b: T) => number,
    readonly changed: (key: string) => void = () => undefined,
  ) {}

  put(key: string, value: T): void {
    const task = this.scheduler.current;
    if (!task) throw new Error('Only a running task can write to a table.');
    const row = this.rowOf(key);
    row.add(value);
    task.writtenRows.push(row);
    task.writtenValues.push(value);
  }

  /** The list is only valid until the next change. */
  get(key: string): readonly T[] {
    const task = this.scheduler.current;
    const row = task ? this.rowOf(key) : this.rows.get(key);
    if (!row) return NOTHING;
    if (task) row.readBy(task);
    if (!row.isSorted) row.values.sort(this.compare);
    row.isSorted = true;
    return row.values;
  }

  /** Not recorded as a read: use it only to choose between lookups that give the same answer. */
  size(key: string): number {
    return this.rows.get(key)?.values.length ?? 0;
  }

  /** Not recorded as a read, so no task may use it. */
  keys(): string[] {
    return [...this.rows.keys()].filter((key) => this.size(key) > 0);
  }

  drop(key: string): void {
    this.rows.delete(key);
  }

  private rowOf(key: string): Row<T> {
    let row = this.rows.get(key);
    if (!row) this.rows.set(key, (row = new Row(this, key)));
    return row;
  }
}
