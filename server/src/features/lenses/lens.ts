import type { Target } from '../../analysis/targets';
import type { Span } from '../../manifests/source-file';

/** A line of text above a place in a file. */
export interface Lens {
  readonly at: Span;
  readonly title: string;
  /** What a click lists. */
  readonly shows?: readonly LensRow[];
  /** What a click generates policies for. */
  readonly generates?: Target;
}

export interface LensRow {
  readonly name: string;
  readonly at: Span;
}
