/**
 * Makes work follow the edit. Tasks put values into tables and read what earlier stages put there. Each read is
 * recorded, so a change reruns just the tasks that saw the old value, and a rerun first takes back what it wrote.
 */
import type { Steps } from '../util/steps';

/** Something that a task writes to. */
export interface Ledger<T> {
  remove(value: T): void;
}

/** Something that a task reads, and that reruns its readers when it changes. */
export interface Readable {
  /** Returns whether the task was not a reader before. */
  addReader(task: Task): boolean;
  removeReader(task: Task): void;
}

const NOTHING: readonly never[] = [];

export class Scheduler {
  /** The task that is running. Reads outside a task, as for a hover, are not recorded. */
  current: Task | undefined;
  private readonly waiting: Set<Task>[] = [];
  private runs = 0;
  /** What the running task has done. The task gets copies, since an array that has grown holds spare capacity. */
  private readonly reads: Readable[] = [];
  private readonly ledgers: Ledger<unknown>[] = [];
  private readonly values: unknown[] = [];

  /** Adds a task, which first runs at the next `settle`. It may only read tables that tasks of a lower stage write. */
  add(stage: number, work: (stage: number) => void): Task {
    while (this.waiting.length <= stage) this.waiting.push(new Set());
    const task = new Task(stage, work, this.waiting[stage] ?? new Set());
    task.invalidate();
    return task;
  }

  /** Runs waiting tasks until none is left, or until `shouldPause` says so. Returns whether none is left. */
  settle(shouldPause?: () => boolean): boolean {
    for (const queue of this.waiting) {
      for (const task of queue) {
        if (shouldPause?.()) return false;
        this.run(task);
      }
    }
    return true;
  }

  /** Runs one task at each step: those before a stage, and then the chosen ones of that stage. */
  *runAhead(stage: number, choose: () => Iterable<Task>): Steps {
    for (const queue of this.waiting.slice(0, stage)) {
      for (const task of queue) {
        this.run(task);
        yield;
      }
    }
    for (const task of choose()) {
      if (this.waiting[stage]?.has(task)) this.run(task);
      yield;
    }
  }

  recordRead(row: Readable): void {
    if (this.current && row.addReader(this.current)) this.reads.push(row);
  }

  /** Records a write, so that the value is removed from the ledger when the running task is taken back. */
  recordWrite<T>(ledger: Ledger<T>, value: T): void {
    if (!this.current) throw new Error('Only a running task can write.');
    this.ledgers.push(ledger);
    this.values.push(value);
  }

  /** Remembers the answers of a lookup while one task runs, during which what it may read cannot change. */
  memoise<Key, Answer>(lookUp: (key: Key) => Answer): (key: Key) => Answer {
    let answers = new Map<Key, Answer>();
    let run = -1;
    return (key) => {
      if (!this.current) return lookUp(key);
      if (run !== this.runs) answers = new Map();
      run = this.runs;
      let answer = answers.get(key);
      if (answer === undefined) answers.set(key, (answer = lookUp(key)));
      return answer;
    };
  }

  private run(task: Task): void {
    task.retract();
    this.current = task;
    this.runs += 1;
    try {
      task.work(task.stage);
    } finally {
      this.current = undefined;
      task.reads = takeAll(this.reads);
      task.ledgers = takeAll(this.ledgers);
      task.values = takeAll(this.values);
    }
  }
}

export class Task {
  reads: readonly Readable[] = NOTHING;
  /** The ledger to which the task wrote each of `values`. */
  ledgers: readonly Ledger<unknown>[] = NOTHING;
  values: readonly unknown[] = NOTHING;

  constructor(
    readonly stage: number,
    readonly work: (stage: number) => void,
    private readonly queue: Set<Task>,
  ) {}

  invalidate(): void {
    this.queue.add(this);
  }

  /** Takes back the task's reads and writes, and removes it from the queue. */
  retract(): void {
    this.queue.delete(this);
    if (this.reads === NOTHING && this.ledgers === NOTHING) return;
    for (const row of this.reads) row.removeReader(this);
    this.ledgers.forEach((ledger, at) => ledger.remove(this.values[at]));
    this.reads = this.ledgers = this.values = NOTHING;
  }
}

function takeAll<T>(items: T[]): readonly T[] {
  return items.length === 0 ? NOTHING : items.splice(0);
}
