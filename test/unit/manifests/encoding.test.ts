import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode } from '../../../server/src/manifests/encoding';

const TEXT = 'a: é😀\r\n';

test.each([
  ['utf8', false, Buffer.from(TEXT)],
  ['utf8', true, Buffer.from(`\uFEFF${TEXT}`)],
  ['utf16le', true, Buffer.from(`\uFEFF${TEXT}`, 'utf16le')],
  ['utf16le', false, Buffer.from(TEXT, 'utf16le')],
  ['utf16be', true, Buffer.from(`\uFEFF${TEXT}`, 'utf16le').swap16()],
])('reads %s, byte order mark: %s', (charset, byteOrderMark, bytes) => {
  expect(decode(bytes)).toEqual({ text: TEXT, encoding: { charset, byteOrderMark } });
});

test('a fix to a file in a code page keeps its other bytes', () => {
  const { text, encoding } = decode(Buffer.from('# caf\xe9\na: 1', 'latin1'))!;
  expect(encode(text.replace('1', '2'), encoding)).toEqual(Buffer.from('# caf\xe9\na: 2', 'latin1'));
});

test.each([
  ['an image', [0x89, 0x50, 0x4e, 0x47, 0, 0, 0, 13]],
  ['UTF-32', [0xff, 0xfe, 0, 0, 0x61, 0, 0, 0]],
  ['UTF-16 that is cut short', [0xff, 0xfe, 0x61]],
])('refuses %s', (_, bytes) => {
  expect(decode(Uint8Array.from(bytes))).toBeUndefined();
});

test('whatever is decoded encodes to the same bytes', () => {
  const marks = fc.constantFrom<number[]>([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]);
  const property = fc.property(marks, fc.uint8Array(), (mark, rest) => {
    const bytes = Uint8Array.from([...mark, ...rest]);
    const decoded = decode(bytes);
    fc.pre(decoded !== undefined);
    expect([...encode(decoded.text, decoded.encoding)]).toEqual([...bytes]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
