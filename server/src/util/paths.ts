/** Operations on paths that are absolute and have forward slashes. */
import { posix } from 'node:path';

export function isWithin(folder: string, path: string): boolean {
  return path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** The ancestors of a path, nearest first. */
export function listFoldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === path ? [] : [folder, ...listFoldersAbove(folder)];
}
