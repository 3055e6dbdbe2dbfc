/** Text is measured by estimate, so that a graph has the same layout in the panel and in a file. */
export const FONT_SIZE = { title: 13, small: 11 } as const;

const LONGEST = 30;
const KEY_PREFIX = /\b[a-z][\w.-]{0,252}\/(?=[a-z])/gi;

/** Estimates the width of a text, and errs on the wide side of the usual interface fonts. */
export function measureText(text: string, fontSize: number): number {
  return Math.ceil(Array.from(text, measureInEms).reduce((sum, ems) => sum + ems, 0) * fontSize);
}

/** Drops the prefixes of label keys, and then the middle, since names tend to differ at their ends. */
export function shortenText(text: string): string {
  const characters = Array.from(text.length > LONGEST ? text.replace(KEY_PREFIX, '…/') : text);
  if (characters.length <= LONGEST) return characters.join('');
  return [...characters.slice(0, LONGEST / 2 - 1), '…', ...characters.slice(-LONGEST / 2)].join('');
}

function measureInEms(character: string): number {
  if (/[ijlft .,:;·/-]/.test(character)) return 0.38;
  if (/[mwMW…]/.test(character)) return 0.95;
  if (/[A-Z=+]/.test(character)) return 0.72;
  return character > '\u2e7f' ? 1 : 0.62;
}
