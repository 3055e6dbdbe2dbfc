import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../../server/src/manifests/limits';
import { getIdentity, getNameSpan } from '../../../server/src/manifests/resource';
import { toOffset } from '../../../server/src/manifests/source-file';
import { fileOf, read, rootOf, spanText } from './support';

const pod = (name: string) => `apiVersion: v1\nkind: Pod\nmetadata:\n  name: ${name}\n  namespace: ml\n`;
const json = (name: string, indent = '') =>
  JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: 'ml' } }, null, indent);

function summary(text: string) {
  const { resources, problems } = read(text);
  const objects = resources.map((resource) => getIdentity(resource) + (resource.incomplete ? ' incomplete' : ''));
  return [...objects, ...problems.map(({ kind }) => kind)];
}

describe('values', () => {
  test.each([
    ['yes', true],
    ['OFF', false],
    ['yEs', 'yEs'],
    ['"on"', 'on'],
    ['~', null],
    ['010', 8],
    ['08', 8],
    ['0x1F', 31],
    ['-0b11', -3],
    ['1_000', 1000],
    ['1e3', 1000],
    ['12e4567', '12e4567'],
    [`0x${'ab'.repeat(20)}`, `0x${'ab'.repeat(20)}`],
    ['2025-03-14', '2025-03-14'],
    ['1:30', '1:30'],
    ['!!str 1', '1'],
    ['!!int "1"', 1],
  ])('%s is read as kubectl reads it', (written, value) => {
    expect(rootOf(`a: ${written}`).get('a').json()).toBe(value);
  });

  test('a merge key overrides what is before it and loses to what is after', () => {
    const text = 'x: &x {a: 1, b: 1}\nz: &z {a: 3, c: 3}\nm: {a: 2, <<: [*x, *z], b: 2, "<<": 4}';
    expect(rootOf(text).get('m').json()).toEqual({ a: 1, b: 2, c: 3, '<<': 4 });
  });

  test('__proto__ is an ordinary key', () => {
    const value = rootOf('__proto__: {polluted: 1}').json()!;
    expect(Object.keys(value)).toEqual(['__proto__']);
    expect('polluted' in (value as object)).toBe(false);
  });

  test('a span points at the text, in any document', () => {
    const { root } = read(`# é😀\r\n${pod('a')}---\r\n${pod('"b"')}`).resources[1]!;
    expect(spanText(root.get('metadata', 'name').span)).toBe('"b"');
    expect(spanText(root.get('metadata', 'labels', 'a').span)).toBe('metadata');
  });
});

describe('forms of a file', () => {
  test.each([
    ['empty documents', `---\n---\n# note\n${pod('a')}--- # note\n${pod('b')}---`],
    ['CRLF', `${pod('a')}---\n${pod('b')}`.replaceAll('\n', '\r\n')],
    ['lone carriage returns', `${pod('a')}---\n${pod('b')}`.replaceAll('\n', '\r')],
    ['end markers', `${pod('a')}...\n${pod('b')}...\n`],
    ['directives', `%YAML 1.1\n---\n${pod('a')}...\n%YAML 1.2\n---\n${pod('b')}`],
    ['a byte order mark before a separator', `${pod('a')}\uFEFF---\n${pod('b')}`],
    ['a byte order mark after a separator', `${pod('a')}---\n\uFEFF${pod('b')}`],
    ['an indented document', `${pod('a').replace(/^(?=.)/gm, '   ')}---\n${pod('b')}`],
    ['JSON objects in a row', `${json('a')}${json('b', '  ')}\n`],
    ['JSON with tabs', `\t${json('a', '\t')}\n\t${json('b', '\t')}`],
    ['a List', `{"apiVersion": "v1", "kind": "List", "items": [${json('a')}, ${json('b')}]}`],
    [
      'a typed list',
      'apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a, namespace: ml}\n- metadata: {name: b, namespace: ml}',
    ],
    ['outdented brackets', `${pod('a')}spec:\n  args: [ # note\n  "]", it's,\n"y"\n]\n---\n${pod('b')}`],
    ['outdented quotes', `${pod('a')}spec:\n  a: "one\ntwo"\n  b: 'it''s\n  so'\n---\n${pod('b')}`],
    ['a comment right after a quote', `${pod('"a"#note')}---\n${pod('b')}`],
  ])('%s', (_, text) => {
    expect(summary(text)).toEqual(['Pod/ml/a', 'Pod/ml/b']);
  });

  test('the schema of a CustomResourceDefinition is passed over, unless it holds an anchor', () => {
    const crd = (schema: string) =>
      read(`apiVersion: a/v1\nkind: CustomResourceDefinition\nspec:\n  openAPIV3Schema:\n    a: ${schema}\n  b: 1\n`);
    expect(crd('1').resources[0]!.root.get('spec').json()).toEqual({ openAPIV3Schema: null, b: 1 });
    expect(crd('&x 1').resources[0]!.root.get('spec').json()).toEqual({ openAPIV3Schema: { a: 1 }, b: 1 });
  });

  test('what follows the schemas of a CustomResourceDefinition keeps its place', () => {
    const version = (name: string) =>
      `  - openAPIV3Schema:\n    x:\n      openAPIV3Schema:\n        a: 1\n    name: ${name}\n`;
    const crd = `apiVersion: a/v1\nkind: CustomResourceDefinition\nspec:\n${version('&n one')}${version('two')}`;
    const text = `${pod('a')}---\n${crd}same: *n\ntwice: 1\ntwice: 2\n`;
    const { resources, problems } = read(text);
    const { root } = resources[1]!;
    expect([root.get('spec', 1, 'name').span, root.get('same').span].map(spanText)).toEqual(['two', '*n']);
    expect(problems.map(({ at }) => at.start)).toEqual([text.lastIndexOf('twice')]);
    const broken = `${crd}a: b: c\n`;
    expect(read(broken).problems.map(({ at }) => at.start)).toEqual([broken.indexOf('b: c')]);
  });
});

test.each([
  ['a kubeconfig', 'apiVersion: v1\nkind: Config\nusers: []\nusers: ['],
  ['a kustomization', 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\na: 1\na: 2'],
  ['a skaffold file', 'apiVersion: skaffold/v4beta6\nkind: Config\nmetadata: {labels: {a: 1}}'],
  ['a Backstage entity', 'apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata: {name: A}'],
  ['a chart', 'apiVersion: v2\nname: a\ndescription: kind of [\nname: b'],
  ['a chart test', 'suite: a\ntests:\n  - containsDocument:\n      apiVersion: v1\n      kind: Pod\n  - "'],
  ['a playbook', '- k8s:\n    apiVersion: v1\n    kind: Pod\n    a: "'],
  ['other broken YAML', 'a: [\n'],
])('%s gives no object and no problem', (_, text) => {
  expect(summary(text)).toEqual([]);
});

describe('broken documents', () => {
  test.each([
    ['an open quote at the end', `${pod('a')}spec: "`],
    ['an open quote before the type', `note: "\n${pod('a')}`],
    ['an open bracket before the namespace', pod('a\n  labels: {a: [')],
    ['a half-typed key', pod('a\n  lab')],
    ['a tab', `${pod('a')}spec:\n\ta: 1`],
    ['an unknown alias', `${pod('a')}spec: *x`],
    ['an alias inside its anchor', `${pod('a')}spec: &x [*x]`],
    ['a merge of text', `${pod('a')}spec: {<<: 1}`],
    ['JSON with a comma missing', json('a', '  ').replace('"v1",', '"v1"')],
    ['a fault beside a shell variable', `${pod('a')}args: ["echo \${HOME}"]\nspec: [`],
    ['a fault beside a quoted annotation', `${pod('a')}  annotations:\n    a: "{{ $labels.job }}"\nspec: [`],
  ])('%s leaves the identity and the next document', (_, text) => {
    expect(summary(`${text}\n---\n${pod('b')}`)).toEqual(['Pod/ml/a incomplete', 'Pod/ml/b', 'syntax']);
  });

  test.each([
    ['as indentation', 'spec:\n\u00a0\u00a0hostNetwork: true\n'],
    ['after a key', 'spec:\u00a0{}\nstatus: {}\n'],
    ['after a dash', 'spec:\n  containers:\n    - name: a\n    -\u00a0name: b\n'],
  ])('a no-break space %s is named', (_, rest) => {
    expect(read(pod('a') + rest).problems).toMatchObject([{ message: expect.stringContaining('no-break space') }]);
  });

  test('a no-break space inside a value or a comment is no fault', () => {
    const text = `${pod('a')}# a:\u00a0b\ndata:\n  a: 5\u00a0GB\n  b: |\n    \u00a0c: d\n  "\u00a0e": f\n`;
    expect(summary(text)).toEqual(['Pod/ml/a']);
  });

  test('a merge conflict is named', () => {
    const [problem] = read(`${pod('a')}<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> topic\n`).problems;
    expect(problem!.message).toContain('merge conflict');
    expect(spanText(problem!.at)).toBe('<<<<<<< HEAD');
  });

  test('of a key that is written twice, the last wins and is reported', () => {
    expect(summary(pod('a\n  name: b'))).toEqual(['Pod/ml/b', 'duplicate-key']);
  });
});

describe('limits', () => {
  const levels = (count: number, line: (level: number) => string) =>
    `l0: &l0 x\n${Array.from({ length: count }, (_, at) => `l${at + 1}: &l${at + 1} ${line(at)}\n`).join('')}`;
  const bomb = (count: number) => levels(count, (at) => `[${`*l${at},`.repeat(10)}]`);

  test.each([
    ['brackets', `a: ${'['.repeat(100_000)}`, 'nests'],
    ['dashes', `a:\n${'- '.repeat(100_000)}`, 'nests'],
    ['nesting through aliases', levels(300, (at) => `[*l${at}]`), 'nests'],
    ['an alias bomb', bomb(12), 'expands'],
    ['a bomb spread over documents', `${bomb(5)}---\n${pod('a')}`.repeat(10), 'expands'],
    ['aliases of a long text', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(2000)}]`, 'expands'],
    ['tokens', `a: "${'x'.repeat(LIMITS.tokens * 5)}"`, 'tokens'],
    ['expressions', `a: ${'$A '.repeat(LIMITS.expressions + 1)}`, 'expressions'],
    ['lines', '#\n'.repeat(LIMITS.lines), 'lines'],
    ['definitions', `---\n${pod('a')}`.repeat(LIMITS.definitions), 'defines Pod "a" more than'],
    ['documents', `---\n${pod('a')}`.repeat(LIMITS.objects), 'objects'],
    ['the size of a document', '#'.repeat(LIMITS.documentBytes), 'a document is larger'],
    ['size', '#'.repeat(LIMITS.fileBytes), 'MB'],
  ])('%s skips the file', (_, body, cause) => {
    const { resources, problems } = read(pod('a') + body);
    expect(resources).toEqual([]);
    expect(problems).toMatchObject([{ kind: 'skipped', message: expect.stringContaining(cause) }]);
  });

  test('objects with a generated name are no definitions of one object', () => {
    const text = `---\n${pod('a-').replace('name:', 'generateName:')}`.repeat(LIMITS.definitions + 1);
    expect(read(text).resources).toHaveLength(LIMITS.definitions + 1);
  });

  test('deep nesting within the limit is read', () => {
    expect(summary(`${pod('a')}a: ${'['.repeat(150)}${']'.repeat(150)}`)).toEqual(['Pod/ml/a']);
  });
});

test.each([
  ['{ generateName: etl- }', 'etl-'],
  ['{ generateName: etl-, name: etl-x7k2p }', 'etl-x7k2p'],
])('an object with the metadata %s is shown at %s', (metadata, marked) => {
  const { resources } = read(`apiVersion: v1\nkind: Pod\nmetadata: ${metadata}`);
  expect(spanText(getNameSpan(resources[0]))).toBe(marked);
});

test('a position past the end of its line is at that end', () => {
  const file = fileOf('a: 1\r\nb: 2');
  expect([0, 1, 2].map((line) => toOffset(file, { line, character: 7 }))).toEqual([4, 10, 10]);
});
