/** Paths are absolute, with forward slashes. */
import { posix } from 'node:path';

export function isWithin(folder: string, path: string): boolean {
  return path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** The nearest comes first. */
export function listFoldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === path ? [] : [folder, ...listFoldersAbove(folder)];
}
