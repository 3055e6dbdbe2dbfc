import type { Span } from '../../manifests/source-file';

/** A part of a kustomization that was left out of the build. */
export interface BuildFailure {
  readonly at: Span;
  /** A clause, such as `"base" does not exist`. */
  readonly cause: string;
  /** Present when Kustomize could build it, and JobNet leaves it out on purpose. It says how to have it checked. */
  readonly workaround?: string | undefined;
}

/** Abandons one step of a build. The other steps still run. */
export class BuildError extends Error {
  constructor(
    readonly at: Span,
    cause: string,
  ) {
    super(cause);
  }
}

/** A step names something that is not there, which is to be expected once another step has been left out. */
export class MissingTarget extends BuildError {}

/** A step that JobNet never takes, such as a download. */
export class Unsupported extends BuildError {
  constructor(
    at: Span,
    cause: string,
    readonly workaround = 'Pipe the output of "kustomize build" into "jobnet check -"',
  ) {
    super(at, cause);
  }
}
