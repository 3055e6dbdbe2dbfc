import { createTwoFilesPatch } from 'diff';
import { printLines, shownPath } from './output';

export function printPatch(path: string, before: string, after: string): void {
  const name = shownPath(path);
  const lines = createTwoFilesPatch(name, name, before, after).trimEnd().split(/\r?\n/);
  printLines(lines.slice(lines.findIndex((line) => line.startsWith('--- '))));
}
