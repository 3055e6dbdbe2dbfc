import { createHash } from 'node:crypto';

const HASH_LENGTH = 6;

/** Makes text fit for a name or a label value. A name that has to be cut ends in a hash, and so stays distinct. */
export function sanitisedName(text: string, maxLength = 253): string {
  const name = text
    .toLowerCase()
    .replace(/‹[^›]*›/g, '')
    .replace(/[^a-z0-9]+/g, (run) => (run === '.' ? run : '-'))
    .replace(/^[-.]|[-.]$/g, '');
  if (name.length <= maxLength) return name;
  const hash = createHash('sha256').update(text).digest('hex').slice(0, HASH_LENGTH);
  return `${name.slice(0, maxLength - HASH_LENGTH - 1).replace(/[-.]$/, '')}-${hash}`;
}
