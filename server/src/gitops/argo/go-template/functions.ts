/** The commonly used functions of Go templates, of Sprig and of Argo CD. */
import { posix } from 'node:path';
import { stringify } from 'yaml';
import { isList, type Json } from '../../../manifests/nodes';
import {
  checkLength,
  isDictionary,
  isKnownValue,
  isTrue,
  lookUp,
  printValue,
  TemplateFault,
  UnknownValue,
  type Dictionary,
  type GoValue,
} from './values';

type TemplateFunction = (...values: GoValue[]) => GoValue;

const LONGEST_NAME = 253;

/** The functions that look at no more of a value than they must, and so accept one that holds a placeholder. */
const CHOOSERS: Record<string, TemplateFunction> = {
  and: (...values) => values.at(values.findIndex((value) => !isTrue(value))),
  or: (...values) => values.at(values.findIndex(isTrue)),
  not: (value) => !isTrue(value),
  empty: (value) => !isTrue(value),
  default: (fallback, value) => (isTrue(value) ? value : fallback),
  coalesce: (...values) => values.find(isTrue),
  ternary: (yes, no, test) => (isTrue(test) ? yes : no),
  index: (value, ...keys) => keys.reduce(pickItem, value),
  get: (map, key) => lookUp(asMap(map), asText(key)) ?? '',
  hasKey: (map, key) => lookUp(asMap(map), asText(key)) !== undefined,
  dig: (...values) => values.slice(0, -2).map(asText).reduce(lookUp, values.at(-1)) ?? values.at(-2),
  quote: (...values) =>
    printPresent(values)
      .map((text) => JSON.stringify(text))
      .join(' '),
  squote: (...values) =>
    printPresent(values)
      .map((text) => `'${text}'`)
      .join(' '),
  printf: (format, ...values) => printFormatted(asText(format), values),
  toString: (value: GoValue) => printValue(value),
};

const FUNCTIONS: Record<string, TemplateFunction> = {
  eq: (value, ...others) => others.some((other) => isEqual(value, other)),
  ne: (a, b) => !isEqual(a, b),
  lt: (a, b) => asInteger(a) < asInteger(b),
  le: (a, b) => asInteger(a) <= asInteger(b),
  gt: (a, b) => asInteger(a) > asInteger(b),
  ge: (a, b) => asInteger(a) >= asInteger(b),
  add: (a, b) => asInteger(a) + asInteger(b),
  sub: (a, b) => asInteger(a) - asInteger(b),
  len: (value) =>
    typeof value === 'string' ? Buffer.byteLength(value) : Object.keys(isList(value) ? value : asMap(value)).length,
  print: (...values) => values.map(asText).join(''),
  cat: (...values) => printPresent(values).join(' '),
  lower: (text) => asText(text).toLowerCase(),
  upper: (text) => asText(text).toUpperCase(),
  trim: (text) => asText(text).trim(),
  trimPrefix: (prefix, text) => trimPrefix(asText(prefix), asText(text)),
  trimSuffix: (suffix, text) => trimSuffix(asText(suffix), asText(text)),
  trunc: (count, text) =>
    asInteger(count) < 0 ? asText(text).slice(asInteger(count)) : asText(text).slice(0, asInteger(count)),
  replace: (old, fresh, text) =>
    joinParts(asText(fresh), asText(old) === '' ? refuseArgument() : asText(text).split(asText(old))),
  contains: (part, text) => asText(text).includes(asText(part)),
  hasPrefix: (prefix, text) => asText(text).startsWith(asText(prefix)),
  hasSuffix: (suffix, text) => asText(text).endsWith(asText(suffix)),
  indent: (width, text) => indentLines(asInteger(width), asText(text)),
  nindent: (width, text) => `\n${indentLines(asInteger(width), asText(text))}`,
  normalize: (text) => normalizeName(asText(text)),
  base: (path) => posix.basename(asText(path)) || (path === '' ? '.' : '/'),
  dir: (path) => posix.dirname(posix.normalize(asText(path).replace(/[^/]*$/, '_'))),
  splitList: (separator, text) => asText(text).split(asText(separator)),
  split: (separator, text) =>
    Object.fromEntries(
      asText(text)
        .split(asText(separator))
        .map((part, at) => [`_${at}`, part]),
    ),
  join: (separator, list) => joinParts(asText(separator), printPresent(asList(list))),
  list: (...values) => values.map((value) => value ?? null),
  dict: (...values) =>
    Object.fromEntries(values.flatMap((key, at) => (at % 2 === 0 ? [[asText(key), values[at + 1]]] : []))),
  first: (list) => asList(list)[0],
  last: (list) => asList(list).at(-1),
  rest: (list) => asList(list).slice(1),
  initial: (list) => asList(list).slice(0, -1),
  has: (item, list) => asList(list ?? []).some((each) => isEqual(each, item)),
  toJson: (value) => JSON.stringify(value ?? null),
  toYaml: (value) =>
    stringify(value ?? null, {
      version: '1.1',
      lineWidth: 0,
      aliasDuplicateObjects: false,
      sortMapEntries: true,
    }).trimEnd(),
};

/** The functions whose first parameters are followed by any number of others. */
const VARIADIC = /^(eq|index|printf)$/;

/** @throws TemplateFault */
export function callFunction(name: string, values: readonly GoValue[]): GoValue {
  const table = [CHOOSERS, FUNCTIONS].find((each) => Object.hasOwn(each, name));
  const call = table?.[name];
  if (!call) throw new TemplateFault(`JobNet does not evaluate "${name}"`);
  const takesMore = call.length === 0 || VARIADIC.test(name);
  if (values.length < call.length || (values.length > call.length && !takesMore)) refuseArgument();
  if (table === FUNCTIONS && !values.every(isKnownValue)) throw new UnknownValue();
  return call(...values);
}

/** Argo CD's way to make any text the name of an object. */
export function normalizeName(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^-a-z\d.]/gu, '-')
    .slice(0, LONGEST_NAME)
    .replace(/^[-.]+|[-.]+$/g, '');
}

function refuseArgument(): never {
  throw new TemplateFault('a function is given arguments that JobNet does not expect');
}

function asText(value: GoValue): string {
  if (!isKnownValue(value)) throw new UnknownValue();
  return typeof value === 'string' ? value : refuseArgument();
}

function asInteger(value: GoValue): number {
  return typeof value === 'number' && Number.isInteger(value) ? value : refuseArgument();
}

function asList(value: GoValue): readonly Json[] {
  return isList(value) ? value : refuseArgument();
}

function asMap(value: GoValue): Dictionary {
  return isDictionary(value) ? value : refuseArgument();
}

function isEqual(a: GoValue, b: GoValue): boolean {
  return [a, b].some((each) => each && typeof each === 'object') ? refuseArgument() : (a ?? null) === (b ?? null);
}

function pickItem(value: GoValue, key: GoValue): GoValue {
  if (!isList(value)) return lookUp(value, asText(key));
  const item = value[asInteger(key)];
  if (item === undefined) throw new TemplateFault('an index is past the end of its list');
  return item;
}

function printPresent(values: readonly GoValue[]): string[] {
  return values.filter((value) => value !== undefined && value !== null).map(printValue);
}

function printFormatted(format: string, values: readonly GoValue[]): string {
  const rest = values.toReversed();
  const text = format.replace(/%.?/gs, (verb) => {
    if (verb === '%%') return '%';
    const value = rest.pop();
    const fits = verb === '%v' || (verb === '%s' && typeof value === 'string');
    return fits ? printValue(value) : refuseArgument();
  });
  return rest.length === 0 ? text : refuseArgument();
}

function trimPrefix(prefix: string, text: string): string {
  return text.startsWith(prefix) ? text.slice(prefix.length) : text;
}

function trimSuffix(suffix: string, text: string): string {
  return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
}

function joinParts(separator: string, parts: readonly string[]): string {
  checkLength(separator.length * parts.length);
  return parts.join(separator);
}

function indentLines(width: number, text: string): string {
  checkLength(width);
  const margin = width < 0 ? refuseArgument() : ' '.repeat(width);
  return margin + joinParts(`\n${margin}`, text.split('\n'));
}
