import type { Span } from '../manifests/source-file';

/**
 * Why something was left out of a build:
 * - `failed`: the real tool could not build it either, or Helm could not be run.
 * - `secret`: it failed for lack of a Secret's input, which is seldom in git.
 * - `unsupported`: JobNet leaves it out on purpose.
 * - `remote`: it lies outside the repository, and has not been fetched.
 * - `pending`: Helm has yet to finish.
 * - `optional`: the build is only a piece that something else can switch on.
 */
export type FailureKind = 'failed' | 'secret' | 'unsupported' | 'remote' | 'pending' | 'optional';

export interface FailureDetails {
  readonly kind: FailureKind;
  /** What to do about the failure: a sentence without its full stop. */
  readonly remedy?: string | undefined;
  /** The folder of a chart that was not rendered, whose templates show what is missing. */
  readonly chart?: string | undefined;
}

/** Something that was left out of a build. */
export interface BuildFailure extends FailureDetails {
  readonly at: Span;
  /** A clause, such as `"base" does not exist`. Equal causes are one gap. */
  readonly cause: string;
}

/** Abandons one step of a build. The other steps still run. */
export class BuildError extends Error {
  constructor(
    readonly at: Span,
    cause: string,
    readonly details: FailureDetails = { kind: 'failed' },
  ) {
    super(cause);
  }
}

/** A step names something that is not there, which is to be expected once another step has been left out. */
export class MissingTarget extends BuildError {}

/** A step that JobNet never takes, such as running a plugin. */
export class Unsupported extends BuildError {
  constructor(at: Span, cause: string, remedy = 'Pipe the output of "kustomize build" into "jobnet check -"') {
    super(at, cause, { kind: 'unsupported', remedy });
  }
}
