import { isConfigFile } from '../../config/schema';
import { readManifestsInSteps, reportSkipped, type Manifests, type ReadProblem } from '../../manifests/read';
import { getIdentity, type Resource, type ResourceOptions } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { Deferred, type Steps } from '../../util/steps';
import { describeError } from '../../util/words';
import type { Failure, RuleReport } from '../environment';
import { glimpseContents, type Contents } from './contents';
import type { Root } from './root';

const PROBLEM_RULES = {
  syntax: { rule: 'yaml-syntax', severity: 'error' },
  'duplicate-key': { rule: 'invalid-manifest', severity: 'warning' },
  skipped: { rule: 'input-skipped', severity: 'info' },
} as const satisfies Record<ReadProblem['kind'], unknown>;

const glimpses = new WeakMap<SourceFile, Contents>();

/** One version of a file. It is parsed when that is needed, so a version that is replaced at once costs nothing. */
export interface FileState {
  readonly file: SourceFile;
  readonly unreadable?: Unreadable;
  readonly manifests: Deferred<Manifests>;
  /** For an editor's buffer, the version whose objects stand in for those that do not parse. */
  readonly earlier?: Deferred<Manifests>;
}

/** A file whose text could not be had, or is too large to keep. */
export interface Unreadable {
  /** Why the file is unreadable, as a clause such as "it is larger than 20 MB". */
  readonly cause: string;
  readonly contents: Contents;
}

/** Is called with a fault in JobNet itself that kept a file from being read. */
export type OnFailure = (failure: Failure) => void;

export function createFileState(
  file: SourceFile,
  root: Root,
  onFailure: OnFailure,
  unreadable?: Unreadable,
): FileState {
  const nothing = { file, resources: [], problems: [] };
  if (isConfigFile(file.path) || root.excludes(file.path)) return { file, unreadable, manifests: Deferred.of(nothing) };
  if (unreadable !== undefined)
    return {
      file,
      unreadable,
      manifests: Deferred.of({ ...nothing, problems: [reportSkipped(file, unreadable.cause)] }),
    };
  const defaultNamespace = root.config.defaultNamespace ?? 'default';
  return { file, manifests: new Deferred(readCatchingFaults(file, { defaultNamespace }, onFailure)) };
}

/** Why a file as a whole was not analysed, if it was not. */
export function findUnreadable({ file, unreadable, manifests }: FileState): Unreadable | undefined {
  const cause = manifests.value.pastLimit;
  if (unreadable || cause === undefined) return unreadable;
  const contents = glimpses.get(file) ?? glimpseContents(file.text);
  glimpses.set(file, contents);
  return { cause, contents };
}

/** Whether a change of settings leaves the state of a file as it is. */
export function isReadAlike(path: string, before: Root, after: Root): boolean {
  return (
    before.config.defaultNamespace === after.config.defaultNamespace && before.excludes(path) === after.excludes(path)
  );
}

/** Keeps a document's last good objects in force while it does not parse, so findings in other files do not flicker. */
export function withLastGood(state: FileState, previous: FileState): FileState {
  // Skip the versions that were never parsed, or fast typing in a large file would keep every one in memory.
  const earlier = previous.manifests.isDone ? previous.manifests : (previous.earlier ?? previous.manifests);
  return { ...state, earlier, manifests: new Deferred(readFilledIn(state.manifests, earlier)) };
}

/** Whether a buffer may be broken, and so hold on to objects that the same text on disk does not have. */
export function mayHoldLastGood({ earlier, manifests }: FileState): boolean {
  return earlier !== undefined && (!manifests.isDone || manifests.value.problems.length > 0);
}

export function reportProblems(problems: readonly ReadProblem[]): RuleReport[] {
  return problems.map(({ kind, at, message }) => {
    const { rule, severity } = PROBLEM_RULES[kind];
    return { rule, report: { severity, at, message } };
  });
}

export function* readCatchingFaults(
  file: SourceFile,
  options: ResourceOptions,
  onFailure: OnFailure,
): Steps<Manifests> {
  try {
    return yield* readManifestsInSteps(file, options);
  } catch (error) {
    onFailure({ path: file.path, message: `reading failed: ${describeError(error)}` });
    return { file, resources: [], problems: [] };
  }
}

function* readFilledIn(typed: Deferred<Manifests>, earlier: Deferred<Manifests>): Steps<Manifests> {
  const manifests = yield* typed;
  if (!manifests.problems.some(({ kind }) => kind === 'syntax')) return manifests;
  const isWhole = ({ incomplete }: Resource): boolean => !incomplete;
  const whole = manifests.resources.filter(isWhole);
  const current = new Set(whole.map(getIdentity));
  const kept = (yield* earlier).resources.filter(
    (resource) => isWhole(resource) && !current.has(getIdentity(resource)),
  );
  return kept.length === 0 ? manifests : { ...manifests, resources: [...whole, ...kept] };
}
