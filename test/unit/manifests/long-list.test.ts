import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { ValueBudget } from '../../../server/src/manifests/limits';
import { cutList } from '../../../server/src/manifests/long-list';
import { parseFully, parseSpan, type Document } from '../../../server/src/manifests/parse';
import { deployment, policy } from '../../support/manifests';
import { analyse } from '../../support/workspace';
import { read } from './support';

const padded = (at: number, length: number) =>
  deployment(`app-${at}`, { args: ['x'.repeat(length), '- a\nitems:\n', '"items": [{\\'] });
const list = (...items: object[]) => ({ apiVersion: 'v1', items, kind: 'List' });
const ITEMS = [0, 1, 2].map((at) => padded(at, 80_000));
const DUMP = stringify(list(...ITEMS), { indentSeq: false });

function bothWays(text: string) {
  const span = { file: { path: '/a.yaml', text }, start: 0, end: text.length };
  const plain = (document: Document) =>
    JSON.parse(JSON.stringify(document, (key, value) => (key === 'file' ? undefined : value)));
  return [plain(parseSpan(span)), plain(parseFully(span, text, new ValueBudget()))];
}

test.each([
  ['as kubectl prints it', DUMP],
  ['indented, with the items last', stringify({ apiVersion: 'v1', kind: 'List', items: ITEMS })],
  [
    'with comments and CRLF',
    DUMP.replaceAll('\n- ', '\n# Next.\n- ').replace('# Next.\n', '').replaceAll('\n', '\r\n'),
  ],
  ['in JSON', JSON.stringify(list(...ITEMS), null, 4)],
  ['with a repeated key', DUMP.replace('  kind: Deployment\n', '$&$&')],
  ['with an alias of another item', DUMP.replace('kind: Deployment', 'kind: &a b').replace('Deployment', '*a')],
  ['with a broken item', DUMP.replace('name: app-1', 'name: [')],
])('a long list %s is cut, and reads as it does in one piece', (_, text) => {
  expect(cutList(text)?.items).toHaveLength(3);
  const [cut, whole] = bothWays(text);
  expect(cut).toEqual(whole);
});

test('a missing comma between JSON items is still an error', () => {
  const text = JSON.stringify(list(...ITEMS)).replace('},{"apiVersion"', '} {"apiVersion"');
  expect(bothWays(text)[0].error).toBeDefined();
});

test('the limits of a document apply to each item', () => {
  const items = Array.from({ length: 60 }, (_, at) => padded(at, 150_000));
  expect(read(JSON.stringify(list(...items))).resources).toHaveLength(60);
});

test('an item of a long list can be fixed', () => {
  const text = stringify(list(...ITEMS, deployment('checkout'), policy('p', { app: 'chekcout' })));
  expect(analyse({ 'all.yaml': text }).fix('selector-matches-nothing').text()).toBe(
    text.replace('chekcout', 'checkout'),
  );
});
