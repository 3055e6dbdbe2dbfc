import type { Span } from './source-file';

/** Something that the files cannot show. It lowers the findings that rest on it, and `check` lists it as a gap. */
export interface Doubt {
  /** A sentence that names the object or file, and what is not known of it. Equal causes are one gap. */
  readonly cause: string;
  /** A sentence that says how to settle the doubt. */
  readonly remedy: string;
  readonly at?: Span | undefined;
  /** The doubt seldom changes the answer, so a finding that rests on it is still a warning. */
  readonly isSlight?: boolean;
}
