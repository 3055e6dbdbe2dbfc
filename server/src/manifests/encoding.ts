import { isUtf8 } from 'node:buffer';

/** How a file's text is stored, so that a fix can store it the same way. */
export interface Encoding {
  /** `latin1` stands for any single-byte code page: YAML's own syntax is ASCII, and the other bytes are kept. */
  readonly charset: 'utf8' | 'utf16le' | 'utf16be' | 'latin1';
  readonly byteOrderMark: boolean;
}

const MARK = '\uFEFF';
const MARKS = [
  ['utf8', [0xef, 0xbb, 0xbf]],
  ['utf16le', [0xff, 0xfe]],
  ['utf16be', [0xfe, 0xff]],
] as const;

export const PLAIN_UTF8: Encoding = { charset: 'utf8', byteOrderMark: false };

/** Whether bytes that were read as UTF-8 show no sign of a mark, of another encoding or of binary data. */
export function isPlainUtf8(text: string): boolean {
  return !text.startsWith(MARK) && !text.includes('\uFFFD') && !text.includes('\0');
}

/** Undefined for bytes that are not text. Otherwise `encode` gives back exactly the same bytes. */
export function decode(bytes: Uint8Array): { text: string; encoding: Encoding } | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const marked = MARKS.find(([, mark]) => mark.every((byte, at) => bytes[at] === byte))?.[0];
  const charset = marked ?? unmarkedCharset(buffer);
  if (charset === 'utf8' && !isUtf8(buffer)) return undefined;
  if (charset.startsWith('utf16') && bytes.length % 2 === 1) return undefined;
  const text = charset === 'utf16be' ? Buffer.from(buffer).swap16().toString('utf16le') : buffer.toString(charset);
  if (text.includes('\0')) return undefined;
  return { text: marked ? text.slice(MARK.length) : text, encoding: { charset, byteOrderMark: marked !== undefined } };
}

export function encode(text: string, { charset, byteOrderMark }: Encoding): Uint8Array {
  const marked = byteOrderMark ? MARK + text : text;
  if (charset === 'utf16be') return Buffer.from(marked, 'utf16le').swap16();
  // A character from outside the code page can only have come from a fix, where it is part of a comment.
  return Buffer.from(charset === 'latin1' ? marked.replace(/[\u0100-\u{10ffff}]/gu, '?') : marked, charset);
}

/** A manifest starts with an ASCII character, which in UTF-16 has a zero byte on one side. */
function unmarkedCharset(bytes: Buffer): Encoding['charset'] {
  if (bytes[0] === 0 && bytes[2] === 0) return 'utf16be';
  if (bytes[1] === 0 && bytes[3] === 0) return 'utf16le';
  return isUtf8(bytes) ? 'utf8' : 'latin1';
}
