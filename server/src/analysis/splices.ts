/** Turns edits into changes of the files that the user edits. */
import type { Edit } from '../manifests/edits/edit';
import { toSplices } from '../manifests/edits/splices';
import { applySplices, type SourceFile, type Splice } from '../manifests/source-file';
import { isFetchedPath } from '../rendering/remote';
import { groupBy, isDefined } from '../util/collections';
import type { Workspace } from './workspace';

/** The changes that some edits make to the user's files. Undefined unless all of them can be written there. */
export function computeSplices(workspace: Workspace, edits: readonly Edit[]): Splice[] | undefined {
  const splices = toSplices(edits)?.map((splice) =>
    splice.file.template ? splice.file.template.transfer(splice) : splice,
  );
  if (!splices?.length || !splices.every(isDefined)) return undefined;
  const isEditable = ({ file }: Splice): boolean =>
    workspace.file(file.path)?.text === file.text && !isFetchedPath(file.path);
  return splices.every(isEditable) ? splices : undefined;
}

/** The new text of each file that the splices change, by path. */
export function computeEditedTexts(splices: readonly Splice[]): Map<string, string> {
  const byPath = groupBy(splices, ({ file }) => file.path);
  return new Map([...byPath].map(([path, own]) => [path, applySplices(own[0].file.text, own)]));
}

/** The one splice that turns a file into a new text. */
export function makeSpliceTo(file: SourceFile, text: string): Splice {
  const shortest = Math.min(file.text.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shortest && file.text[head] === text[head]) head += 1;
  while (tail < shortest - head && file.text.at(-1 - tail) === text.at(-1 - tail)) tail += 1;
  return { file, start: head, end: file.text.length - tail, text: text.slice(head, text.length - tail) };
}
