/**
 * After `- port: 80`, Enter leaves the cursor below the dash. A key there is most likely one more of that item: as an
 * item of its own, `protocol: TCP` would open every port.
 */
import { getLineStart } from '../../manifests/source-file';
import { findOutlineAt, type Outline } from './outline';
import type { Completion } from './suggestion';
import { DASH } from './writing';

/** A line that begins an item of a block list with a key and its value. */
const FIRST_KEY = /^( *)(- +)[^\s{[#].*: +[^\s#]/;

/** Reads a key that stands below the dash of the line above as if it were indented into that item. */
export function findOutlineInItemAbove({ word: { file, start } }: Outline): Outline | undefined {
  const lineStart = getLineStart(file.text, start);
  if (lineStart === 0) return undefined;
  const [, indent, dash = ''] =
    FIRST_KEY.exec(file.text.slice(getLineStart(file.text, lineStart - 1), lineStart)) ?? [];
  return indent === file.text.slice(lineStart, start) ? findOutlineAt(file, start, ' '.repeat(dash.length)) : undefined;
}

/** Puts the keys of the item above first. A new item that starts with one of them shows its dash. */
export function mergeWithItemAbove(own: readonly Completion[], above: readonly Completion[]): Completion[] {
  const keys = above.filter(({ kind }) => kind === 'key');
  const others = own.map((item) =>
    item.text.startsWith(DASH) && keys.some(({ label }) => label === item.label)
      ? { ...item, label: DASH + item.label, filter: item.label }
      : item,
  );
  return [...keys.filter(({ label }) => others.every((other) => other.label !== label)), ...others];
}
