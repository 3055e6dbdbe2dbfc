import { homedir } from 'node:os';
import path from 'node:path';
import { isLivePath, isUntitledPath } from '../manifests/source-file';
import { toWorkspacePath } from '../util/paths';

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
