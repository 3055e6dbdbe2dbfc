import type { Location, Range, TextEdit, WorkspaceEdit } from 'vscode-languageserver';
import { URI } from 'vscode-uri';
import {
  isLivePath,
  isUntitledPath,
  LIVE_PREFIX,
  toPosition,
  toVisibleSpan,
  UNTITLED_PREFIX,
  type Span,
  type Splice,
} from '../manifests/source-file';
import { groupBy } from '../util/collections';
import { toWorkspacePath } from '../util/paths';
import { CLUSTER_SCHEME } from './cluster-protocol';

const UNTITLED_SCHEME = 'untitled';

/**
 * The path of a document. Undefined for one that is neither a file nor untitled, such as an earlier version in a diff.
 */
export function toPath(uri: string): string | undefined {
  const parsed = URI.parse(uri);
  if (parsed.scheme === UNTITLED_SCHEME) return UNTITLED_PREFIX + parsed.path;
  return parsed.scheme === 'file' ? toWorkspacePath(parsed.fsPath) : undefined;
}

export function toUri(path: string): string {
  if (isUntitledPath(path))
    return URI.from({ scheme: UNTITLED_SCHEME, path: path.slice(UNTITLED_PREFIX.length) }).toString();
  if (!isLivePath(path)) return URI.file(path).toString();
  return URI.from({ scheme: CLUSTER_SCHEME, path: `/${path.slice(LIVE_PREFIX.length)}` }).toString();
}

export function toLivePath(uri: string): string {
  return LIVE_PREFIX + URI.parse(uri).path.slice(1);
}

export function toRange(span: Span): Range {
  const { file, start, end } = toVisibleSpan(span);
  return { start: toPosition(file, start), end: toPosition(file, end) };
}

export function toLocation(span: Span): Location {
  return { uri: toUri(toVisibleSpan(span).file.path), range: toRange(span) };
}

/** @param newPaths The files to create first. */
export function toWorkspaceEdit(splices: readonly Splice[], newPaths: readonly string[] = []): WorkspaceEdit {
  const toEdit = (splice: Splice): TextEdit => ({ range: toRange(splice), newText: splice.text });
  const byUri = [...groupBy(splices, ({ file }) => toUri(file.path))].map(
    ([uri, own]) => [uri, own.map(toEdit)] as const,
  );
  if (newPaths.length === 0) return { changes: Object.fromEntries(byUri) };
  const creations = newPaths.map((path) => ({ kind: 'create', uri: toUri(path) }) as const);
  return {
    documentChanges: [...creations, ...byUri.map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits }))],
  };
}
