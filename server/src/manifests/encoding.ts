import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { diffArrays } from 'diff';
import { groupBy } from '../util/collections';

const BYTE_ORDER_MARK = '\uFEFF';

/** The character that stands for a byte that is not valid UTF-8, such as the `é` of Windows-1252. */
const REPLACEMENT = '\uFFFD';

/** A word, punctuation, or a run of non-ASCII characters. Decoding keeps ASCII, so bytes split as their text does. */
const TOKEN = /\w+|[^\w\x80-\uffff]+|[\x80-\uffff]+/g;

/** Reads bytes as kubectl does: in the encoding that a byte order mark names, and otherwise as UTF-8. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** Encodes the edited text of a file so that the bytes outside the edits stay as they were. */
export function encodeEdited(original: Buffer, edited: string): Buffer {
  const encoding = getBOMEncoding(original);
  const text = encoding ? BYTE_ORDER_MARK + edited : edited;
  if (encoding === 'utf-16le') return Buffer.from(text, 'utf16le');
  if (encoding === 'utf-16be') return Buffer.from(text, 'utf16le').swap16();
  return text.includes(REPLACEMENT) ? spliceUtf8(original, text) : Buffer.from(text);
}

/** Encodes edited UTF-8 text, copying unchanged tokens from the original, since decoding loses invalid bytes. */
function spliceUtf8(original: Buffer, edited: string): Buffer {
  const tokens = splitTokens(original.toString('latin1')).map((token) => Buffer.from(token, 'latin1'));
  const changes = diffArrays(tokens.map(String), splitTokens(edited)).map((change) => ({
    ...change,
    bytes: change.added ? [] : tokens.splice(0, change.count),
  }));
  // Text that a fix moves is removed in one place and added in another.
  const removed = groupBy(
    changes.flatMap((change) => (change.removed ? change.bytes : [])),
    String,
  );
  const encodeAdded = (token: string): Buffer => removed.get(token)?.shift() ?? Buffer.from(token);
  return Buffer.concat(
    changes
      .filter((change) => !change.removed)
      .flatMap(({ added, value, bytes }) => (added ? value.map(encodeAdded) : bytes)),
  );
}

function splitTokens(text: string): string[] {
  return text.match(TOKEN) ?? [];
}
