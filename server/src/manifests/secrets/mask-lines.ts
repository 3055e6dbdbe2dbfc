import { textOf } from '../documents';
import type { Span } from '../source-file';
import type { Mask } from './mask';

const LINE = /^([ \t]*(?:- +)*)(?:["']?([\w./-]+)["']?:(?=\s|$))?(.*)/gm;
const PUBLIC_KEY = /^(apiVersion|kind|name|namespace|op|path)$/;
const ONE_WORD = /^\s*["']?[\w./-]*["']?,?\s*$/;
const HOLDS_VALUES = /^(data|stringData|literals|value)$/i;
/** The entries of these stand to their right, or else the line was meant as one of them. */
const TOP_LEVEL_KEY = /^(apiVersion|kind|metadata|type|data|stringData)$/;

/**
 * For text whose structure cannot be trusted, as it is broken, a template or inside a string. Hides everything but the
 * keys that start lines, and the few values that say which object it is.
 */
export function maskLines(span: Span, mask: Mask): void {
  mask.hide(span);
  /** Lines to the right of this column go on with a value, whatever they look like. */
  let valueColumn = Infinity;
  /** The column of the key that the lines are entries of, while that holds secret values. */
  let dataColumn: number | undefined;
  for (const { 0: line, 1: margin = '', 2: key, 3: rest = '', index } of textOf(span).matchAll(LINE)) {
    const [start, column] = [span.start + index, margin.length];
    const opensBlock = /^(\s*|---\s*|\|[-+]?\s*)$/.test(line) && (index === 0 || line.trim() === '');
    if (opensBlock) mask.show({ start, end: start + line.length });
    if (key === undefined || column > valueColumn) continue;
    if (dataColumn !== undefined && (column < dataColumn || (column === dataColumn && TOP_LEVEL_KEY.test(key))))
      dataColumn = undefined;
    // A line of a value that has lost its indentation may look like a key.
    if (column === dataColumn) continue;
    const isPublic = dataColumn === undefined && PUBLIC_KEY.test(key) && ONE_WORD.test(rest);
    mask.show({ start, end: start + line.length - (isPublic ? 0 : rest.length) });
    valueColumn = dataColumn !== undefined || !/^\s*[{[]?\s*$/.test(rest) ? column : Infinity;
    if (HOLDS_VALUES.test(key)) dataColumn ??= column;
  }
}
