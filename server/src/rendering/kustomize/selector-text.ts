/** The selector syntax of `kubectl -l`. */

export interface SelectorTerm {
  readonly key: string;
  /** The values that the term names. Undefined if it only asks whether the key is there. */
  readonly values: readonly string[] | undefined;
  readonly isNegated: boolean;
}

const BETWEEN_TERMS = /,(?![^(]*\))/;
const TERM = /^(!?)\s*([^\s!=(]+)(?:\s*(==?|!=)\s*(\S*)|\s+(in|notin)\s*\((.*)\))?$/;

export function splitTerms(selector: string): string[] {
  return selector
    .split(BETWEEN_TERMS)
    .map((term) => term.trim())
    .filter(Boolean);
}

/** Parses one term of a selector. Undefined if the text is no term. */
export function readTerm(text: string): SelectorTerm | undefined {
  const [, negated, key, comparison, one, membership, many] = TERM.exec(text) ?? [];
  if (key === undefined) return undefined;
  const values = (one ?? many)?.split(',').map((each) => each.trim());
  return { key, values, isNegated: negated === '!' || comparison === '!=' || membership === 'notin' };
}

export function listTermsAbout(key: string, selector: string): SelectorTerm[] {
  return splitTerms(selector).flatMap((text) => {
    const term = readTerm(text);
    return term?.key === key ? [term] : [];
  });
}

/** Renames a key or, if `value` is given, that value of the key. The spacing stays. */
export function renameInSelector(selector: string, key: string, value: string | undefined, name: string): string {
  const renameIn = (term: string): string => {
    if (readTerm(term.trim())?.key !== key) return term;
    if (value === undefined) return term.replace(key, () => name);
    const start = term.search(/[=(]/);
    if (start === -1) return term;
    return term.slice(0, start) + term.slice(start).replace(/[^\s=(),]+/g, (word) => (word === value ? name : word));
  };
  return selector.split(BETWEEN_TERMS).map(renameIn).join(',');
}
