/** In the order in which a title names them. */
export const COST_KINDS = ['bypasses', 'opens', 'closes', 'skips', 'intercepts', 'redirects', 'guesses'] as const;

/** Something that a fix gives up. */
export interface Cost {
  readonly kind: (typeof COST_KINDS)[number];
  /** What the fix does, as in `lets any address reach Deployment "db" on port 5432`. */
  readonly text: string;
}

/**
 * The first half of a comparison, made while an edit is in force. Calling it, once the edit has been taken back, makes
 * the second.
 */
export type Observation = () => Cost[];
