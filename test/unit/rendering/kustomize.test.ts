import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { appendItem, setField, type Edit } from '../../../server/src/manifests/edits/edit';
import { toSplices } from '../../../server/src/manifests/edits/splices';
import { Field } from '../../../server/src/manifests/field';
import type { Node } from '../../../server/src/manifests/nodes';
import { applySplices, toPosition, type Span } from '../../../server/src/manifests/source-file';
import { buildRoot, kustomizeFixtures, splitFiles } from '../../support/kustomize';

const BASE = `#- /base/kustomization.yaml
resources: [policy.yaml]
#- /base/policy.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: api
spec:
  podSelector:
    matchLabels:
      app: api
  ingress:
    - ports:
        - port: 80
`;

function build(root: string) {
  const result = buildRoot(splitFiles(`${BASE}#- /overlay/kustomization.yaml\n${root}\n`));
  return { ...result, policy: Field.root(result.objects[0]?.root) };
}

function place(span: Span) {
  return `${span.file.path}:${toPosition(span.file, span.start).line + 1} ${span.file.text.slice(span.start, span.end)}`;
}

function textAfter(edit: Edit) {
  const splices = toSplices([edit])!;
  return applySplices(splices[0].file.text, splices);
}

describe('origins', () => {
  test('a common label is the entry of the kustomization, in the map of the base', () => {
    const labels = build('resources: [../base]\ncommonLabels:\n  env: prod').policy.get(
      'spec',
      'podSelector',
      'matchLabels',
    );
    expect(labels.entries().map(({ fullSpan }) => place(fullSpan))).toEqual([
      '/base/policy.yaml:8 app: api',
      '/overlay/kustomization.yaml:3 env: prod',
    ]);
    expect(textAfter(setField(labels.get('team'), 'ml'))).toContain('      app: api\n      team: ml\n  ingress:');
  });

  test('a computed name is shown where the name is written, and cannot be edited', () => {
    const name = build('resources: [../base]\nnamePrefix: p-').policy.get('metadata', 'name');
    expect([name.text(), place(name.span)]).toEqual(['p-api', '/base/policy.yaml:4 api']);
    expect(toSplices([setField(name, 'other')])).toBeUndefined();
  });

  test('an inline patch has its true lines, and takes the edits of the list that it supplies', () => {
    const ports = build(`resources: [../base]
patches:
  - target: { kind: NetworkPolicy }
    patch: |-
      kind: NetworkPolicy
      metadata: { name: any }
      spec:
        ingress:
          - ports:
              - port: 443`).policy.get('spec', 'ingress', 0, 'ports');
    expect(place(ports.get(0, 'port').span)).toBe('/overlay/kustomization.yaml:10 443');
    expect(textAfter(appendItem(ports, { port: 9443 }))).toContain(
      '              - port: 443\n              - port: 9443\n',
    );
  });

  test('a JSON patch leaves its neighbours where they were', () => {
    const { policy } = build(`resources: [../base]
patches: [{ path: add.yaml, target: { name: api } }]
#- /overlay/add.yaml
- op: add
  path: /spec/ingress/0/ports/-
  value: { port: 443 }`);
    const ports = policy.get('spec', 'ingress', 0, 'ports').items();
    expect(ports.map((port) => place(port.get('port').span))).toEqual([
      '/base/policy.yaml:11 80',
      '/overlay/add.yaml:3 443',
    ]);
  });

  test('the files that were read, and those that were missed, are listed', () => {
    const { read } = build('resources: [../base]\npatches: [{ path: later.yaml }]');
    expect([...read].filter(([, file]) => file).map(([path]) => path)).toEqual([
      '/overlay/kustomization.yaml',
      '/base/kustomization.yaml',
      '/base/policy.yaml',
    ]);
    expect(read.has('/overlay/later.yaml')).toBe(true);
  });
});

describe('values as Kustomize prints them', () => {
  test('the annotations of an object are text, as they are written', () => {
    const { policy } = build(`resources: [policy.yaml]
#- /overlay/policy.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: api, annotations: { wave: -1, audit: true, version: 1.10 } }`);
    expect(policy.get('metadata', 'annotations').json()).toEqual({ wave: '-1', audit: 'true', version: '1.10' });
  });

  test('a common label with no value is empty', () => {
    const { policy } = build('resources: [../base]\ncommonLabels:\n  canary:');
    expect(policy.get('spec', 'podSelector', 'matchLabels').json()).toEqual({ app: 'api', canary: '' });
  });

  test('an image can be named with its tag', () => {
    const { objects } = build(`resources: [pod.yaml]
images: [{ name: 'controller:latest', newTag: v2 }]
#- /overlay/pod.yaml
apiVersion: v1
kind: Pod
spec: { containers: [{ image: 'controller:latest' }, { image: 'controller:v1' }] }`);
    const containers = Field.root(objects[0].root).get('spec', 'containers');
    expect(containers.json()).toEqual([{ image: 'controller:v2' }, { image: 'controller:v1' }]);
  });

  test('a patch replaces a list under a key that every JavaScript object has', () => {
    const patch = (item: string) => `{ patch: "constructor: [${item}]", target: {} }`;
    const { policy } = build(`resources: [../base]\npatches: [${patch('a')}, ${patch('b')}]`);
    expect(policy.get('constructor').json()).toEqual(['b']);
  });
});

describe('what cannot be built is left out, with its cause', () => {
  const doubling = Array.from({ length: 40 }, (_, at) => `{ op: copy, from: /spec, path: /spec/c${at} }`).join();

  test.for([
    ['bases: [https://example.invalid/a.yaml]', 'is remote'],
    ['bases: ["github.com/org/repo/config?ref=v1"]', 'is remote'],
    ['bases: [/etc/base]', 'not a relative path'],
    ['bases: [gone.yaml]', 'neither a readable file nor a folder'],
    ['bases: [.]', 'includes itself'],
    ['components: [../overlay]', 'includes itself'],
    ['bases: [../base/policy.yaml]', 'NetworkPolicy "api" is already in the build'],
    ['bases: other', '"bases" must be a list'],
    ['patchs: []', '"patchs" is not a field'],
    ['helmCharts: [{ name: redis }]', 'holds no chart'],
    ['transformers: ["{ apiVersion: example.com/v1, kind: Sops }"]', 'Sops is a plugin'],
    ['secretGenerator: [{ name: s, envs: [.env] }]', '".env" does not exist'],
    ['patches: [{ patch: "{ apiVersion: v1, kind: Pod, metadata: { name: x } }" }]', 'no Pod "x" to patch'],
    ['patches: [{ patch: "a: [", target: {} }]', 'not valid YAML'],
    ['patches: [{ patch: "spec: [1]", target: {} }]', 'a list where the object has a map'],
    ['patches: [{ patch: "[{ op: remove, path: /spec/x }]", target: {} }]', 'has no /spec/x'],
    ['replacements: [{ source: { name: "a.*" } }]', 'no object is the source'],
    ['replacements: [{ source: { fieldPath: spec.ingress.ports } }]', 'has no field spec.ingress.ports'],
    ['patches: [{ patch: "[]", target: { name: "(a+)+b" } }]', 'too intricate'],
    [`patches: [{ patch: "[${doubling}]", target: {} }]`, 'too large'],
  ])('%s', ([field, cause]) => {
    const { failures, policy } = build(`resources: [../base]\nnamespace: ml\n${field}`);
    expect(failures.map((failure) => failure.cause)).toEqual([expect.stringContaining(cause)]);
    expect(place(failures[0].at)).toMatch(/^\/overlay\/kustomization.yaml:3 /);
    expect(policy.get('metadata', 'namespace').text()).toBe('ml');
  });

  test('a patch for an object of a remote base is no second failure', () => {
    const { failures } = build(`resources: [../base, https://example.invalid/a.yaml]
patches: [{ patch: "{ apiVersion: v1, kind: Pod, metadata: { name: x } }" }]`);
    expect(failures).toHaveLength(1);
  });

  test('bases that each use the next one twice end at a limit', () => {
    const levels = Array.from(
      { length: 40 },
      (_, at) => `#- /${at}/kustomization.yaml\nresources: [../${at + 1}, ../${at + 1}]`,
    );
    const { failures } = build(['resources: [../base, ../0]', ...levels].join('\n'));
    expect(failures.map(({ cause }) => cause)).toContainEqual(expect.stringContaining('past the limit'));
  });
});

test('a build survives any damage to its files, and every span stays inside its file', () => {
  const junk = [
    '',
    'null',
    '[]',
    '{}',
    '7',
    '..',
    '.',
    '*',
    '[',
    '"',
    '\n',
    ': ',
    '- ',
    '$patch',
    '__proto__',
    'constructor',
    '/',
  ];
  const spansOf = (node: Node): Span[] => {
    if (node.kind === 'scalar') return [node];
    return [
      node,
      ...(node.kind === 'list'
        ? node.items.flatMap(spansOf)
        : node.entries.flatMap((entry) => [entry, ...spansOf(entry.value)])),
    ];
  };
  const mutations = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.constantFrom(...junk)), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.constantFrom(...kustomizeFixtures()), mutations, ({ files }, changes) => {
      const damaged = new Map(files);
      const paths = [...files.keys()].filter((path) => path !== '/base/app.yaml');
      for (const [file, position, text] of changes) {
        const path = paths[file % paths.length];
        const tokens = damaged.get(path)!.split(/(\[[^[\]]*\]|\{[^{}]*\}|[\w./-]+)/);
        damaged.set(path, tokens.with(position % tokens.length, text).join(''));
      }
      const { objects, failures } = buildRoot(damaged);
      const spans = [...objects.flatMap(({ root }) => spansOf(root)), ...failures.map(({ at }) => at)];
      expect(spans.filter(({ file, start, end }) => !(start >= 0 && start <= end && end <= file.text.length))).toEqual(
        [],
      );
    }),
    { seed: 6902, numRuns: 400 },
  );
});
