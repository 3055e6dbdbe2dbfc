/** Carries the edits of a template over to its output without running Helm, for unsaved text and for proving fixes. */
import { diffArrays } from 'diff';
import { applySplices, type SourceFile, type Splice } from '../../manifests/source-file';
import type { OutputLine } from './alignment';
import { listEnclosingBlocks, parseTemplateLines, type TemplateLine } from './template-lines';
import { makeRenderedFile, type RenderedFile } from './template-map';

/** Old lines that gave way to new ones. `at` is the index of the first old line, or of the one that follows. */
interface Hunk {
  readonly at: number;
  readonly removed: TemplateLine[];
  readonly added: TemplateLine[];
}

/**
 * What Helm would make of the edited template, as far as only literal text changed. Any other edit leaves its part of
 * the output as it was, and the result still points at the right lines of the new text.
 */
export function followEdits(rendered: RenderedFile, template: SourceFile): RenderedFile {
  if (rendered.template.file === template) return rendered;
  const { source, output } = rendered.template.lines;
  const written = new Map(
    output.flatMap((line) => (line.match === 'certain' && line.source ? [[line.source, line]] : [])),
  );
  const edited = parseTemplateLines(template.text);
  const carried = listHunksBetween(source, edited).map((hunk) => ({ hunk, changes: carryHunk(hunk, source, written) }));
  // Applying half of a move would repeat lines, so if some output cannot be removed, nothing is changed.
  const isStuck = carried.some(({ hunk, changes }) => !changes && hunk.removed.some((line) => written.has(line)));
  const splices = isStuck
    ? []
    : carried.flatMap(({ changes = [] }) => changes.map((change) => ({ ...change, file: rendered })));
  return makeRenderedFile(template, applySplices(rendered.text, splices));
}

function listHunksBetween(before: readonly TemplateLine[], after: readonly TemplateLine[]): Hunk[] {
  const hunks = new Map<number, Hunk>();
  const comparator = (a: TemplateLine, b: TemplateLine): boolean => a.text === b.text;
  let [at, hunkStart] = [0, 0];
  for (const { added, removed, value } of diffArrays([...before], [...after], { comparator, maxEditLength: 500 }) ??
    []) {
    if (!added) at += value.length;
    if (!added && !removed) {
      hunkStart = at;
      continue;
    }
    const hunk = hunks.get(hunkStart) ?? { at: hunkStart, removed: [], added: [] };
    hunks.set(hunkStart, { ...hunk, [added ? 'added' : 'removed']: value });
  }
  return [...hunks.values()];
}

type OutputSplice = Omit<Splice, 'file'>;

function carryHunk(
  { at, removed, added }: Hunk,
  source: readonly TemplateLine[],
  written: ReadonlyMap<TemplateLine, OutputLine>,
): OutputSplice[] | undefined {
  const pending = removed.filter(({ text }) => text !== '');
  const old = pending.flatMap((line) => written.get(line) ?? []);
  if (old.length < pending.length) return undefined;
  const lines = added.map((line) => (isPlain(line) ? line.text : rewriteLine(line, old)));
  if (lines.includes(undefined)) return undefined;
  const text = lines.map((line) => `${line ?? ''}\n`).join('');
  if (old.length > 0)
    return old.map((line, index) => ({ start: line.start, end: line.end, text: index === 0 ? text : '' }));
  const offset = findInsertionPoint(at, source, written);
  return offset === undefined ? undefined : [{ start: offset, end: offset, text }];
}

function isPlain({ kind, text }: TemplateLine): boolean {
  return kind === 'literal' || text === '';
}

/** The output of an edited line that kept the actions of an old line, so that only the text around them changed. */
function rewriteLine(line: TemplateLine, old: readonly OutputLine[]): string | undefined {
  const actionsOf = ({ text, prefix, suffix }: TemplateLine): string =>
    text.slice(prefix.length, text.length - suffix.length);
  const { text, source } = old.find((each) => each.source && actionsOf(each.source) === actionsOf(line)) ?? {};
  if (text === undefined || !source || line.kind !== 'mixed') return undefined;
  return line.prefix + text.slice(source.prefix.length, text.length - source.suffix.length) + line.suffix;
}

function findInsertionPoint(
  at: number,
  source: readonly TemplateLine[],
  written: ReadonlyMap<TemplateLine, OutputLine>,
): number | undefined {
  const block = source[at - 1]?.blockAfter;
  const isTaken = !block || [...written.keys()].some((line) => listEnclosingBlocks(line.block).includes(block));
  if (!isTaken) return undefined;
  const isLandmark = (line: TemplateLine): boolean =>
    written.has(line) || line.kind === 'computed' || listEnclosingBlocks(line.block).some(({ repeats }) => repeats);
  const [previous, next] = [source.slice(0, at).findLast(isLandmark), source.slice(at).find(isLandmark)];
  return (previous && written.get(previous)?.end) ?? (next && written.get(next)?.start);
}
