/** Works out from two versions of a text what was done to it, since a client may send whole texts and no ranges. */
import { sum } from '../util/collections';

/** The most characters in a change that counts as typing. A client may send a few quick keys as one change. */
const MOST_KEYS = 3;

/** A pair of brackets or quotes, of which editors add the second when the first is typed. */
const PAIR = /(\{\}|\[\]|\(\)|""|'')$/;

export interface TypedChange {
  /** The offset of the change in the earlier text. */
  readonly start: number;
  /** Where the change leaves the cursor in the later text. */
  readonly cursor: number;
  readonly removed: string;
  readonly inserted: string;
  readonly isWithinLine: boolean;
}

/** The change between two texts. Undefined if only blank lines differ, which editors indent and trim by themselves. */
export function findChange(before: string, after: string): TypedChange | undefined {
  const [earlier, later] = [before.split('\n'), after.split('\n')];
  const lines = countCommonEnds(earlier, later, (a, b) => a === b || (a?.trim() === '' && b?.trim() === ''));
  const [oldLines, newLines] = [sliceMiddle(earlier, lines), sliceMiddle(later, lines)];
  if (oldLines.length + newLines.length === 0) return undefined;
  const [oldText, newText] = [oldLines.join('\n'), newLines.join('\n')];
  const isWithinLine = oldLines.length === 1 && newLines.length === 1;
  const { head, tail } = countCommonEnds(oldText, newText, (a, b) => a === b);
  const inserted = newText.slice(head, newText.length - tail);
  const lengthAbove = (all: readonly string[]): number => sum(all.slice(0, lines.head).map((line) => line.length + 1));
  return {
    start: lengthAbove(earlier) + head,
    cursor: Math.min(lengthAbove(later) + head + inserted.length - Number(PAIR.test(inserted)), after.length),
    removed: oldText.slice(head, oldText.length - tail),
    inserted,
    isWithinLine,
  };
}

/** Whether keys other than Enter could have made a change. One key also replaces a selection. */
export function isKeystroke({ removed, inserted, isWithinLine }: TypedChange): boolean {
  if (!isWithinLine) return false;
  if (removed === '' || inserted === '') return (removed + inserted).trim().length <= MOST_KEYS;
  return inserted.replace(PAIR, '{').length === 1;
}

/** Whether a key or a completion could have made a change, and no paste or removal of whole lines. */
export function isWriting(change: TypedChange): boolean {
  return change.isWithinLine || (change.removed.trim() === '' && change.inserted.trim() === '') || isOpening(change);
}

/** Whether a change writes a key together with the start of the line below it, as completion does. */
function isOpening(change: TypedChange): boolean {
  return change.inserted.trim() !== '' && addsNoValue(change);
}

/** Whether a change makes room for a value and gives none, as Enter, a completed key or a deleted word does. */
export function addsNoValue({ removed, inserted }: TypedChange): boolean {
  return !removed.trim().includes('\n') && inserted.split('\n').every((line) => /(^|[:-])$/.test(line.trim()));
}

interface CommonEnds {
  readonly head: number;
  readonly tail: number;
}

/**
 * The common head and tail of two sequences. The tail is counted first, so an ambiguous change is found at its
 * earliest.
 */
function countCommonEnds(
  a: ArrayLike<string>,
  b: ArrayLike<string>,
  isSame: (a: string | undefined, b: string | undefined) => boolean,
): CommonEnds {
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (tail < shortest && isSame(a[a.length - 1 - tail], b[b.length - 1 - tail])) tail += 1;
  while (head < shortest - tail && isSame(a[head], b[head])) head += 1;
  return { head, tail };
}

function sliceMiddle(lines: readonly string[], { head, tail }: CommonEnds): string[] {
  return lines.slice(head, lines.length - tail);
}
