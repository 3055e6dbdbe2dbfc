/** A generated change as a person reads it. */
import { structuredPatch, type StructuredPatchHunk } from 'diff';
import type { Workspace } from '../../analysis/workspace';
import { getShownLines } from '../../manifests/secrets/shown-text';
import { sha256 } from '../../util/digest';
import { capitalise } from '../../util/words';
import type { GeneratedChange, ProposedFile } from './change';
import type { DiffLine, FileDiff, Review } from './view';

const CONTEXT_LINES = 3;

export function reviewChange({ title, steps, notes, files }: GeneratedChange, workspace: Workspace): Review {
  return {
    title,
    steps: steps.map((step) => `${capitalise(step)}.`),
    notes,
    files: files.map((file) => diffFile(file, workspace)),
    fingerprint: sha256(JSON.stringify(files.map(listChangedLines))),
  };
}

function diffFile(file: ProposedFile, workspace: Workspace): FileDiff {
  const hideSecrets = (text = ''): string[] =>
    getShownLines({ file: { path: file.path, text }, start: 0, end: text.length }).split(/\r?\n/);
  const [before, after] = [hideSecrets(file.before), hideSecrets(file.after)];
  return {
    name: workspace.getRoot(file.path).toRelative(file.path),
    isNew: file.isNew,
    hunks: listHunks(file, CONTEXT_LINES).map((hunk) => listHunkLines(hunk, before, after)),
  };
}

function listChangedLines(file: ProposedFile): string[] {
  return [file.path, ...listHunks(file, 0).flatMap(({ lines }) => lines)];
}

/** The hunks of a file's diff. Line ends are ignored, since an editor makes them uniform when it opens a file. */
function listHunks({ before = '', after, isNew }: ProposedFile, context: number): StructuredPatchHunk[] {
  const uniform = (text: string): string => text.replaceAll('\r\n', '\n');
  return structuredPatch('', '', isNew ? '' : uniform(before), uniform(after), '', '', { context }).hunks;
}

/** The lines of a hunk, which compares the true texts, as taken from the masked ones. */
function listHunkLines(hunk: StructuredPatchHunk, before: readonly string[], after: readonly string[]): DiffLine[] {
  let [oldCount, number] = [hunk.oldStart - 1, hunk.newStart - 1];
  return hunk.lines.flatMap((line): DiffLine[] => {
    // A line that starts with a backslash only says that the file ends without a line end.
    if (line.startsWith('\\')) return [];
    if (!line.startsWith('+')) oldCount += 1;
    if (line.startsWith('-')) return [{ change: 'removed', text: before[oldCount - 1] ?? '' }];
    number += 1;
    return [{ change: line.startsWith('+') ? 'added' : 'kept', number, text: after[number - 1] ?? '' }];
  });
}
