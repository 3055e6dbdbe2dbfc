/**
 * Below the dash of a list item, a word may continue that item or begin the next. A key most likely continues it, and
 * the other reading admits more: as an item of its own, `protocol` opens every port, and `ports` admits everyone.
 */
import { findOutlineAt, type Outline } from './outline';
import type { Completion } from './suggestion';
import { DASH, getLineStartIn } from './writing';

/** The start of an item of a block list, up to its first value or key. */
const ITEM = /^ *(- +)(?:[^\s{[#].*?(:)(?:\s|$))?/;

/** Adds to the completions at the cursor those of the item above and of a new item, if the cursor is below a dash. */
export function addItemCompletions(
  own: readonly Completion[],
  outline: Outline,
  complete: (outline: Outline) => readonly Completion[],
): readonly Completion[] {
  const [, dash, colon] = ITEM.exec(findLineAbove(outline) ?? '') ?? [];
  if (dash === undefined) return own;
  const completeAfter = (lead: string): readonly Completion[] => {
    const shifted = findOutlineAt(outline.word.file, outline.word.start, lead);
    return shifted ? complete(shifted) : [];
  };
  // Where a list is not indented, the column of its dashes is also that of the keys around it.
  const outer = own.filter(({ text }) => !text.startsWith(DASH));
  const inner = colon ? completeAfter(' '.repeat(dash.length)).filter(({ kind }) => kind === 'key') : [];
  const continuing = [...outer, ...inner.filter(({ label }) => outer.every((other) => other.label !== label))];
  const beginning = completeAfter(dash)
    .filter(({ label }) => label !== '{}')
    .map((item) =>
      continuing.some(({ label }) => label === item.label)
        ? { ...item, label: DASH + item.label, filter: item.label, detail: 'Begins a new item of the list.' }
        : item,
    );
  return [...continuing, ...beginning];
}

/** The nearest line above that begins in the column of the word, if the word is the first of its own line. */
function findLineAbove({ word: { file, start }, document, brackets }: Outline): string | undefined {
  const indent = file.text.slice(getLineStartIn(document, start), start);
  if (brackets || indent.trim() !== '') return undefined;
  const lines = file.text.slice(document.start, start).split('\n');
  const line = lines.findLast((each) => /^ *[^\s#]/.test(each) && !each.startsWith(`${indent} `));
  return line?.startsWith(indent) ? line : undefined;
}
