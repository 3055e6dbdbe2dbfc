import { expect, test } from 'vitest';
import type { WorkspaceEdit } from 'vscode-languageserver';
import { startServer, type Editor } from '../support/lsp';
import {
  deployment,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  rayClusterSpec,
  service,
  template,
} from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import { textOf, type Files } from '../support/workspace';

async function rename(editor: Editor, name: string, text: string, newName: string) {
  const edit = await editor.request<WorkspaceEdit>('textDocument/rename', { ...editor.at(name, text), newName });
  await editor.apply(edit);
}

function prepare(editor: Editor, name: string, text: string) {
  return editor.request('textDocument/prepareRename', editor.at(name, text));
}

/** Everything that hangs on the label of one Deployment. */
function connected(key: string, value: string) {
  const labels = { [key]: value };
  const antiAffinity = { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: labels } }] };
  const spec = { affinity: { podAntiAffinity: antiAffinity }, containers: [] };
  return {
    'api.yaml': object('apps/v1', 'Deployment', 'api', {
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    }),
    'users.yaml': [
      service('api', [{ port: 80 }], { selector: labels }),
      object('monitoring.coreos.com/v1', 'PodMonitor', 'api', { spec: { selector: { matchLabels: labels } } }),
      object('policy/v1', 'PodDisruptionBudget', 'api', { spec: { selector: { matchLabels: labels } } }),
      policy('api', labels, {
        ingress: [{ from: [{ podSelector: { matchExpressions: [{ key, operator: 'NotIn', values: [value] }] } }] }],
      }),
      policy('tools/reach', {}, { egress: [{ to: [pods(labels, 'ml')] }] }),
    ],
    'unrelated.yaml': [deployment('tools/api'), deployment('web'), policy('web', { app: 'web' })],
  };
}

test.each([
  ['a value from a selector', 'users.yaml', 'app: a|pi', 'gateway', connected('app', 'gateway')],
  ['a key from a template', 'api.yaml', ' labels:\n        a|pp', 'example.com/id', connected('example.com/id', 'api')],
  ['a value that needs quotes', 'api.yaml', 'app: a|pi', 'on', connected('app', 'on')],
])('renames %s, and only what is connected to it', async (_, name, text, newName, expected) => {
  const editor = await startServer(connected('app', 'api'));
  await rename(editor, name, text, newName);
  for (const [file, contents] of Object.entries(expected)) expect(editor.text(file)).toBe(textOf(contents));
});

test('follows a selector to every label that it needs', async () => {
  const anyApp = policy('any', {}, { podSelector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } });
  const editor = await startServer({ 'all.yaml': [deployment('api'), deployment('web'), anyApp] });
  const before = editor.text('all.yaml');
  await rename(editor, 'all.yaml', 'a|pp: api', 'role');
  expect(editor.text('all.yaml')).toBe(before.replace(/\bapp(?=: |\n)/g, 'role'));
});

test('renames a label of a kustomization with the selectors of its files', async () => {
  const kustomization =
    'resources: [all.yaml]\nlabels:\n  - pairs: { team: vision } # Ours.\n    includeSelectors: true\n';
  const editor = await startServer({
    'app/kustomization.yaml': kustomization,
    'app/all.yaml': deployment('api'),
    'policy.yaml': policy('team', { team: 'vision' }),
  });
  await rename(editor, 'app/kustomization.yaml', 'vis|ion', 'speech');
  expect(editor.text('app/kustomization.yaml')).toBe(kustomization.replace('vision', 'speech'));
  expect(editor.text('policy.yaml')).toBe(textOf(policy('team', { team: 'speech' })));
});

test('renames a common label in the selector of an overlay', async () => {
  const filesWith = (team: string) => ({
    'base/kustomization.yaml': { resources: ['api.yaml'], commonLabels: { team } },
    'base/api.yaml': deployment('api'),
    'prod/kustomization.yaml': `resources: [../base]\npatches:\n  - target: { labelSelector: 'team=${team}' } # Ours.\n    patch: '${SCALE}'\n`,
  });
  const editor = await startServer(filesWith('vision'));
  await rename(editor, 'base/kustomization.yaml', 'vis|ion', 'speech');
  for (const [name, contents] of Object.entries(filesWith('speech'))) expect(editor.text(name)).toBe(textOf(contents));
});

test('prepares a label, and leaves other text to other extensions', async () => {
  const editor = await startServer({ 'api.yaml': deployment('api') });
  expect(await prepare(editor, 'api.yaml', 'app: a|pi')).toEqual({
    placeholder: 'api',
    range: { start: { line: 8, character: 11 }, end: { line: 8, character: 14 } },
  });
  expect(await prepare(editor, 'api.yaml', 'ima|ge')).toBeNull();
});

test('refuses a label that an operator owns', async () => {
  const editor = await startServer({
    'ray.yaml': rayCluster('demo', rayClusterSpec({ 'ray.io/group': 'mine' })),
    'policy.yaml': [policy('ray', { 'ray.io/cluster': 'demo' }), policy('old', { 'ray.io/cluster': 'gone' })],
  });
  const reason = 'KubeRay sets the label "ray.io/cluster", so it cannot be renamed.';
  for (const text of ['ray.io/clu|ster', ': de|mo', 'go|ne']) {
    await expect(prepare(editor, 'policy.yaml', text)).rejects.toThrow(reason);
  }
  await expect(prepare(editor, 'ray.yaml', 'mi|ne')).rejects.toThrow('KubeRay sets the label "ray.io/group"');
});

test('refuses a name that is not valid, is taken, or changes what is selected', async () => {
  const editor = await startServer({
    'api.yaml': deployment('api'),
    'web.yaml': [deployment('web'), policy('web', { app: 'web' })],
    'pod.yaml': { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'debug', labels: { a: 'one', b: 'two' } } },
  });
  await expect(rename(editor, 'api.yaml', 'app: a|pi', 'a b')).rejects.toThrow('not a valid label value');
  await expect(rename(editor, 'pod.yaml', ' |a: one', 'b')).rejects.toThrow('already has a label "b"');
  await expect(rename(editor, 'api.yaml', 'app: a|pi', 'web')).rejects.toThrow('what NetworkPolicy "web" selects');
});

test('refuses what it cannot edit or follow', async () => {
  const unfamiliar = object('example.com/v1', 'Guard', 'in', { spec: { protects: { app: 'web' } } });
  const editor = await startServer({
    'api.yaml': textOf(deployment('api'))
      .replace('matchLabels:', 'matchLabels: &own')
      .replace(' labels:\n        app: api', ' labels: *own'),
    'web.yaml': [deployment('web'), unfamiliar],
    'db.yaml': deployment('db'),
    'policy.yaml': policy('db', { app: 'db' }),
  });
  await expect(prepare(editor, 'api.yaml', 'app: a|pi')).rejects.toThrow('Line 9 of api.yaml is shared through');
  await expect(prepare(editor, 'web.yaml', ' app: w|eb')).rejects.toThrow('Guard "in" uses this label');
  await editor.type('policy.yaml', `${editor.text('policy.yaml')}  ingress: [\n`);
  await expect(rename(editor, 'db.yaml', 'app: d|b', 'sql')).rejects.toThrow('policy.yaml cannot be edited safely');
});

type Labelled = (key: string, value: string) => Files;

/** A Deployment whose pods have a label, and which has it itself. */
function labelled(key: string, value: string, id = 'ml/server') {
  const [labels, [namespace, name]] = [{ [key]: value }, id.split('/')];
  return {
    ...object('apps/v1', 'Deployment', id, { spec: { selector: { matchLabels: labels }, template: template(labels) } }),
    metadata: { name, namespace, labels },
  };
}

const SCALE = '[{ op: add, path: /spec/replicas, value: 2 }]';

function overlaid(key: string, value: string, overlay: object, base: object[] = []): Files {
  return {
    'base/kustomization.yaml': { resources: ['server.yaml'] },
    'base/server.yaml': [labelled(key, value), ...base],
    'prod/kustomization.yaml': { resources: ['../base'], ...overlay },
  };
}

const USES: Record<string, Labelled> = {
  'the target of a patch': (key, value) =>
    overlaid(key, value, {
      patches: [
        { patch: SCALE, target: { labelSelector: `${key}=${value},tier!=api` } },
        { patch: SCALE, target: { labelSelector: `${key} in (web, ${value})` } },
        { patch: SCALE, target: { kind: 'StatefulSet', labelSelector: 'app=api' } },
      ],
    }),
  'the targets of a replacement in a file': (key, value) => ({
    ...overlaid(key, value, { replacements: [{ path: 'copy.yaml' }] }),
    'prod/copy.yaml': {
      sourceValue: 'x',
      targets: [{ select: { labelSelector: key }, reject: [{ labelSelector: `${key}==${value}` }] }],
    },
  }),
  'the peers and operators of .jobnet.yaml': (key, value) => ({
    'base/server.yaml': labelled(key, value),
    '.jobnet.yaml': {
      peers: {
        scraper: { namespace: 'ml', labels: { [key]: value } },
        clients: [{ labels: { [key]: value } }, { namespace: 'tools', labels: { app: 'api' } }],
      },
      destinations: { store: { namespace: 'ml', labels: { [key]: value } } },
      operators: { run: { kind: 'Run.example.com', operator: { labels: { [key]: value } }, pods: { all: {} } } },
    },
  }),
  'a second policy of the same name': (key, value) => ({
    'base/server.yaml': labelled(key, value),
    'base/policy.yaml': policy('in', { [key]: value }),
    'strict/policy.yaml': policy('in', { [key]: value }, { ingress: [{ from: [pods({ [key]: value })] }] }),
    'other/all.yaml': [labelled('app', 'api', 'tools/server'), policy('tools/in', { app: 'api' })],
  }),
  'a policy whose namesake does not use it': (key, value) => ({
    'base/server.yaml': [labelled(key, value), policy('in', {})],
    'strict/policy.yaml': policy('in', { [key]: value }),
  }),
  'no alternative that has pods of its own': (key, value) => ({
    'base/server.yaml': [labelled(key, value), policy('in', { [key]: value })],
    'other/server.yaml': [labelled('app', 'api'), policy('in', { app: 'api' })],
  }),
  'a rule that a patch of the same name replaces': (key, value) => {
    const rules = (port: number) => ({ ingress: [{ from: [pods({ [key]: value })], ports: [{ port }] }] });
    const patches = [{ patch: textOf(policy('in', {}, rules(81))) }];
    return overlaid(key, value, { namespace: 'prod', patches }, [policy('in', {}, rules(80))]);
  },
  'a policy that the kustomization leaves out': (key, value) => ({
    ...overlaid(key, value, {}, [policy('in', { [key]: value })]),
    'base/kustomization.yaml': 'resources:\n  - server.yaml\n  # - strict.yaml\n',
    'base/strict.yaml': policy('in', { [key]: value }),
  }),
};

test.each(Object.entries(USES))('renames a value and then its key in %s', async (_, filesWith) => {
  const editor = await startServer(filesWith('app', 'api'));
  // Only a Kustomize selector ties the label of a Deployment to that of its pods.
  const isTied = JSON.stringify(filesWith('app', 'api')).includes('labelSelector');
  const expectFiles = (key: string, value: string) => {
    for (const [name, contents] of Object.entries(filesWith(key, value))) {
      const own = `\n  labels:\n    ${key}: ${value}\n`;
      expect(editor.text(name), name).toBe(textOf(contents).replace(own, isTied ? own : '\n  labels:\n    app: api\n'));
    }
  };
  await rename(editor, 'base/server.yaml', ' labels:\n        app: a|pi', 'gateway');
  expectFiles('app', 'gateway');
  await rename(editor, 'base/server.yaml', ' labels:\n        a|pp', 'role');
  expectFiles('role', 'gateway');
});

test.each([
  ['a peer that is in no manifest', 'app: note|book', 'notebook'],
  ['a namespace that is in no manifest', 'team: vis|ion', 'vision'],
  ['a namespace that has a manifest too', 'tier: ten|ant', 'tenant'],
])('renames the label that .jobnet.yaml gives %s', async (_, cursor, old) => {
  const from = [
    pods({ app: 'notebook' }, 'tools'),
    { namespaceSelector: { matchLabels: { team: 'vision' } } },
    { namespaceSelector: { matchLabels: { tier: 'tenant' } } },
  ];
  const files = {
    'policy.yaml': [policy('in', {}, { ingress: [{ from }] }), namespace('ml', { tier: 'tenant' })],
    '.jobnet.yaml': {
      peers: { clients: [{ namespace: 'tools', labels: { app: 'notebook' } }] },
      cluster: { namespaces: { tools: { team: 'vision' }, ml: { tier: 'tenant' } } },
    },
  };
  const editor = await startServer(files);
  await rename(editor, 'policy.yaml', cursor, 'other');
  for (const [name, contents] of Object.entries(files))
    expect(editor.text(name)).toBe(textOf(contents).replaceAll(old, 'other'));
});

const job = (container: object) => object('batch/v1', 'Job', 'wait', { spec: { template: template({}, container) } });
const described = (rest: object) => ({ operators: { run: { kind: 'Run.example.com', pods: { all: {} }, ...rest } } });
const patched = (patch: string, labelSelector?: string) => ({
  'prod/kustomization.yaml': { resources: ['../base'], patches: [{ patch, target: { labelSelector } }] },
});

test.each<[string, Files]>([
  [
    'would break line 4 of kustomization.yaml',
    patched('[{ op: test, path: /spec/selector/matchLabels/app, value: api }]'),
  ],
  ['would change what the selector on line 6 of kustomization.yaml selects', patched(SCALE, 'app=api,!role')],
  [
    'of .jobnet.yaml says that an operator sets the label "app"',
    { '.jobnet.yaml': described({ labels: { app: 'api' } }) },
  ],
  [
    'says that an operator reads this label',
    { '.jobnet.yaml': described({ labels: { a: '$(metadata.labels.app)' } }) },
  ],
  ['of .jobnet.yaml', { '.jobnet.yaml': 'peers: { scraper: { labels: { app: api } } }\nrules: [\n' }],
  ['of job.yaml names this label in a selector', { 'job.yaml': job({ args: ['get', 'pods', '-l', 'app=api'] }) }],
  [
    'of job.yaml names this label in a selector',
    { 'job.yaml': job({ args: ['kubectl wait pod --selector="app=api"'] }) },
  ],
])('refuses with "%s"', async (reason, files) => {
  const editor = await startServer({ ...overlaid('app', 'api', {}), ...files });
  await expect(rename(editor, 'base/server.yaml', ' labels:\n        a|pp', 'role')).rejects.toThrow(reason);
});

describeWithPrograms('in a chart', ['helm'], () => {
  test('renames what the templates spell out, and refuses what they compute', async () => {
    const [POD, POLICY] = ['chart/templates/pod.yaml', 'chart/templates/policy.yaml'];
    const labels = { app: 'api', tier: 'TIER' };
    const templated = (contents: object) =>
      textOf(contents)
        .replace('TIER', '{{ .Values.tier }}')
        .replace('namespace: ml', 'namespace: {{ .Release.Namespace }}');
    const files = {
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'api', version: '1.0.0' },
      'chart/values.yaml': { tier: 'web' },
      [POD]: templated({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'api', labels } }),
      [POLICY]: templated(policy('api', labels)),
    };
    const editor = await startServer(files);
    const hover = async () =>
      JSON.stringify(await editor.request('textDocument/hover', editor.at(POLICY, 'app: a|pi')));
    await expect.poll(hover, { timeout: 30_000 }).toMatch(/Selects 1 pod group.*`tier: web` from \[pod.yaml:7\]/);
    await expect(rename(editor, POLICY, '.Values|.tier', 'db')).rejects.toThrow('cannot be edited safely');
    await rename(editor, POLICY, 'app: a|pi', 'gateway');
    for (const name of [POD, POLICY] as const)
      expect(editor.text(name)).toBe(files[name].replace('app: api', 'app: gateway'));
  });
});
