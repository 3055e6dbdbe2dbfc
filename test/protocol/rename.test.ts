import { expect, test } from 'vitest';
import type { WorkspaceEdit } from 'vscode-languageserver';
import { startServer, type Editor } from '../support/lsp';
import { deployment, object, pods, policy, rayCluster, rayClusterSpec, service } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import { textOf } from '../support/workspace';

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
  const cilium = object('cilium.io/v2', 'CiliumNetworkPolicy', 'in', {
    spec: { endpointSelector: {}, ingress: [{ fromEndpoints: [{ matchLabels: { 'k8s:app': 'web' } }] }] },
  });
  const editor = await startServer({
    'api.yaml': textOf(deployment('api'))
      .replace('matchLabels:', 'matchLabels: &own')
      .replace(' labels:\n        app: api', ' labels: *own'),
    'web.yaml': [deployment('web'), cilium],
    'db.yaml': deployment('db'),
    'policy.yaml': policy('db', { app: 'db' }),
  });
  await expect(prepare(editor, 'api.yaml', 'app: a|pi')).rejects.toThrow('Line 9 of api.yaml is shared through');
  await expect(prepare(editor, 'web.yaml', ' app: w|eb')).rejects.toThrow('CiliumNetworkPolicy "in" uses this label');
  await editor.type('policy.yaml', `${editor.text('policy.yaml')}  ingress: [\n`);
  await expect(rename(editor, 'db.yaml', 'app: d|b', 'sql')).rejects.toThrow('policy.yaml cannot be edited safely');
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
