import type { Scalar } from './nodes';

const KEYWORDS = new Map<string, Scalar>([
  ...['', '~', 'null', 'Null', 'NULL'].map((word) => [word, null] as const),
  ...'y Y yes Yes YES true True TRUE on On ON'.split(' ').map((word) => [word, true] as const),
  ...'n N no No NO false False FALSE off Off OFF'.split(' ').map((word) => [word, false] as const),
]);
const NUMBER_START = /^[-+.\d]/;
const INTEGER = /^([-+]?)(?:(0x[\da-f]+|0o[0-7]+|0b[01]+)|0([0-7]+))$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const LONGEST_KEYWORD = 'false'.length;

/**
 * The value that kubectl gives to unquoted text. Its rules are neither YAML 1.1 nor 1.2: kubectl has the booleans and
 * octal numbers of 1.1, but not the dates or base-60 numbers.
 */
export function resolvePlain(text: string): Scalar {
  const keyword = text.length <= LONGEST_KEYWORD ? KEYWORDS.get(text) : undefined;
  if (keyword !== undefined) return keyword;
  return NUMBER_START.test(text) ? (resolveNumber(text.replaceAll('_', '')) ?? text) : text;
}

function resolveNumber(digits: string): number | undefined {
  const integer = INTEGER.exec(digits);
  if (integer) {
    const [, sign, prefixed, octal = ''] = integer;
    const size = Number(prefixed ?? `0o${octal}`);
    // Past 64 bits kubectl reads no integer, so a long hexadecimal id stays text.
    if (size <= 2 ** 64) return sign === '-' ? -size : size;
  }
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}
