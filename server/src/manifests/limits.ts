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
  /** In one file, other than those of CRD schemas. It is counted before parsing, which would take seconds. */
  lines: 500_000,
  /** In one file. */
  objects: 50_000,
  /** Of one object in one file. Each is an alternative, with an analysis of its own. */
  definitions: 100,
  /** Of one resource. Every two of them have flows between them. */
  podGroups: 100,
  /** They are counted as they are predicted, so this also bounds the time that it takes to skip the file. */
  filePodGroups: 10_000,
  /** Over the resources of one file, the sum of the squares of their pod groups. */
  filePodPairs: 100_000,
  /** Labels in one pod template, and likewise its containers and its ports. */
  podParts: 1000,
  files: 100_000,
} as const;

export class LimitExceeded extends Error {}

/** Undefined for work that goes past a limit. */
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

/** @param subject With its verb, as in "it has". */
export function checkCount(subject: string, count: number, most: number, things: string): void {
  if (count > most) throw new LimitExceeded(`${subject} more than ${most} ${things}`);
}

export function checkNesting(depth: number): void {
  if (depth > LIMITS.nesting) throw new LimitExceeded(`it nests more than ${LIMITS.nesting} levels deep`);
}

/** Counts the values of a file across its documents. */
export class ValueBudget {
  spent = 0;

  spend(values: number): void {
    this.spent += values;
    if (this.spent > LIMITS.values) throw new LimitExceeded(`it expands to more than ${LIMITS.values} values`);
  }
}
