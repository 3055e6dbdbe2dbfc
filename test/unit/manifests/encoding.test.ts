import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeText, encodeEdited } from '../../../server/src/manifests/encoding';

const TEXT = 'a: é😀\r\n';

test.each([
  ['UTF-8', (text: string) => Buffer.from(text)],
  ['UTF-8 with a byte order mark', (text: string) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16 from PowerShell', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['big-endian UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('reads and writes %s', (_, encode) => {
  expect(decodeText(encode(TEXT))).toBe(TEXT);
  expect(encodeEdited(encode(TEXT), `${TEXT}b: ü\r\n`)).toEqual(encode(`${TEXT}b: ü\r\n`));
});

describe('bytes that are not UTF-8', () => {
  const toBytes = (text: string) => Buffer.from(text, 'latin1');

  // The letters é and è both read as the replacement character, so only their place tells them apart.
  test.each([
    ['a value on their line changes', 'a: 1 # caf\xe9\n', 'a: 2 # caf\xe9\n'],
    ['a line is added after them', 'a: 1 # caf\xe9\nc: 3\n', 'a: 1 # caf\xe9\n  b: 2\nc: 3\n'],
    ['a line with others is removed', 'a: 1 # \xe9\nb: 2 # \xe8\n', 'b: 2 # \xe8\n'],
    ['their line moves', '# \xe9 \xe8\na: 1\nb: 2\nc: 3\n', 'a: 1\nb: 2\nc: 3\n# \xe9 \xe8\n'],
    ['UTF-8 is in the same file', '\xef\xbb\xbfa: \xc3\xa9 # \xe9\n', '\xef\xbb\xbfb: \xc3\xa9 # \xe9\n'],
  ])('are kept when %s', (_, before, after) => {
    expect(encodeEdited(toBytes(before), decodeText(toBytes(after)))).toEqual(toBytes(after));
  });

  test('are kept on both sides of an edit, whatever they are', () => {
    const anyBytes = fc.uint8Array().map((bytes) => Buffer.from(bytes).toString('latin1'));
    const property = fc.property(anyBytes, anyBytes, (above, below) => {
      const withPort = (port: number) => toBytes(`#${above}\nport: ${port}\n#${below}`);
      expect(encodeEdited(withPort(80), decodeText(withPort(8080)))).toEqual(withPort(8080));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
