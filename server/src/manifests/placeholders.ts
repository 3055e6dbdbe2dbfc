/**
 * Text that is only known at run time holds a placeholder, as in `etl-‹random›`. Equal texts stand for the same
 * value, so a policy that an operator derives from a generated name still selects the pods with that name. No valid
 * Kubernetes name or label contains the brackets, and they read well in messages.
 */
export function placeholder(name: string): string {
  return `‹${name.replace(/[‹›]/g, '')}›`;
}

/** The five characters that Kubernetes and operators append to generated names. */
export const RANDOM = placeholder('random');
/** A number that differs from pod to pod. */
export const INDEX = placeholder('index');
/** Like an index, and never zero. */
export const NONZERO = placeholder('index from 1');
/** A number that differs from run to run. */
export const TIME = placeholder('time');
export const HASH = placeholder('hash');
export const ANY = placeholder('any');

const PATTERNS = new Map([
  // KubeRay 1.3 and older put the kind before the five characters.
  [RANDOM, '(?:raycluster-)?[bcdfghjklmnpqrstvwxz2456789]{5}'],
  [INDEX, '\\d+'],
  [NONZERO, '[1-9]\\d*'],
  [TIME, '\\d+'],
  [HASH, '[-0-9a-z]+'],
]);

export function isLiteral(text: string): boolean {
  return !text.includes('‹');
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
  // Many open placeholders would make the expression backtrack for long, and could match almost anything anyway.
  if (parts.length > 9) return literal.startsWith(parts[0] ?? '');
  const pattern = parts.map((part) =>
    isLiteral(part) ? part.replace(/[^\w-]/g, '\\$&') : (PATTERNS.get(part) ?? '.*'),
  );
  return new RegExp(`^${pattern.join('')}$`).test(literal);
}
