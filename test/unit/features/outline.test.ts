import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findOutlineAt } from '../../../server/src/features/completion/outline';

const PIECES = ['a', 'b: ', '__proto__: ', 'length: ', '- ', '  ', '\n', '\r\n', '---\n', '|', '#', '&x ', '{{ .x }}'];

test('any text and any cursor give a word on that line, or nothing', () => {
  const texts = fc.array(fc.constantFrom(...PIECES, ...'{}[],:"\''), { maxLength: 40, size: 'max' });
  fc.assert(
    fc.property(texts, fc.nat(), (pieces, seed) => {
      const text = pieces.join('');
      const offset = seed % (text.length + 1);
      const { start, end } = findOutlineAt({ path: '/a.yaml', text }, offset)?.word ?? { start: offset, end: offset };
      expect([start <= offset, offset <= end, end <= text.length]).toEqual([true, true, true]);
      expect(text.slice(start, end)).not.toMatch(/\s/);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
