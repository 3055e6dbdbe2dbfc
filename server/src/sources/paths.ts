import { homedir } from 'node:os';
import path, { type PlatformPath } from 'node:path';
import { isLivePath, isUntitledPath } from '../manifests/source-file';

const SERVER = /^\\\\[^\\]+/;

/**
 * The form in which the analysis knows a file: absolute, with forward slashes. On Windows its first segment is the
 * drive, as `C:`, or the share, as `\\server\share`, whose two slashes would not survive a join.
 */
export function toWorkspacePath(nativePath: string, system: PlatformPath = path): string {
  const absolute = system.resolve(nativePath);
  const volume = system.parse(absolute).root.slice(0, -1);
  // Editors and shells differ in the case that they give to a drive or a server.
  const spelled = volume
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase())
    .replace(SERVER, (name) => name.toLowerCase());
  return spelled + absolute.slice(volume.length).replaceAll(system.sep, '/');
}

/** The working directory or, if that has been deleted, the home folder. */
export function getWorkingFolder(): string {
  try {
    return toWorkspacePath('.');
  } catch {
    return toWorkspacePath(homedir());
  }
}

export function toRelativePath(from: string, to: string): string {
  return isLivePath(to) || isUntitledPath(to) ? to : path.relative(from, to).replaceAll(path.sep, '/');
}

/** The page about a rule. It is shipped beside `dist/`, where this code runs, so that it opens without a network. */
export function getRulePagePath(rule: string): string {
  return path.join(__dirname, '../docs/rules', `${rule}.md`);
}
