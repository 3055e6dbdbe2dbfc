import path from 'node:path';
import { isLivePath } from '../manifests/source-file';

/** The form in which the analysis knows a file: absolute, with forward slashes. */
export function workspacePath(nativePath: string): string {
  return path.resolve(nativePath).replaceAll(path.sep, '/');
}

export function relativePath(from: string, to: string): string {
  return isLivePath(to) ? to : path.relative(from, to).replaceAll(path.sep, '/');
}
