import path from 'node:path';

/** The form in which the analysis knows a file: absolute, with forward slashes. */
export function workspacePath(nativePath: string): string {
  return path.resolve(nativePath).replaceAll(path.sep, '/');
}

export function relativePath(from: string, to: string): string {
  return path.relative(from, to).replaceAll(path.sep, '/');
}
