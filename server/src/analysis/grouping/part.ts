import { posix } from 'node:path';
import type { Resource } from '../../manifests/resource';
import type { SourceFile, Span } from '../../manifests/source-file';
import type { KustomizeFiles } from '../../rendering/kustomize/inputs';
import type { Steps } from '../../util/steps';
import type { Root } from '../files';

/** What the grouping knows of the workspace. `file` also finds what lies outside it. */
export interface GroupedFiles extends KustomizeFiles {
  /** The files of the workspace itself. */
  paths(): string[];
  has(path: string): boolean;
  /** What a file may hold, if it was not read. */
  standInsFor(path: string, isBuildInput: boolean): Resource[];
  roots(): readonly [Root, ...Root[]];
  rootOf(path: string): Root;
}

/** Something that an environment should hold, and does not. */
export interface Omission {
  readonly at: Span;
  /**
   * - `failed`: Kustomize or Helm could not build it either, or Helm could not be run.
   * - `secret`: the same for the input of a Secret, which is seldom in git.
   * - `unsupported`: JobNet leaves it out on purpose.
   * - `pending`: Helm has yet to finish.
   * - `optional`: the environment is only a piece that another kustomization can switch on.
   */
  readonly kind: 'failed' | 'secret' | 'unsupported' | 'pending' | 'optional';
  /** A clause. */
  readonly cause: string;
  /** What to do about it: a sentence without its full stop. */
  readonly remedy: string;
}

/** A folder as a word of a shell command that is run in the root of its workspace. */
export function folderArgument(folder: string, files: GroupedFiles): string {
  const path = posix.relative(files.rootOf(`${folder}/`).folder, folder).replace(/^-/, './-') || '.';
  return /^[\w./@+-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
}

/** A Kustomize build or a Helm release: objects that are made from files, for the environments that hold it. */
export interface Part {
  readonly key: string;
  /** An object that an update leaves as it was stays the same `Resource`. */
  readonly resources: readonly Resource[];
  readonly omissions: readonly Omission[];
  /** Whether the file goes into it, or would if it existed. */
  reads(path: string): boolean;
  update(): Steps;
}

/** Where to say something about a file as a whole. */
export function firstLine(file: SourceFile, pattern = /^[^\s#].*/m): Span {
  const { index = 0, 0: line = '' } = pattern.exec(file.text) ?? {};
  return { file, start: index, end: index + line.length };
}
