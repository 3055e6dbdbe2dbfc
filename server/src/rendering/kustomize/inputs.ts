import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import type { Manifests } from '../../manifests/read';
import type { SourceFile } from '../../manifests/source-file';
import type { Deferred, Steps } from '../../util/steps';
import { documentsOf, inlineDocuments, rootsOf } from './documents';
import { BuildError, MissingTarget, Unsupported, type BuildFailure } from './failure';
import { isRemote, KUSTOMIZATION_NAMES } from './kustomization';

/** All that a build knows of the outside world. */
export interface KustomizeFiles {
  /** Undefined for a folder, and for a file that is missing or unreadable. */
  file(path: string): SourceFile | undefined;
  /** Asked on every build, so it should remember its answers. */
  manifests(file: SourceFile): Deferred<Manifests>;
}

/** A `labelSelector` that was tried on an object. */
export interface LabelTest {
  readonly selector: Field;
  /** As it was at that step of the build. */
  readonly object: Node;
  readonly isMatch: boolean;
}

/** Reads the files of one build, and records what was read and what went wrong. */
export class Inputs {
  readonly read = new Map<string, SourceFile | undefined>();
  readonly failures: BuildFailure[] = [];
  readonly labelTests: LabelTest[] = [];
  private hasBrokenManifest = false;

  constructor(private readonly files: KustomizeFiles) {}

  /** Runs one step of the build, and goes on without it if it fails. */
  attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.record(error);
    }
  }

  attemptEach<T>(items: readonly T[], step: (item: T) => void): void {
    for (const item of items) this.attempt(() => step(item));
  }

  /** As `attempt`, for work that can pause. */
  *run(steps: Steps): Steps {
    try {
      yield* steps;
    } catch (error) {
      this.record(error);
    }
    yield;
  }

  *runEach<T>(items: readonly T[], stepsFor: (item: T) => Steps): Steps {
    for (const item of items) yield* this.run(stepsFor(item));
  }

  find(path: string): SourceFile | undefined {
    const file = this.files.file(path);
    this.read.set(path, file);
    return file;
  }

  kustomizationIn(folder: string): SourceFile | undefined {
    for (const name of KUSTOMIZATION_NAMES) {
      const file = this.find(posix.join(folder, name));
      if (file) return file;
    }
    return undefined;
  }

  /** @throws BuildError */
  file(folder: string, reference: Field, written = reference.text()): SourceFile {
    const file = this.find(resolve(folder, reference, written));
    if (!file) throw new BuildError(reference.span, `"${written ?? ''}" does not exist or cannot be read`);
    return file;
  }

  /** @throws BuildError */
  documents(folder: string, reference: Field): Field[] {
    return rootsOf(documentsOf(this.file(folder, reference))).map((root) => Field.root(root));
  }

  *manifestsOf(file: SourceFile): Steps<Manifests> {
    const manifests = yield* this.files.manifests(file);
    this.hasBrokenManifest ||= manifests.problems.length > 0;
    return manifests;
  }

  private record(error: unknown): void {
    if (!(error instanceof BuildError)) throw error;
    const isConsequence = error instanceof MissingTarget && (this.failures.length > 0 || this.hasBrokenManifest);
    const workaround = error instanceof Unsupported ? error.workaround : undefined;
    if (!isConsequence) this.failures.push({ at: error.at, cause: error.message, workaround });
  }
}

/** @throws BuildError */
export function resolve(folder: string, reference: Field, written = reference.text()): string {
  if (!written) throw new BuildError(reference.span, 'a path is expected here');
  if (isRemote(written))
    throw new Unsupported(
      reference.span,
      `"${written}" is remote, and JobNet fetches nothing`,
      'Keep a copy of it in the repository',
    );
  if (/^([/\\]|\w:)/.test(written)) throw new BuildError(reference.span, `"${written}" is not a relative path`);
  return posix.join(folder, written).replace(/(?<=.)\/$/, '');
}

/** Some lists hold both paths and whole documents. */
export function isInline(field: Field): boolean {
  return /\n|: |^\{/.test(field.string() ?? '');
}

/** @throws BuildError */
export function inlineRoots({ node, span }: Field): Node[] {
  if (node?.kind !== 'scalar') throw new BuildError(span, 'YAML text is expected here');
  return rootsOf(inlineDocuments(node));
}
