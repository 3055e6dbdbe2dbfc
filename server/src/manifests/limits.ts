/** Bounds on input, far above what real repositories hold. Past one, a file is skipped with a message. */
export const LIMITS = {
  fileBytes: 20 * 1024 * 1024,
  nesting: 200,
  /** Values in one document once its aliases are expanded. */
  values: 500_000,
  files: 100_000,
} as const;

export class LimitExceeded extends Error {}
