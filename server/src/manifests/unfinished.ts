import { documentSpans, textOf } from './documents';
import type { SourceFile } from './source-file';

const HEADER = [/^apiVersion: +\S/m, /^kind: +\S/m, /^metadata:/m];
const NAME = /\b(name|generateName): +\S/;

/** How many places look as if someone is still typing there: part of a header, or a key with nothing under it. */
export function unfinishedPlaces(file: SourceFile): number {
  let count = 0;
  for (const text of Array.from(documentSpans(file), textOf)) {
    const header = HEADER.filter((line) => line.test(text));
    if (header.length === 0) continue;
    const lacksSpec = /^kind: NetworkPolicy\s/m.test(`${text}\n`) && !/^spec:/m.test(text);
    if (header.length < HEADER.length || !NAME.test(text) || lacksSpec) count += 1;
    count += blankKeys(text.split('\n').filter((line) => /^\s*[^\s#]/.test(line)));
  }
  return count;
}

function blankKeys(lines: readonly string[]): number {
  return lines.filter((line, at) => {
    const [next, column] = [lines[at + 1] ?? '', line.search(/[^ -]/)];
    // A list may start in the column of its key.
    return line.trimEnd().endsWith(':') && next.search(/\S/) <= column && next[column] !== '-';
  }).length;
}
