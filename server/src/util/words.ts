import { distance } from 'fastest-levenshtein';
import { minBy } from './collections';

export function pluralise(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

/** Joins words for a sentence: "a", "a and b", "a, b and c", "a, b, c and 2 more". */
export function formatList(words: readonly string[], conjunction: 'and' | 'or' = 'and', most = 3): string {
  const shown = words.length > most + 1 ? [...words.slice(0, most), `${words.length - most} more`] : words;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1) ?? ''}` : shown.join('');
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The stem, or else the first of `stem-2`, `stem-3` and so on that is free. */
export function pickFirstFreeName(stem: string, isTaken: (name: string) => boolean, separator = '-'): string {
  let name = stem;
  for (let count = 2; isTaken(name); count += 1) name = `${stem}${separator}${count}`;
  return name;
}

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `written` looks like a slip of the finger for `intended`: its case, two swapped letters, or a stray one. */
export function isTypoOf(written: string, intended: string): boolean {
  if (written === intended) return false;
  const [a, b] = [written.toLowerCase(), intended.toLowerCase()];
  if (a === b) return true;
  const length = Math.max(a.length, b.length);
  if (length < 3 || Math.abs(a.length - b.length) > 2) return false;
  // Numbered names, such as v1 and v2 or team-1 and team-2, are siblings.
  if (a.replace(/\d+/g, '') === b.replace(/\d+/g, '')) return false;
  if (isSwapOf(a, b)) return true;
  const [shared, differing] = compareWords(a, b);
  return distance(a, b) <= (differing >= 8 ? 2 : Number(differing >= 4 || (!shared && a.length !== b.length)));
}

export function findClosestTypo(written: string, candidates: Iterable<string>): string | undefined {
  const near = [...candidates].filter((candidate) => isTypoOf(written, candidate));
  return minBy(near, (candidate) => distance(written, candidate));
}

function isSwapOf(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at += 1;
  return a.slice(0, at) + a.charAt(at + 1) + a.charAt(at) + a.slice(at + 2) === b;
}

/**
 * Whether two names share a word, and the length of the words that differ. Only that length counts, so that a long
 * shared prefix does not make `team-a` a typo of `team-b`.
 */
function compareWords(a: string, b: string): [shared: boolean, length: number] {
  const [ours, theirs] = [a.split(/[-_./]/), b.split(/[-_./]/)];
  if (ours.length !== theirs.length || ours.join() === theirs.join()) return [false, Math.max(a.length, b.length)];
  const lengths = ours.map((word, at) => (word === theirs[at] ? 0 : Math.max(word.length, theirs[at]?.length ?? 0)));
  return [lengths.includes(0), lengths.reduce((sum, length) => sum + length)];
}

/** Breaks a text into lines between its words. */
export function wrapText(text: string, width: number): string[] {
  return Array.from(text.matchAll(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, 'g')), ([line]) => line);
}

/** Makes any text one word of a POSIX shell. */
export function quoteForShell(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
