import { structuredPatch } from 'diff';
import { getShownLines } from '../manifests/secrets/shown-text';
import { formatPath, printLines } from './output';

/** Prints a unified diff. The true texts are compared, and each line is then printed with its secrets masked. */
export function printPatch(path: string, before: string, after: string): void {
  const name = formatPath(path);
  const [older, newer] = [listLinesToShow(path, before), listLinesToShow(path, after)];
  const hunks = structuredPatch(name, name, before, after).hunks.flatMap((hunk) => {
    let [oldAt, newAt] = [hunk.oldStart - 1, hunk.newStart - 1];
    const lines = hunk.lines.map((line) => {
      const sign = line.charAt(0);
      if (sign === '\\') return line;
      const [was, is] = [sign === '+' ? undefined : older[oldAt++], sign === '-' ? undefined : newer[newAt++]];
      // An unchanged line is masked if either version masks it.
      return sign + ([was, is].find((shown) => shown !== undefined && !line.startsWith(shown, 1)) ?? was ?? is ?? '');
    });
    return [
      `@@ -${formatRange(hunk.oldStart, hunk.oldLines)} +${formatRange(hunk.newStart, hunk.newLines)} @@`,
      ...lines,
    ];
  });
  printLines([`--- ${name}`, `+++ ${name}`, ...hunks]);
}

function listLinesToShow(path: string, text: string): string[] {
  return getShownLines({ file: { path, text }, start: 0, end: text.length }).split(/\r?\n/);
}

/** The range in a hunk's header. An empty range is named by the line before it. */
function formatRange(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}
