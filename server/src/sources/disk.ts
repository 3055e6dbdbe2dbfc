import fs from 'node:fs';
import {
  glimpseContents,
  joinContents,
  NO_CONTENTS,
  UNKNOWN_CONTENTS,
  type Contents as Glimpse,
} from '../analysis/files/contents';
import type { Workspace } from '../analysis/workspace';
import { decodeText } from '../manifests/encoding';
import { LIMITS } from '../manifests/limits';
import { withLineFeeds } from '../manifests/line-ends';
import { describeError } from '../util/words';

export const STANDARD_INPUT = 0;

export type ReadResult = { readonly text: string } | { readonly unreadable: string; readonly glimpse?: Glimpse };

/** This much of a file that is too large is searched for the kinds that it holds. */
const GLIMPSED_BYTES = 32 * 2 ** 20;

/** The contents of a file that kubectl cannot read either, and that therefore holds no policy that is in force. */
const NOT_IN_FORCE: Glimpse = { ...NO_CONTENTS, mayMatter: true };

const NOT_TEXT = 'it is not text in UTF-8, or in UTF-16 with a byte order mark';

const CAUSES = new Map([
  ['EACCES', 'permission is denied'],
  ['EPERM', 'permission is denied'],
  ['EROFS', 'its file system is read-only'],
  ['ENOSPC', 'the disk is full'],
  ['ELOOP', 'it is a link that leads back to itself'],
]);

/** Reads a file as text, or says why it cannot be read. Undefined if there is no such file. */
export function readText(file: string | typeof STANDARD_INPUT, { isNamed = false } = {}): ReadResult | undefined {
  try {
    if (file !== STANDARD_INPUT) {
      const stats = fs.statSync(file, { throwIfNoEntry: false });
      if (!stats && fs.lstatSync(file, { throwIfNoEntry: false }))
        return { unreadable: 'it is a link that leads nowhere', glimpse: NOT_IN_FORCE };
      if (!stats || stats.isDirectory()) return undefined;
      // Reading a pipe or a device might never end, so only a pipe that the user names is read.
      if (!stats.isFile() && !(isNamed && stats.isFIFO())) return { unreadable: 'it is not a regular file' };
      if (stats.isFile() && stats.size <= LIMITS.fileBytes) return readContents(fs.readFileSync(file));
    }
    return readContents(readStart(file));
  } catch (error) {
    if (getCode(error) === 'ELOOP') return { unreadable: describeReadError(error), glimpse: NOT_IN_FORCE };
    return ['ENOENT', 'ENOTDIR'].includes(getCode(error)) ? undefined : { unreadable: describeReadError(error) };
  }
}

/** The text of a file. Undefined for whatever cannot be read as text, such as a device or a pipe. */
export function readRegularFile(path: string): string | undefined {
  const contents = readText(path);
  return contents && 'text' in contents ? contents.text : undefined;
}

/** Makes the workspace's copy of a file what it is on disk. */
export function loadFile(workspace: Workspace, path: string, contents = readText(path)): void {
  if (!contents) workspace.removeFile(path);
  else if ('text' in contents) workspace.setFile(path, contents.text);
  else workspace.setUnreadable(path, contents.unreadable, contents.glimpse);
}

export function findKind(path: string): 'file' | 'folder' | undefined {
  try {
    return fs.statSync(path).isDirectory() ? 'folder' : 'file';
  } catch (error) {
    // Any other fault shows when the file is read.
    return ['ENOENT', 'ENOTDIR'].includes(getCode(error)) ? undefined : 'file';
  }
}

/** The sorted names in a folder. Empty if it is no readable folder. */
export function listNames(folder: string): string[] {
  try {
    return fs.readdirSync(folder).sort();
  } catch {
    return [];
  }
}

export function isRegularFile(path: string): boolean {
  return fs.statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

/** A path with its links resolved, or as given if it does not exist. */
export function resolveRealPath(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return path;
  }
}

export function describeReadError(error: unknown): string {
  return CAUSES.get(getCode(error)) ?? describeError(error);
}

function readContents(bytes: Buffer): ReadResult {
  const text = withLineFeeds(decodeText(bytes));
  if (bytes.length > LIMITS.fileBytes) {
    const glimpse = glimpseStart(text, { isCutShort: bytes.length === GLIMPSED_BYTES });
    return { unreadable: `it is larger than ${LIMITS.fileBytes / 2 ** 20} MB`, glimpse };
  }
  // YAML allows no null character, and nearly every binary file has one.
  return text.includes('\0') ? { unreadable: NOT_TEXT, glimpse: NOT_IN_FORCE } : { text };
}

function readStart(file: string | typeof STANDARD_INPUT): Buffer {
  const descriptor = file === STANDARD_INPUT ? file : fs.openSync(file, 'r');
  try {
    // The large buffer is cheap, since the system only provides the pages that are written to.
    const bytes = Buffer.allocUnsafe(GLIMPSED_BYTES);
    let [length, added] = [0, 0];
    do {
      added = fs.readSync(descriptor, bytes, length, bytes.length - length, null);
      length += added;
    } while (added > 0 && length < bytes.length);
    return bytes.subarray(0, length);
  } finally {
    if (file !== STANDARD_INPUT) fs.closeSync(descriptor);
  }
}

/** What the start of a large file shows. Most are data sets, which show no object and so leave nothing in doubt. */
function glimpseStart(text: string, { isCutShort }: { isCutShort: boolean }): Glimpse {
  if (!text.includes('apiVersion')) return NO_CONTENTS;
  const seen = glimpseContents(text);
  return seen.kinds.length > 0 && isCutShort ? joinContents([seen, UNKNOWN_CONTENTS]) : seen;
}

function getCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}
