/** Bounds on input, far above what real repositories hold. Past one, a file is skipped with a message. */
export const LIMITS = {
  fileBytes: 20 * 1024 * 1024,
  documentBytes: 8 * 1024 * 1024,
  nesting: 200,
  /** Words, punctuation and spaces in one document, all of which the parser holds in memory at once. */
  tokens: 1_000_000,
  /** Template expressions in one document. */
  expressions: 100_000,
  /** Values in one file once its aliases are expanded. */
  values: 1_000_000,
  /** Lines in one file, not counting CRD schemas. They are counted before parsing, which would take seconds. */
  lines: 500_000,
  /** Objects in one file. */
  objects: 50_000,
  /** Definitions of one object in one file. Each is an alternative, with an analysis of its own. */
  definitions: 100,
  /** Pod groups of one resource. Every two of them have flows between them. */
  podGroups: 100,
  /** Pod groups of one file. They are counted as they are predicted, which bounds the time spent before skipping it. */
  filePodGroups: 10_000,
  /** Pairs of pod groups in one file: the square of each resource's count, summed. */
  filePodPairs: 100_000,
  /** Labels in one pod template, and likewise its containers and its ports. */
  podParts: 1000,
  files: 100_000,
} as const;

export class LimitExceeded extends Error {}

/** Returns the result of the work, or undefined if it exceeds a limit. */
export function runWithinLimits<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof LimitExceeded) return undefined;
    throw error;
  }
}

export function checkSize(subject: string, text: string, most: number): void {
  if (text.length > most) throw new LimitExceeded(`${subject} is larger than ${most / 2 ** 20} MB`);
}

/** Throws `LimitExceeded` if `count` is over `most`. `subject` opens the message and includes its verb: "it has". */
export function checkCount(subject: string, count: number, most: number, things: string): void {
  if (count > most) throw new LimitExceeded(`${subject} more than ${most} ${things}`);
}

export function checkNesting(depth: number): void {
  if (depth > LIMITS.nesting) throw new LimitExceeded(`it nests more than ${LIMITS.nesting} levels deep`);
}

/** Counts the values of a file across its documents. */
export class ValueBudget {
  spent = 0;

  constructor(private readonly most: number = LIMITS.values) {}

  spend(values: number): void {
    this.spent += values;
    if (this.spent > this.most) throw new LimitExceeded(`it expands to more than ${this.most} values`);
  }
}
