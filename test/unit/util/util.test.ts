import { expect, test } from 'vitest';
import { groupBy, minBy, uniqueBy } from '../../../server/src/util/collections';
import { findClosestTypo, formatList, isTypoOf } from '../../../server/src/util/words';

test.each([
  ['haed', 'head', true],
  ['Head', 'head', true],
  ['ray.io/node_type', 'ray.io/node-type', true],
  ['workers', 'worker', true],
  ['head', 'head', false],
  ['team-a', 'team-b', false],
  ['worker-1', 'worker-2', false],
  ['api', 'app', false],
])('whether %s is a typo of %s', (written, intended, answer) => {
  expect(isTypoOf(written, intended)).toBe(answer);
});

test('the closest of several near misses wins', () => {
  expect(findClosestTypo('monitorin', ['monitorings', 'monitoring', 'web'])).toBe('monitoring');
  expect(findClosestTypo('db', ['web'])).toBeUndefined();
});

test('a long list is cut short, but never by one word', () => {
  expect(formatList(['a'])).toBe('a');
  expect(formatList([...'abcd'], 'or')).toBe('a, b, c or d');
  expect(formatList([...'abcde'])).toBe('a, b, c and 2 more');
});

test('grouping keeps order, and the first of equals wins', () => {
  const words = ['bb', 'a', 'cc', 'd'];
  const length = (word: string) => word.length;
  expect([...groupBy(words, length).values()].map(String)).toEqual(['bb,cc', 'a,d']);
  expect(uniqueBy(words, length)).toEqual(['bb', 'a']);
  expect(minBy(words, length)).toBe('a');
});
