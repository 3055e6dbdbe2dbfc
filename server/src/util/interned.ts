const KNOWN = new Map<string, string>();
const [MOST_KNOWN, LONGEST] = [5000, 100];

/**
 * Returns one shared copy of a string that is often repeated, such as a key. The copy is V8's internalized string,
 * which compares by address and, unlike a slice, does not keep the text of a whole file alive.
 */
export function internText(text: string): string {
  const known = KNOWN.get(text);
  if (known !== undefined || KNOWN.size >= MOST_KNOWN || text.length > LONGEST) return known ?? text;
  const [own = text] = Object.keys({ [text]: true });
  KNOWN.set(own, own);
  return own;
}

const PAIRS = new Map<string, Map<string, string>>();
let pairCount = 0;

/** The interned form of `first.second`. A string that has just been concatenated is slow to compare and to look up. */
export function internPair(first: string, second: string): string {
  const known = PAIRS.get(first)?.get(second);
  if (known !== undefined) return known;
  const pair = internText(`${first}.${second}`);
  if (pairCount++ < MOST_KNOWN) PAIRS.set(first, (PAIRS.get(first) ?? new Map<string, string>()).set(second, pair));
  return pair;
}
