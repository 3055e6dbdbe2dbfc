import type { Truth } from '../kubernetes/truth';

/**
 * A namespace whose name is unknown, as that of a Helm release is, may be any other. This tells which results only
 * hold if it is.
 */
export class NamespaceGuesses {
  private guessed = 0;
  private isRefusing = false;

  /** How often such a namespace was met so far. */
  get count(): number {
    return this.guessed;
  }

  /** Takes the answer to whether such a namespace is the one that is meant. */
  settle(truth: Truth): Truth {
    if (truth !== 'unknown') return truth;
    this.guessed += 1;
    return this.isRefusing ? 'no' : truth;
  }

  /** The result of some work when such a namespace is none of the others. */
  refused<T>(work: () => T): T {
    this.isRefusing = true;
    try {
      return work();
    } finally {
      this.isRefusing = false;
    }
  }
}
