/** Work that yields wherever it can pause, so that the language server can answer requests in between. */
export type Steps<Result = void> = Generator<void, Result, void>;

/** Runs steps to their end without pausing. */
export function runToEnd<Result>(steps: Steps<Result>): Result {
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value;
}

export function* stepThrough<T>(items: Iterable<T>, visit: (item: T) => void): Steps {
  for (const item of items) {
    visit(item);
    yield;
  }
}

/** Work that is done once, by the first caller to need its result: through `yield*`, or at once through `value`. */
export class Deferred<Result> {
  /** @param state The steps of the work. They must not throw, as only the first caller would see the error. */
  constructor(private state: Steps<Result> | IteratorReturnResult<Result>) {}

  static of<Result>(value: Result): Deferred<Result> {
    return new Deferred({ done: true, value });
  }

  get isDone(): boolean {
    return 'done' in this.state;
  }

  get value(): Result {
    return 'done' in this.state ? this.state.value : runToEnd(this[Symbol.iterator]());
  }

  *[Symbol.iterator](): Steps<Result> {
    while (!('done' in this.state)) {
      const step = this.state.next();
      if (step.done) this.state = step;
      else yield;
    }
    return this.state.value;
  }
}
