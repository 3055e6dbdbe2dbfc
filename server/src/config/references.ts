/** The `$(…)` references that the description of an operator may use in its text. */

/** What a reference may name, other than a field. */
export const WORDS = [
  'name',
  'namespace',
  'version',
  'role',
  'ordinal',
  'index',
  'nonzero',
  'time',
  'hash',
  'any',
] as const;
export type ReferenceWord = (typeof WORDS)[number];

/** A path. It starts at the resource, at the current item of `each`, or at the pod spec or the flags of a group. */
const ONE_PATH = String.raw`(spec|metadata|item|pod|flag)(\.[\w-]+|\[[\w./-]+\])*`;

/** One or more paths with `|` between them, of which the first that is set counts. */
export const FIELD_PATH = new RegExp(String.raw`^${ONE_PATH}(\|${ONE_PATH})*$`);

const WORD_SET: ReadonlySet<string> = new Set(WORDS);

const REFERENCE = /\$\(([^:)]*)(?::([^)]*))?\)/g;

export function isWord(name: string): name is ReferenceWord {
  return WORD_SET.has(name);
}

export function isReference(name: string): boolean {
  return isWord(name) || FIELD_PATH.test(name);
}

export function listReferencesIn(text: string): string[] {
  return splitIntoParts(text).flatMap((part) => (typeof part === 'string' ? [] : part.name));
}

/** Fills in the references of a text. Undefined if one has neither a value nor a default (`$(spec.queue:default)`). */
export function substituteReferences(text: string, valueOf: (name: string) => string | undefined): string | undefined {
  let result = '';
  for (const part of splitIntoParts(text)) {
    const value = typeof part === 'string' ? part : (valueOf(part.name) ?? part.fallback);
    if (value === undefined) return undefined;
    result += value;
  }
  return result;
}

type TextPart = string | { readonly name: string; readonly fallback: string | undefined };

/** Caches parsed texts. Descriptions hold few, and every job reads each of them. */
const PARSED = new Map<string, readonly TextPart[]>();

function splitIntoParts(text: string): readonly TextPart[] {
  const known = PARSED.get(text);
  if (known) return known;
  const parts: TextPart[] = [];
  let end = 0;
  for (const { 0: whole, 1: name = '', 2: fallback, index } of text.matchAll(REFERENCE)) {
    parts.push(text.slice(end, index), { name, fallback });
    end = index + whole.length;
  }
  parts.push(text.slice(end));
  PARSED.set(text, parts);
  return parts;
}
