import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listTerms, MOST_NESTING, parseExpression } from '../../../server/src/policy/dialects/calico/expression';
import { deployment } from '../../support/manifests';
import { analyse } from '../../support/workspace';
import { POD_WORDS, trees } from './calico-arbitraries';
import { printTree } from './calico-naive';
import { calicoPolicy } from './calico-objects';

const PIECES = [...'()!{},\'" \t\n=‹›&|', '&&', '||', '==', '!=', 'has(', 'all(', 'global()', 'in', 'not', 'a', "'b'"];

const verdictUnder = (selector: string) =>
  analyse([deployment('web'), deployment('api'), calicoPolicy('p', { selector })]).reach(
    'ml/Deployment/web',
    'ml/Deployment/api',
    80,
  );

test.each([
  '',
  ' all( ) ',
  'app=="api"',
  "app notin {'web',}",
  'app not in {}',
  "!!app startswith 'a'",
  "!app == 'web'",
  "has(x) && has(y) || app ends with 'pi'",
  "in not in {'a'} && !has( contains )",
])('%j selects the pods', (selector) => {
  expect(verdictUnder(selector)).toBe('denied');
});

test.each([
  ['app == api', 'a value has to be in quotes'],
  ["app = 'api'", 'an operator such as == is missing'],
  ["app in ('api')", 'the values have to be in braces'],
  ["app in {'a' 'b'}", 'a comma or a closing brace is missing'],
  ["app inside {'a'}", 'an operator such as == is missing'],
  ["app == 'a' and has(b)", '&& or || is missing'],
  ['(has(a)', 'a closing parenthesis is missing'],
  ['has (a)', 'an operator such as == is missing'],
  ['has(a) &&\nhas(b)', 'it has a line break'],
  ['has(a) ||', 'a label is missing'],
])('%j is refused', (selector, reason) => {
  expect(parseExpression(selector)).toMatchObject({ kind: 'fault', reason });
});

test('parentheses beyond the limit make a doubt, and no error', () => {
  const nested = (depth: number) => `${'('.repeat(depth)}app == 'api'${')'.repeat(depth)}`;
  expect(verdictUnder(nested(MOST_NESTING))).toBe('denied');
  expect(verdictUnder(nested(100_000))).toBe('unknown');
  expect(analyse([calicoPolicy('p', { selector: nested(MOST_NESTING + 1) })]).findings()).toEqual([]);
});

test('long chains need no stack', () => {
  expect(verdictUnder(`${'!'.repeat(50_000)}all()`)).toBe('denied');
  expect(verdictUnder(Array(20_000).fill('has(x)').join(' || '))).toBe('allowed');
});

test('every word of a selector knows its place', () => {
  const property = fc.property(trees(POD_WORDS, 4), (tree) => {
    const text = printTree(tree);
    const parsed = parseExpression(text);
    if (parsed.kind === 'fault') return expect.fail(`${text}: ${parsed.reason}`);
    expect([parsed.start, parsed.end]).toEqual([0, text.length]);
    const words = listTerms(parsed).flatMap((term) => (term.kind === 'comparison' ? [term.key, ...term.values] : []));
    expect(words.map(({ start, end }) => text.slice(start, end))).toEqual(words.map((word) => word.text));
    expect(words).toHaveLength(text.match(/['"][^'"]*['"]|[\w./-]*(app|role|org\/\w+|team|trust)/g)!.length);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('any text gives an expression or a fault within it, and no analysis throws', () => {
  const noise = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(''));
  const damaged = fc
    .tuple(trees(POD_WORDS).map(printTree), fc.nat(40), fc.nat(3), fc.constantFrom('', ...PIECES))
    .map(([text, at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut));
  const parses = fc.property(fc.oneof(noise, damaged, fc.string()), (text) => {
    const parsed = parseExpression(text);
    expect(parsed.kind === 'fault' ? parsed.at : parsed.end).toBeLessThanOrEqual(text.length);
  });
  fc.assert(parses, { seed: 2, numRuns: 5000 });
  const analyses = fc.property(fc.oneof(noise, damaged), (selector) => {
    const source = { selector, notSelector: selector, namespaceSelector: selector, serviceAccounts: { selector } };
    analyse([deployment('api'), calicoPolicy('p', { selector, ingress: [{ action: 'Allow', source }] })]).findings();
  });
  fc.assert(analyses, { seed: 3, numRuns: 150 });
});
