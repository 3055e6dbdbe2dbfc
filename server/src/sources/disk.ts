import fs from 'node:fs';
import type { Workspace } from '../analysis/workspace';
import { decode, isPlainUtf8, PLAIN_UTF8, type Encoding } from '../manifests/encoding';
import { LIMITS } from '../manifests/limits';
import { messageOf } from '../util/words';

export const STANDARD_INPUT = 0;

export type Contents = { readonly text: string; readonly encoding: Encoding } | { readonly unreadable: string };

const CAUSES = new Map([
  ['EACCES', 'permission is denied'],
  ['EPERM', 'permission is denied'],
  ['EROFS', 'its file system is read-only'],
  ['ENOSPC', 'the disk is full'],
  ['ELOOP', 'it is a link that leads back to itself'],
]);

/** Undefined if there is no such file. */
export function readText(file: string | typeof STANDARD_INPUT): Contents | undefined {
  const tooLarge = { unreadable: `it is larger than ${LIMITS.fileBytes / 2 ** 20} MB` };
  try {
    if (file !== STANDARD_INPUT) {
      const stats = fs.statSync(file, { throwIfNoEntry: false });
      if (!stats || stats.isDirectory()) return undefined;
      // Reading a pipe or a device might never end.
      if (!stats.isFile()) return { unreadable: 'it is not a regular file' };
      if (stats.size > LIMITS.fileBytes) return tooLarge;
      // Node reads text much faster than bytes.
      const text = fs.readFileSync(file, 'utf8');
      if (isPlainUtf8(text)) return { text, encoding: PLAIN_UTF8 };
    }
    const bytes = fs.readFileSync(file);
    return bytes.length > LIMITS.fileBytes ? tooLarge : (decode(bytes) ?? { unreadable: 'it is not text' });
  } catch (error) {
    return ['ENOENT', 'ENOTDIR'].includes(codeOf(error)) ? undefined : { unreadable: causeOf(error) };
  }
}

/** Undefined for whatever cannot be read as text, such as a device or a pipe that a file names. */
export function readRegularFile(path: string): string | undefined {
  const contents = readText(path);
  return contents && 'text' in contents ? contents.text : undefined;
}

/** Makes the workspace's copy of a file what it is on disk. */
export function loadFile(workspace: Workspace, path: string, contents = readText(path)): void {
  if (!contents) workspace.removeFile(path);
  else if ('text' in contents) workspace.setFile(path, contents.text);
  else workspace.setUnreadable(path, contents.unreadable);
}

export function kindOf(path: string): 'file' | 'folder' | undefined {
  try {
    return fs.statSync(path).isDirectory() ? 'folder' : 'file';
  } catch (error) {
    // Whatever else is wrong with it shows when it is read.
    return ['ENOENT', 'ENOTDIR'].includes(codeOf(error)) ? undefined : 'file';
  }
}

/** With links resolved, or as given if it does not exist. */
export function realPath(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return path;
  }
}

export function causeOf(error: unknown): string {
  return CAUSES.get(codeOf(error)) ?? messageOf(error);
}

function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}
