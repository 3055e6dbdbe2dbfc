import type { Scalar } from './nodes';

const NULL = /^(|~|null|Null|NULL)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(?:(0x[\da-f]+|0o[0-7]+|0b[01]+)|0([0-7]+))$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const LONGEST_KEYWORD = 'false'.length;

/**
 * The value that kubectl gives to unquoted text. That is neither YAML 1.1 nor 1.2: it has the booleans and octal
 * numbers of 1.1, but not its dates or base-60 numbers.
 */
export function resolvePlain(text: string): Scalar {
  if (text.length <= LONGEST_KEYWORD) {
    if (NULL.test(text)) return null;
    if (TRUE.test(text)) return true;
    if (FALSE.test(text)) return false;
  }
  return /^[-+.\d]/.test(text) ? (resolveNumber(text.replaceAll('_', '')) ?? text) : text;
}

function resolveNumber(digits: string): number | undefined {
  const integer = INTEGER.exec(digits);
  if (integer) {
    const [, sign, prefixed, octal = ''] = integer;
    const size = Number(prefixed ?? `0o${octal}`);
    // Past 64 bits it is no integer, so a long hexadecimal id stays text.
    if (size <= 2 ** 64) return sign === '-' ? -size : size;
  }
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}
