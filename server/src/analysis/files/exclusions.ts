/** The line of the configuration that leaves a source out. */
import { posix } from 'node:path';
import { CONFIG_FILE } from '../../config/schema';
import { isUntitledPath, type SourceFile } from '../../manifests/source-file';
import { isBuildFile, type Root } from './root';

/** The sentence that tells how to mend a source, or else to leave it out. */
export function describeRemedyOrExclusion(action: string, file: SourceFile, root: Root): string {
  const pattern = findExclusionPattern(file, root);
  return pattern === undefined
    ? `${action}.`
    : `${action}, or add this to ${CONFIG_FILE}: ${printExcludeLine([pattern])}`;
}

export function printExcludeLine(patterns: readonly string[]): string {
  return `exclude: ${JSON.stringify(patterns)}`;
}

/**
 * The `.gitignore` pattern that excludes a file: for a chart or a kustomization its folder, unless that is the root.
 */
export function findExclusionPattern(file: SourceFile, root: Root): string | undefined {
  const path = root.toRelative(file.path);
  if (path === CONFIG_FILE || path === '-' || path.startsWith('../') || isUntitledPath(file.path)) return undefined;
  const folder = posix.dirname(path);
  const isWholeFolder = isBuildFile(path) && folder !== '.';
  return `/${isWholeFolder ? `${folder}/` : path}`.replace(/[[\]*?\\]/g, '\\$&');
}
