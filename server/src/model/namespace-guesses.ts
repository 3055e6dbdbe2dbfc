import type { Truth } from '../kubernetes/truth';

/**
 * A namespace whose name is unknown, as that of a Helm release is, may be any other. This tells which results only
 * hold if it is.
 */
export class NamespaceGuesses {
  private count = 0;
  private isRefusing = false;

  /** Takes the answer to whether such a namespace is the one that is meant. */
  settle(truth: Truth): Truth {
    if (truth !== 'unknown') return truth;
    this.count += 1;
    return this.isRefusing ? 'no' : truth;
  }

  /** The result of some work and, if that met such a namespace, its result when the namespace is none of the others. */
  withAndWithout<T>(work: () => T): [guessing: T, certain: T] {
    const before = this.count;
    const guessing = work();
    if (this.count === before) return [guessing, guessing];
    this.isRefusing = true;
    try {
      return [guessing, work()];
    } finally {
      this.isRefusing = false;
    }
  }
}
