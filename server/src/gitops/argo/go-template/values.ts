/** The values of a Go template. */
import { isList, type Json } from '../../../manifests/nodes';
import { isLiteral } from '../../../manifests/placeholders';

/** A value in a Go template. Undefined is the value of a missing key. */
export type GoValue = Json | undefined;
export type Dictionary = Readonly<Record<string, GoValue>>;

/** A template gives no text, because it is wrong or because JobNet cannot be sure what Go would give. */
export class TemplateFault extends Error {}

/** The result depends on a placeholder. */
export class UnknownValue extends TemplateFault {
  constructor() {
    super('it depends on a value that has yet to be filled in');
  }
}

const LONGEST_TEXT = 1_000_000;

export function isDictionary(value: GoValue): value is Dictionary {
  return typeof value === 'object' && value !== null && !isList(value);
}

/** The value of a key in a map. A missing key is unknown if the map has a placeholder among its keys. */
export function lookUp(map: GoValue, key: string): GoValue {
  if (map === undefined) return undefined;
  if (!isDictionary(map))
    throw isKnownValue(map) ? new TemplateFault(`"${key}" is asked of what is no map`) : new UnknownValue();
  if (Object.hasOwn(map, key)) return map[key];
  if (!Object.keys(map).every(isLiteral)) throw new UnknownValue();
  return undefined;
}

export function isKnownValue(value: GoValue): boolean {
  return isLiteral(JSON.stringify(value ?? null));
}

export function isTrue(value: GoValue): boolean {
  if (typeof value === 'string' && !isLiteral(value)) throw new UnknownValue();
  if (typeof value !== 'object' || value === null) return Boolean(value);
  const keys = Object.keys(value);
  if (keys.length > 0 && !keys.some(isLiteral)) throw new UnknownValue();
  return keys.length > 0;
}

export function printValue(value: GoValue): string {
  if (value === undefined || value === null) throw new TemplateFault('it prints a parameter that has no value');
  if (typeof value === 'object') throw new TemplateFault('it prints a whole map or list');
  // Go holds the numbers of JSON as floats, and prints very large and very small ones with an exponent.
  if (typeof value === 'number' && value !== 0 && (Math.abs(value) >= 1e6 || Math.abs(value) < 1e-4))
    throw new TemplateFault('it prints a number that should be quoted');
  return String(value);
}

export function checkLength(length: number): void {
  if (length > LONGEST_TEXT) throw new TemplateFault('it makes a text too long');
}
