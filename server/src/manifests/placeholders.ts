import escapeRegExp from 'escape-string-regexp';

/**
 * Text that is only known at run time holds a placeholder, as in `etl-‹random›`. Equal texts stand for the same
 * value, so a policy that an operator derives from a generated name still selects the pods with that name. No valid
 * Kubernetes name or label contains the brackets, and they read well in messages.
 */
export function makePlaceholder(name: string): string {
  return `‹${name.replace(/[‹›]/g, '')}›`;
}

/** The five characters that Kubernetes and operators append to generated names. */
export const RANDOM = makePlaceholder('random');
/** A number that differs from pod to pod. */
export const INDEX = makePlaceholder('index');
/** A number that differs from pod to pod, and is never zero. */
export const NONZERO = makePlaceholder('index from 1');
/** A number that differs from run to run. */
export const TIME = makePlaceholder('time');
export const HASH = makePlaceholder('hash');
export const ANY = makePlaceholder('any');

const SUFFIX = '[bcdfghjklmnpqrstvwxz2456789]{5}';
/** What KubeRay 1.3 and older put before the random suffix. */
const INFIX = 'raycluster-';
const ENDS_IN_SUFFIX = new RegExp(`${SUFFIX}$`);

const PATTERNS = new Map([
  [RANDOM, `(?:${INFIX})?${SUFFIX}`],
  [INDEX, '\\d+'],
  [NONZERO, '[1-9]\\d*'],
  [TIME, '\\d+'],
  [HASH, '[-0-9a-z]+'],
]);

export function isLiteral(text: string): boolean {
  return !text.includes('‹');
}

/** Whether a text is a single placeholder, so that nothing is known of it. */
export function isPlaceholder(text: string): boolean {
  return /^‹[^›]*›$/.test(text);
}

/** Whether a text is literal, or a literal stem with a random suffix. Both can be keys of an index. */
export function isSpelt(text: string): boolean {
  return isLiteral(text.endsWith(RANDOM) ? text.slice(0, -RANDOM.length) : text);
}

/** A text and the generated names that it could be. Texts that pass `isSpelt` can only be equal if they share one. */
export function listSpellings(text: string): string[] {
  if (!ENDS_IN_SUFFIX.test(text)) return [text];
  const stem = text.replace(ENDS_IN_SUFFIX, '');
  return [text, stem + RANDOM, ...(stem.endsWith(INFIX) ? [stem.slice(0, -INFIX.length) + RANDOM] : [])];
}

/** Whether some values of the placeholders make two texts the same. */
export function couldEqual(a: string, b: string): boolean {
  if (a === b) return true;
  if (isLiteral(a)) return !isLiteral(b) && fits(a, b);
  if (isLiteral(b)) return fits(b, a);
  const [ours, theirs] = [a.slice(0, a.indexOf('‹')), b.slice(0, b.indexOf('‹'))];
  // Names generated from different stems, such as `etl-‹random›` and `etl-big-‹random›`, never coincide.
  if (a === ours + RANDOM && b === theirs + RANDOM) return false;
  return ours.startsWith(theirs) || theirs.startsWith(ours);
}

function fits(literal: string, text: string): boolean {
  const parts = text.split(/(‹[^›]*›)/);
  if (!literal.startsWith(parts[0] ?? '')) return false;
  // Many open placeholders would make the expression backtrack for long, and could match almost anything anyway.
  if (parts.length > 9) return true;
  const pattern = parts.map((part) => (isLiteral(part) ? escapeRegExp(part) : (PATTERNS.get(part) ?? '.*')));
  return new RegExp(`^${pattern.join('')}$`).test(literal);
}
