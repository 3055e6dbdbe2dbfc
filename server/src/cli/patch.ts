import { structuredPatch } from 'diff';
import { shownLines } from '../manifests/secrets/shown-text';
import { printLines, shownPath } from './output';

/** The true texts are compared, and each line is then printed as it may be shown. */
export function printPatch(path: string, before: string, after: string): void {
  const name = shownPath(path);
  const [older, newer] = [linesToShow(path, before), linesToShow(path, after)];
  const hunks = structuredPatch(name, name, before, after).hunks.flatMap((hunk) => {
    let [oldAt, newAt] = [hunk.oldStart - 1, hunk.newStart - 1];
    const lines = hunk.lines.map((line) => {
      const sign = line.charAt(0);
      if (sign === '\\') return line;
      const [was, is] = [sign === '+' ? undefined : older[oldAt++], sign === '-' ? undefined : newer[newAt++]];
      // An unchanged line is hidden if either version hides it.
      return sign + ([was, is].find((shown) => shown !== undefined && !line.startsWith(shown, 1)) ?? was ?? is ?? '');
    });
    return [`@@ -${rangeOf(hunk.oldStart, hunk.oldLines)} +${rangeOf(hunk.newStart, hunk.newLines)} @@`, ...lines];
  });
  printLines([`--- ${name}`, `+++ ${name}`, ...hunks]);
}

function linesToShow(path: string, text: string): string[] {
  return shownLines({ file: { path, text }, start: 0, end: text.length }).split(/\r?\n/);
}

/** An empty range is named by the line before it. */
function rangeOf(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}
