import { sha256 } from '../util/digest';

const HASH_LENGTH = 6;

/** Makes text fit for a name or a label value. A name that has to be cut ends in a hash, and so stays distinct. */
export function sanitiseName(text: string, maxLength = 253): string {
  const name = text
    .toLowerCase()
    .replace(/‹[^›]*›/g, '')
    .replace(/[^a-z0-9]+/g, (run) => (run === '.' ? run : '-'))
    .replace(/^[-.]|[-.]$/g, '');
  if (name.length <= maxLength) return name;
  return `${name.slice(0, maxLength - HASH_LENGTH - 1).replace(/[-.]$/, '')}-${hashText(text)}`;
}

/**
 * One part of a name, without the dots that join parts. Where that loses something, as with `etl-‹random›` beside
 * `etl`, a hash keeps it distinct.
 * @param separator Becomes a dash, and is not worth a hash.
 */
export function makeFaithfulName(text: string, separator = '-'): string {
  const dashed = text.replaceAll(separator, '-');
  const name = sanitiseName(dashed.replaceAll('.', '-'));
  return name === dashed ? name : sanitiseName(`${name}-${hashText(text)}`);
}

function hashText(text: string): string {
  return sha256(text).slice(0, HASH_LENGTH);
}
