import { posix } from 'node:path';
import { CONFIG_FILE } from '../config/schema';
import { readManifests, readManifestsInSteps, skipped, type Manifests, type ReadProblem } from '../manifests/read';
import { identityOf, type Resource, type ResourceOptions } from '../manifests/resource';
import type { SourceFile } from '../manifests/source-file';
import { Deferred, type Steps } from '../util/steps';
import { messageOf } from '../util/words';
import type { Root } from './files';
import type { FileReport } from './findings';

const PROBLEM_RULES = {
  syntax: { rule: 'yaml-syntax', severity: 'error' },
  'duplicate-key': { rule: 'invalid-manifest', severity: 'warning' },
  skipped: { rule: 'input-skipped', severity: 'info' },
} as const satisfies Record<ReadProblem['kind'], unknown>;

/** In characters. Most files are shorter, and are parsed too quickly to be worth a pause. */
const SHORT_TEXT = 2000;

/** One version of a file. It is parsed when that is needed, so a version that is replaced at once costs nothing. */
export interface FileState {
  readonly file: SourceFile;
  /** Why its text could not be had. */
  readonly unreadable?: string;
  readonly manifests: Deferred<FileManifests>;
  /** Of an editor's buffer: the version whose objects stand in for those that do not parse. */
  readonly earlier?: Deferred<FileManifests>;
}

export interface FileManifests extends Manifests {
  /** A fault in JobNet itself kept it from being read. */
  readonly failure?: string;
}

export function fileState(file: SourceFile, root: Root, unreadable?: string): FileState {
  const isLeftOut = posix.basename(file.path) === CONFIG_FILE || root.excludes(file.path);
  if (!isLeftOut && unreadable === undefined)
    return {
      file,
      manifests: deferredManifests(file, { defaultNamespace: root.config.defaultNamespace ?? 'default' }),
    };
  const problems = isLeftOut || unreadable === undefined ? [] : [skipped(file, unreadable)];
  return { file, unreadable, manifests: Deferred.of({ file, resources: [], problems }) };
}

export function deferredManifests(file: SourceFile, options: ResourceOptions): Deferred<FileManifests> {
  return new Deferred(guardedRead(file, options));
}

/** Whether a change of settings leaves the state of a file as it is. */
export function isReadAlike(path: string, before: Root, after: Root): boolean {
  return (
    before.config.defaultNamespace === after.config.defaultNamespace && before.excludes(path) === after.excludes(path)
  );
}

/** While a document does not parse, its last good objects stay in force, so findings in other files do not flicker. */
export function withLastGood(state: FileState, previous: FileState): FileState {
  // Otherwise fast typing in a large file would keep every version in memory.
  const earlier = previous.manifests.isDone ? previous.manifests : (previous.earlier ?? previous.manifests);
  return { ...state, earlier, manifests: new Deferred(filledIn(state.manifests, earlier)) };
}

/** A broken buffer may hold on to objects that the same text on disk does not have. */
export function mayHoldLastGood({ earlier, manifests }: FileState): boolean {
  return earlier !== undefined && (!manifests.isDone || manifests.value.problems.length > 0);
}

export function problemReports(problems: readonly ReadProblem[]): FileReport[] {
  return problems.map(({ kind, at, message }) => {
    const { rule, severity } = PROBLEM_RULES[kind];
    return { rule, report: { severity, at, message } };
  });
}

function* guardedRead(file: SourceFile, options: ResourceOptions): Steps<FileManifests> {
  try {
    return file.text.length < SHORT_TEXT ? readManifests(file, options) : yield* readManifestsInSteps(file, options);
  } catch (error) {
    return { file, resources: [], problems: [], failure: `reading failed: ${messageOf(error)}` };
  }
}

function* filledIn(typed: Deferred<FileManifests>, earlier: Deferred<FileManifests>): Steps<FileManifests> {
  const manifests = yield* typed;
  if (!manifests.problems.some(({ kind }) => kind === 'syntax')) return manifests;
  const isWhole = ({ incomplete }: Resource): boolean => !incomplete;
  const whole = manifests.resources.filter(isWhole);
  const current = new Set(whole.map(identityOf));
  const kept = (yield* earlier).resources.filter((resource) => isWhole(resource) && !current.has(identityOf(resource)));
  return kept.length === 0 ? manifests : { ...manifests, resources: [...whole, ...kept] };
}
