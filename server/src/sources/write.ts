/** Writes several files as one change, because half of a fix can do more harm than none. */
import fs from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { decodeText, encodeEdited } from '../manifests/encoding';
import { withLineEndsOf, withLineFeeds } from '../manifests/line-ends';
import { describeReadError, isRegularFile, resolveRealPath } from './disk';

const CHANGED = 'it changed since it was read';

export interface FileChange {
  readonly path: string;
  /** The text that was read, which is empty for a file that is new. */
  readonly before: string;
  readonly after: string;
}

/** Why no file was written. */
export interface WriteFailure {
  readonly path: string;
  readonly cause: string;
}

/**
 * A file with its new contents and a copy of its old ones beside it. Only renames are left, which need no disk space.
 */
interface Staged {
  readonly path: string;
  readonly target: string;
  readonly fresh: string;
  readonly backup: string | undefined;
}

/** Writes all of the files or none. One that exists keeps its encoding, mode and owner, and a link stays a link. */
export function writeTogether(changes: readonly FileChange[]): WriteFailure | undefined {
  const staged: Staged[] = [];
  const replaced: Staged[] = [];
  let current = '';
  try {
    for (const change of changes) {
      current = change.path;
      const file = planStaging(change.path);
      staged.push(file);
      stageChange(change, file);
    }
    for (const file of staged) {
      current = file.path;
      fs.renameSync(file.fresh, file.target);
      replaced.push(file);
    }
    return undefined;
  } catch (error) {
    for (const { target, backup } of replaced) {
      if (backup === undefined) fs.rmSync(target);
      else fs.renameSync(backup, target);
    }
    return { path: current, cause: describeReadError(error) };
  } finally {
    const temporary = staged.flatMap(({ fresh, backup }) => (backup === undefined ? [fresh] : [fresh, backup]));
    for (const file of temporary.filter((each) => fs.existsSync(each))) fs.rmSync(file);
  }
}

function planStaging(given: string): Staged {
  const target = resolveRealPath(given);
  const sibling = (): string => path.join(path.dirname(target), `.jobnet-${crypto.randomUUID()}`);
  return { path: given, target, fresh: sibling(), backup: fs.existsSync(target) ? sibling() : undefined };
}

function stageChange({ before, after }: FileChange, { target, fresh, backup }: Staged): void {
  if (before === '' && !fs.lstatSync(target, { throwIfNoEntry: false })) {
    // A chart that only wraps a dependency has no folder of templates yet.
    fs.mkdirSync(path.dirname(target), { recursive: true });
    return writeFileAtomic.sync(fresh, after);
  }
  if (backup === undefined || !isRegularFile(target)) throw new Error(CHANGED);
  const original = fs.readFileSync(target);
  const text = decodeText(original);
  if (withLineFeeds(text) !== before) throw new Error(CHANGED);
  // A rename would replace a read-only file too.
  fs.accessSync(target, fs.constants.W_OK);
  const { mode, uid, gid } = fs.statSync(target);
  const attributes = { mode, chown: { uid, gid } };
  writeFileAtomic.sync(fresh, encodeEdited(original, withLineEndsOf(text, after)), attributes);
  writeFileAtomic.sync(backup, original, { ...attributes, fsync: false });
}
