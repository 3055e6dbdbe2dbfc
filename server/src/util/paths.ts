/** Operations on paths that are absolute and have forward slashes. */
import { posix } from 'node:path';

export function isWithin(folder: string, path: string): boolean {
  return path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** The ancestors of a path, nearest first. The last is `/`, or on Windows the drive or share. */
export function listFoldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === path || folder === '.' ? [] : [folder, ...listFoldersAbove(folder)];
}

/** Where a path leads that is written in a file of some folder. It may be absolute, and in the form of any system. */
export function followPath(folder: string, written: string): string {
  const path = written.trim().replaceAll('\\', '/');
  if (path.startsWith('//')) return path;
  return /^([a-z]:)?\//i.test(path) ? posix.normalize(path) : posix.join(folder, path);
}
