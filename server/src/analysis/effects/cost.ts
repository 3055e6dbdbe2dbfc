/** The kinds of cost, in the order in which a title names them. */
export const COST_KINDS = ['bypasses', 'opens', 'closes', 'skips', 'intercepts', 'redirects', 'guesses'] as const;

/** Something that a fix gives up. */
export interface Cost {
  readonly kind: (typeof COST_KINDS)[number];
  /** What the fix does, as in `lets any address reach Deployment "db" on port 5432`. */
  readonly text: string;
}

/**
 * A comparison whose first half was made while an edit was in force. Call it once the edit is taken back, for the
 * costs.
 */
export type Observation = () => Cost[];
