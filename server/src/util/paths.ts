/** Operations on paths that are absolute and have forward slashes. */
import nativePaths, { posix, win32, type PlatformPath } from 'node:path';

const SERVER = /^\\\\[^\\]+/;

/**
 * The form in which the analysis knows a file: absolute, with forward slashes. On Windows its first segment is the
 * drive, as `C:`, or the share, as `\\server\share`, whose two slashes would not survive a join.
 */
export function toWorkspacePath(nativePath: string, system: PlatformPath = nativePaths): string {
  const absolute = system.resolve(nativePath);
  const volume = system.parse(absolute).root.slice(0, -1);
  // Editors and shells differ in the case that they give to a drive or a server.
  const spelled = volume
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase())
    .replace(SERVER, (name) => name.toLowerCase());
  return spelled + absolute.slice(volume.length).replaceAll(system.sep, '/');
}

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
  if (!posix.isAbsolute(folder) && win32.isAbsolute(path)) return toWorkspacePath(win32.resolve(folder, path), win32);
  return /^([a-z]:)?\//i.test(path) ? posix.normalize(path) : posix.join(folder, path);
}
