import { describe, expect, test } from 'vitest';
import {
  addDocument,
  appendItem,
  Commented,
  insertItem,
  removeField,
  renameKey,
  setField,
  setPart,
  type Edit,
} from '../../../server/src/manifests/edits/edit';
import { printBlock } from '../../../server/src/manifests/edits/print';
import { Field } from '../../../server/src/manifests/field';
import { deriveNode, type MapNode } from '../../../server/src/manifests/nodes';
import { parseBlock } from '../../../server/src/manifests/parse';
import { applied, read, rootOf, rootsOf } from './support';

type Case = [name: string, before: string, edits: (root: Field) => Edit | Edit[], after: string | undefined];

function check(cases: Case[]) {
  test.each(cases)('%s', (_, before, edits, after) => {
    expect(applied(before, [edits(rootOf(before))].flat())).toBe(after);
  });
}

describe('set', () => {
  check([
    ['keeps quotes and the comment', `a: 'x' # why\n`, (r) => setField(r.get('a'), 'y'), `a: 'y' # why\n`],
    ['quotes what kubectl would not read as text', 'a: yes\n', (r) => setField(r.get('a'), 'yes'), 'a: "yes"\n'],
    [
      'puts items before a list without touching it',
      'a:\n  - x # why\n  - |\n    y\n',
      (r) => setField(r.get('a'), ['one\ntwo\n', 'w', 'x', 'y\n']),
      'a:\n  - |\n    one\n    two\n  - w\n  - x # why\n  - |\n    y\n',
    ],
    ['does so in brackets', `a: ['x', z]`, (r) => setField(r.get('a'), ['w', 'x', 'z']), `a: ['w', 'x', z]`],
    [
      "puts a template's metadata above its spec",
      't:\n  spec:\n    a: 1\n',
      (r) => [setField(r.get('t', 'metadata', 'b'), 2), setField(r.get('t', 'spec', 'c'), 3)],
      't:\n  metadata:\n    b: 2\n  spec:\n    a: 1\n    c: 3\n',
    ],
    ['unquotes a number', 'a: "80"', (r) => setField(r.get('a'), 80), 'a: 80'],
    ['drops a tag that would undo the change', 'a: !!str 80\n', (r) => setField(r.get('a'), 80), 'a: 80\n'],
    ['fills a blank value', 'a: # why\nb: 1\n', (r) => setField(r.get('a'), 'x'), 'a: x # why\nb: 1\n'],
    ['fills a key without a colon', '{a, b: 1}', (r) => setField(r.get('a'), 2), '{a: 2, b: 1}'],
    ['fills a bare dash', 'a:\n-\n- 1\n', (r) => setField(r.get('a', 0), { b: 1, c: 2 }), 'a:\n- b: 1\n  c: 2\n- 1\n'],
    ['counts past non-ASCII text', 'a: {"😀é": 1, b: 2}', (r) => setField(r.get('a', 'b'), 3), 'a: {"😀é": 1, b: 3}'],
    [
      'replaces a block scalar',
      'a: | # why\n  # text\nb: 1\n',
      (r) => setField(r.get('a'), 'x'),
      '# why\na: x\nb: 1\n',
    ],
    ['adds after a block scalar', 'a: |+\n  x\n\n', (r) => setField(r.get('b'), 1), 'a: |+\n  x\n\nb: 1\n'],
    ['grows an empty map in block style', 'a: {} # why\n', (r) => setField(r.get('a', 'b'), 1), 'a: # why\n  b: 1\n'],
    [
      'follows the indentation and line ends of the file',
      'a:\r\n    b: 1',
      (r) => setField(r.get('a', 'c', 'd'), 2),
      'a:\r\n    b: 1\r\n    c:\r\n        d: 2',
    ],
    [
      'creates a shared parent once',
      'a: 1\n',
      (r) => [setField(r.get('m', 'x'), 1), setField(r.get('m', 'y'), 2), appendItem(r.get('m', 'z'), 3)],
      'a: 1\nm:\n  x: 1\n  "y": 2\n  z:\n    - 3\n',
    ],
    [
      'changes only the parts of a collection that differ',
      'a:\n  b: "1" # one\n  c: 2 # two\n',
      (r) => setField(r.get('a'), { b: '1', d: 4 }),
      'a:\n  b: "1" # one\n  # two\n  d: 4\n',
    ],
    [
      'keeps the comments of a collection that goes',
      'a: # key\n  # above\n  - 1 # beside\n  - "#no"\nb: 1\n',
      (r) => setField(r.get('a'), { c: 1 }),
      '# key\n# above\n# beside\na:\n  c: 1\nb: 1\n',
    ],
    ['escapes line separators', 'a: 1', (r) => setField(r.get('a'), 'x\u2028y: z'), 'a: "x\\u2028y: z"'],
    ['takes __proto__ as a key', 'a: 1', (r) => setField(r.get('__proto__', 'b'), 1), 'a: 1\n__proto__:\n  b: 1'],
    ['refuses a field below a scalar', 'a: 1', (r) => setField(r.get('a', 'b'), 1), undefined],
    ['refuses an index past the end', 'a: [1]', (r) => setField(r.get('a', 3), 1), undefined],
    ['refuses to write a placeholder', 'a: 1', (r) => setField(r.get('a'), 'job-‹random›'), undefined],
    ['edits beside a placeholder', 'a: {{ x }}\nb: 1', (r) => setField(r.get('b'), 2), 'a: {{ x }}\nb: 2'],
    ['writes a shell variable', 'args: [a]', (r) => setField(r.get('args', 0), 'cd ${HOME}'), 'args: ["cd ${HOME}"]'],
    ['writes a variable outside a script', 'a: 1', (r) => setField(r.get('a'), '$HOME/x'), 'a: $HOME/x'],
  ]);
});

describe('append', () => {
  check([
    ['follows unindented lists', 'a:\n- 1\n', (r) => appendItem(r.get('a'), { b: [2] }), 'a:\n- 1\n- b:\n  - 2\n'],
    ['follows quotes in a flow list', `a: ['x']`, (r) => appendItem(r.get('a'), 'z'), `a: ['x', 'z']`],
    [
      'leaves a comment beside its flow item',
      'a: [\n  1 # one\n]',
      (r) => appendItem(r.get('a'), 2),
      'a: [\n  1, # one\n  2\n]',
    ],
    [
      'goes below the commented-out lines of the last item',
      'a:\n  - b: 1\n    # c: 2\n# next\nd: 1\n',
      (r) => appendItem(r.get('a'), new Commented('why', { e: 1 })),
      'a:\n  - b: 1\n    # c: 2\n  # why\n  - e: 1\n# next\nd: 1\n',
    ],
    [
      'writes the inner of two insertions first',
      'a:\n  - 1',
      (r) => [setField(r.get('b'), 1), appendItem(r.get('a'), 2)],
      'a:\n  - 1\n  - 2\nb: 1',
    ],
    [
      'keeps JSON pretty',
      '{\n\t"a": [\n\t\t1\n\t]\n}\n',
      (r) => appendItem(r.get('a'), new Commented('dropped', { b: 2 })),
      '{\n\t"a": [\n\t\t1,\n\t\t{\n\t\t\t"b": 2\n\t\t}\n\t]\n}\n',
    ],
    ['keeps JSON on one line', '{"a":[]}', (r) => appendItem(r.get('a'), { b: 'c' }), '{"a":[{"b":"c"}]}'],
    [
      'keeps a one-line part of JSON so',
      '{\n  "a": [1]\n}',
      (r) => appendItem(r.get('a'), [2]),
      '{\n  "a": [1, [2]]\n}',
    ],
    ['refuses a map', 'a: {b: 1}', (r) => appendItem(r.get('a'), 1), undefined],
  ]);
});

describe('remove and rename', () => {
  check([
    ['moves the next entry up to a dash', '- a: 1\n  b: 2\n', (r) => removeField(r.get(0, 'a')), '- b: 2\n'],
    ['leaves an empty collection', 'a:\n  - 1\nb: 1', (r) => removeField(r.get('a', 0)), 'a: []\nb: 1'],
    ['finds the dash', '- 1\n- # a-b\n  2\n- 3', (r) => removeField(r.get(1)), '- 1\n# a-b\n- 3'],
    ['counts items as written', '[1, 2, 3, 4]', (r) => [0, 2, 3].map((at) => removeField(r.get(at))), '[2]'],
    [
      'moves every entry of a map',
      's:\n  a: x\n',
      (r) => [removeField(r.get('s', 'a')), setField(r.get('s', 'm', 'a'), 'x')],
      's:\n  m:\n    a: x\n',
    ],
    ['renames in the same quotes', '{"a": 1}', (r) => renameKey(r.get('a'), 'b'), '{"b": 1}'],
    ['quotes a key', 'on: x', (r) => renameKey(r.get('true'), 'on'), '"on": x'],
    ['renames and sets at once', 'a: 1', (r) => [renameKey(r.get('a'), 'b'), setField(r.get('a'), 2)], 'b: 2'],
    ['refuses a key that is taken', 'a: 1\nb: 2', (r) => renameKey(r.get('a'), 'b'), undefined],
    ['refuses to uncover a duplicate', 'a: 1\nb: 1\na: 2', (r) => removeField(r.get('a')), undefined],
    ['refuses what is not there', 'a: 1', (r) => removeField(r.get('b')), undefined],
  ]);
});

describe('anchors', () => {
  const shared = 'a: &x\n  k: 1\nb: *x\n';
  const merged = 'a: &x {k: 1}\nb:\n  <<: *x\n  l: 2\n';
  check([
    ['never changes an anchor that is in use', shared, (r) => setField(r.get('a', 'k'), 2), undefined],
    ['never removes one', 'p:\n  a: &x 1\nb: *x', (r) => removeField(r.get('p')), undefined],
    ['changes one that is not in use', 'a: &x 1', (r) => setField(r.get('a'), 2), 'a: &x 2'],
    [
      'copies the value of an alias',
      shared,
      (r) => setField(r.get('b', 'l'), 2),
      'a: &x\n  k: 1\nb:\n  k: 1\n  l: 2\n',
    ],
    ['removes an alias', shared, (r) => removeField(r.get('b')), 'a: &x\n  k: 1\n'],
    ['overrides a merged key', merged, (r) => setField(r.get('b', 'k'), 3), `${merged}  k: 3\n`],
    ['keeps the merge key', merged, (r) => removeField(r.get('b', 'l')), 'a: &x {k: 1}\nb:\n  <<: *x\n'],
    ['cannot remove a merged key', merged, (r) => removeField(r.get('b', 'k')), undefined],
    ['cannot uncover a merged key', `${merged}  k: 3\n`, (r) => removeField(r.get('b', 'k')), undefined],
    [
      'overrides in a flow map',
      'a: &x {k: 1}\nb: {<<: *x}',
      (r) => setField(r.get('b', 'k'), 2),
      'a: &x {k: 1}\nb: {k: 2}',
    ],
  ]);
});

describe('documents', () => {
  check([
    [
      'adds one before the next',
      'a: 1 # why\n---\nb: 1\n',
      (r) => [addDocument(r, new Commented('new', { c: 1 })), setField(r.get('d'), 1)],
      'a: 1 # why\nd: 1\n---\n# new\nc: 1\n---\nb: 1\n',
    ],
    [
      'adds an item beside an item',
      'items:\n- a: 1\n',
      (r) => addDocument(r.get('items', 0), { b: 1 }),
      'items:\n- a: 1\n- b: 1\n',
    ],
    [
      'keeps a JSON file one value',
      '{"a": 1}\n',
      (r) => addDocument(r, { b: 1 }),
      '{"apiVersion": "v1", "kind": "List", "items": [{"a": 1}, {"b":1}]}\n',
    ],
    ['refuses a broken one', 'a: 1\nb: [', (r) => setField(r.get('a'), 2), undefined],
  ]);

  test('edits several at once', () => {
    const text = 'a: 1\n---\na: 1\n...\n\uFEFFa: 1\n';
    const edits = rootsOf(text).map((root) => setField(root.get('b'), 2));
    expect(applied(text, edits)).toBe('a: 1\nb: 2\n---\na: 1\nb: 2\n...\n\uFEFFa: 1\nb: 2\n');
  });

  test('edits an item of a List', () => {
    const text = 'apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod}\n';
    const edit = setField(read(text).resources[0]!.root.get('metadata', 'name'), 'a');
    expect(applied(text, [edit])).toContain('- {apiVersion: v1, kind: Pod, metadata: {name: a}}');
  });
});

describe('a tree that was put together from several files', () => {
  const [base, patch] = ['a: 1\n', 'other:\n  b: {c: 1}\n'];
  const map = rootOf(base).node as MapNode;
  const entry = rootOf(patch).get('other', 'b').entry!;
  const derived = { ...entry, key: 'd', value: deriveNode('x', entry) };
  const root = Field.root({ ...map, entries: [...map.entries, entry, derived] });

  test('is edited in the file that spells the value', () => {
    expect(applied(patch, [setField(root.get('b', 'c'), 2)])).toBe('other:\n  b: {c: 2}\n');
    expect(applied(patch, [removeField(root.get('b'))])).toBe('other: {}\n');
    expect(applied(base, [setField(root.get('e'), 2)])).toBe('a: 1\ne: 2\n');
  });

  test('is not edited where a value is computed', () => {
    expect(applied(patch, [setField(root.get('d'), 'y')])).toBeUndefined();
    expect(applied(patch, [removeField(root.get('d'))])).toBeUndefined();
  });
});

test('YAML inside a literal block is edited in place', () => {
  const text = 'patches:\n- patch: |-\n    a:\n      b: 1\n  target: x\n';
  const root = Field.root(parseBlock(rootOf(text).get('patches', 0, 'patch').node!)[0]!.root!);
  expect(applied(text, [setField(root.get('a', 'b'), 2), setField(root.get('c'), 3)])).toBe(
    'patches:\n- patch: |-\n    a:\n      b: 2\n    c: 3\n  target: x\n',
  );
  expect(applied(text, [addDocument(root, { d: 1 })])).toBeUndefined();
});

test('text in a comment cannot start a field', () => {
  expect(printBlock([new Commented('a\nb: 1\u2028c: 2', 1)])).toBe('# a\n# b: 1 c: 2\n- 1');
});

describe('insert', () => {
  const second = (root: Field) => insertItem(root.get('a'), 1, 'new');
  check([
    [
      'goes above the comment on the next item',
      'a:\n  - x # x\n  # y\n  - y\n',
      second,
      'a:\n  - x # x\n  - new\n  # y\n  - y\n',
    ],
    ['goes between brackets', 'a: [x, y]', second, 'a: [x, new, y]'],
    ['appends past the end', 'a:\n- x\n', second, 'a:\n- x\n- new\n'],
    [
      'takes the place of a removed item',
      'a:\n- x\n- y\n- z\n',
      (root) => [second(root), removeField(root.get('a', 1))],
      'a:\n- x\n- new\n- z\n',
    ],
  ]);
});

describe('setPart', () => {
  const part = (root: Field, start: number, text: string) => setPart(root.get('a'), { start, end: start + 1, text });
  check([
    [
      'joins changes to one text',
      'a: k == v',
      (root) => [part(root, 0, 'key'), part(root, 5, 'value')],
      'a: key == value',
    ],
  ]);
});
