import { expect, test } from 'vitest';
import { writeFiles } from '../support/folder';
import { startServer, type Editor } from '../support/lsp';
import {
  deployment,
  env,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  rayClusterSpec,
  service,
  tcp,
  template,
  webhookConfiguration,
  yaml,
} from '../support/manifests';
import { Typist } from '../support/typing';
import { textOf, type Files } from '../support/workspace';

const job = (labels: Record<string, string>, name = 'nightly') =>
  object('batch/v1', 'Job', name, { spec: { template: template(labels, {}, { restartPolicy: 'Never' }) } });

/** Starts with some files, and then gives one of them each of some texts in turn. */
async function edit(files: Files, name: string, ...versions: (string | object)[]) {
  const editor = await startServer(files);
  for (const version of [files[name], ...versions]) {
    await editor.type(name, version);
    await editor.codeActions(name, '');
  }
  return editor;
}

async function offers(editor: Editor, name: string, text: string) {
  return (await editor.codeActions(name, text, ['quickfix'])).filter(({ title }) => title.startsWith('Follow'));
}

const titles = async (editor: Editor, name: string, text: string) =>
  (await offers(editor, name, text)).map(({ title }) => title);

const calico = (selector: string) =>
  object('projectcalico.org/v3', 'NetworkPolicy', 'p', { spec: { selector, types: ['Ingress'] } });
const expression = (key: string, operator: string, values?: string[]) =>
  policy('p', {}, { podSelector: { matchExpressions: [{ key, operator, values }] } });

const ON_PODS = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] };

type Printer = (key: string, value: string) => object;

const SELECTORS: [string, Printer][] = [
  ['a subject', (key, value) => policy('p', { [key]: value })],
  ['a peer', (key, value) => policy('p', {}, { ingress: [{ from: [pods({ [key]: value })] }] })],
  ['an expression', (key, value) => expression(key, 'In', [value])],
  ['an exclusion', (key, value) => expression(key, 'NotIn', [value])],
  ['a Service', (key, value) => service('s', [{ port: 80 }], { selector: { [key]: value } })],
  [
    'a Cilium policy',
    (key, value) =>
      object('cilium.io/v2', 'CiliumNetworkPolicy', 'p', {
        spec: { endpointSelector: { matchLabels: { [`k8s:${key}`]: value } }, ingress: [{}] },
      }),
  ],
  ['a Calico policy', (key, value) => calico(`${key} == '${value}' || has(other)`)],
  [
    'an admin policy',
    (key, value) => ({
      apiVersion: 'policy.networking.k8s.io/v1alpha1',
      kind: 'AdminNetworkPolicy',
      metadata: { name: 'p' },
      spec: {
        priority: 1,
        subject: { pods: { namespaceSelector: {}, podSelector: { matchLabels: { [key]: value } } } },
      },
    }),
  ],
  [
    'a webhook',
    (key, value) =>
      webhookConfiguration('guard', { rules: [ON_PODS], objectSelector: { matchLabels: { [key]: value } } }),
  ],
];

test.each(SELECTORS)('%s follows a new value, a new key, and both', async (_, selecting) => {
  const files = { 'job.yaml': job({ app: 'etl' }), 'selector.yaml': selecting('app', 'etl') };
  const editor = await edit(files, 'job.yaml');
  let stale = 'etl';
  for (const [key, value] of [
    ['app', 'importer'],
    ['component', 'importer'],
    ['stage', 'loading'],
  ]) {
    await editor.type('job.yaml', job({ [key]: value }));
    const found = await offers(editor, 'selector.yaml', stale);
    expect(found.map(({ title }) => title)).toEqual([`Follow the new label ${key}=${value}`]);
    await editor.apply(found[0].edit!);
    expect(editor.text('selector.yaml')).toBe(textOf(selecting(key, value)));
    expect(await offers(editor, 'selector.yaml', value)).toEqual([]);
    stale = value;
  }
});

test('one fix changes the selectors of the workload, its Service and each policy', async () => {
  const relabel = (text: string) => text.replaceAll('app: db', 'app: postgres');
  const files = {
    'db.yaml': yaml(deployment('db'), service('db', [{ port: 5432 }])),
    'web.yaml': yaml(deployment('web', env({ DB: 'postgres://db:5432' }))),
    'policy.yaml': yaml(
      policy(
        'db',
        { app: 'db' },
        { ingress: [{ from: [pods({ app: 'web' }), pods({ app: 'db' })], ports: tcp(5432) }] },
      ),
    ),
    'other.yaml': yaml(deployment('other/db'), policy('other/db', { app: 'db' })),
  };
  const editor = await edit(files, 'db.yaml');
  const typist = new Typist(editor, 'db.yaml');
  await typist.click('labels:\n        app: db|');
  await typist.type('\b\bpostgres');
  await new Typist(editor, 'policy.yaml').click('|podSelector');

  const found = await offers(editor, 'policy.yaml', 'podSelector');
  expect(found.map(({ title }) => title)).toEqual([
    'Follow the new label app=postgres in 4 selectors',
    'Follow the new label app=postgres in this selector only',
  ]);
  expect(await offers(editor, 'other.yaml', 'podSelector')).toEqual([]);
  await editor.apply(found[0].edit!);
  for (const name of ['db.yaml', 'policy.yaml'] as const) expect(editor.text(name)).toBe(relabel(files[name]));
  expect(editor.text('other.yaml')).toBe(files['other.yaml']);
  await editor.problems('db.yaml').toEqual([]);
});

test('a fix names the finding on its line, or VS Code would list it after the one that ignores it', async () => {
  const labelled = (app: string) => ({
    ...job({ app }),
    metadata: { name: 'nightly', namespace: 'ml', labels: { app: 'etl' } },
  });
  const files = { 'job.yaml': labelled('etl'), 'policy.yaml': policy('p', { app: 'etl' }) };
  const [offer] = await offers(await edit(files, 'job.yaml', labelled('loader')), 'policy.yaml', 'app: etl');
  expect(offer.diagnostics).toMatchObject([{ code: 'label-not-on-pod' }]);
});

test('follows two labels that were changed one after the other, and past a value in between', async () => {
  const editor = await edit(
    { 'job.yaml': job({ app: 'etl', tier: 'batch' }), 'policy.yaml': policy('p', { app: 'etl', tier: 'batch' }) },
    'job.yaml',
    job({ app: 'draft', tier: 'batch' }),
    job({ app: 'importer', tier: 'batch' }),
    job({ app: 'importer', tier: 'offline' }),
  );
  const [offer] = await offers(editor, 'policy.yaml', 'etl');
  await editor.apply(offer.edit!);
  expect(editor.text('policy.yaml')).toBe(yaml(policy('p', { app: 'importer', tier: 'offline' })));
});

test('follows a change on disk, of a namespace', async () => {
  const admitting = (team: string) =>
    policy('p', {}, { ingress: [{ from: [{ namespaceSelector: { matchLabels: { team } } }] }] });
  const files = { 'ns.yaml': namespace('lab', { team: 'vision' }), 'policy.yaml': admitting('vision') };
  const editor = await edit(files, 'policy.yaml');
  writeFiles(editor.folder, { 'ns.yaml': namespace('lab', { team: 'research' }) });
  await editor.onChangedOnDisk({ 'ns.yaml': 'changed' });
  await expect.poll(() => titles(editor, 'policy.yaml', 'vision'), { timeout: 30_000 }).not.toEqual([]);
  const [offer] = await offers(editor, 'policy.yaml', 'vision');
  await editor.apply(offer.edit!);
  expect(editor.text('policy.yaml')).toBe(yaml(admitting('research')));
});

test('follows the label of a Service in a monitor, and that of the pods of an operator', async () => {
  const objects = (team: string) => ({
    'apps.yaml': [
      { ...service('api', [{ name: 'web', port: 80 }]), metadata: { name: 'api', namespace: 'ml', labels: { team } } },
      rayCluster('demo', rayClusterSpec({ team })),
    ],
    'monitor.yaml': object('monitoring.coreos.com/v1', 'ServiceMonitor', 'api', {
      spec: { selector: { matchLabels: { team } }, endpoints: [{ port: 'web' }] },
    }),
    'policy.yaml': policy('p', { team }, { ingress: [{ from: [pods({ team })] }] }),
  });
  const [before, after] = [objects('vision'), objects('research')];
  const editor = await edit(before, 'apps.yaml', after['apps.yaml']);
  const [offer] = await offers(editor, 'monitor.yaml', 'vision');
  await editor.apply(offer.edit!);
  for (const name of ['monitor.yaml', 'policy.yaml'] as const) expect(editor.text(name)).toBe(textOf(after[name]));
});

test('follows in a base that two overlays build', async () => {
  const overlay = (name: string) => ({ resources: ['../base'], namespace: name });
  const files = {
    'base/kustomization.yaml': { resources: ['job.yaml', 'policy.yaml'] },
    'base/job.yaml': job({ app: 'etl' }),
    'base/policy.yaml': [policy('a', { app: 'etl' }), policy('b', { app: 'etl' })],
    'dev/kustomization.yaml': overlay('dev'),
    'prod/kustomization.yaml': overlay('prod'),
  };
  const editor = await edit(files, 'base/job.yaml', job({ app: 'importer' }));
  const [offer] = await offers(editor, 'base/policy.yaml', 'etl');
  expect(offer.title).toBe('Follow the new label app=importer in 2 selectors');
  await editor.apply(offer.edit!);
  expect(editor.text('base/policy.yaml')).toBe(textOf(files['base/policy.yaml']).replaceAll('etl', 'importer'));
});

test('says which finding comes back with a policy that applies again', async () => {
  const files = {
    'apps.yaml': [deployment('web', env({ DB: 'postgres://db:5432' })), service('db', [{ port: 5432 }])],
    'job.yaml': job({ app: 'db', tier: 'data' }),
    'policy.yaml': policy('p', { tier: 'data' }),
  };
  const editor = await edit(files, 'job.yaml', job({ app: 'db', tier: 'storage' }));
  expect(await titles(editor, 'policy.yaml', 'tier')).toEqual([
    'Follow the new label tier=storage (unsafe: brings up service-traffic-blocked)',
  ]);
});

test('a selector that other pods still match is only changed by itself', async () => {
  const files = {
    'job.yaml': job({ app: 'etl', tier: 'batch' }),
    'weekly.yaml': job({ app: 'report', tier: 'batch' }, 'weekly'),
    'shared.yaml': policy('shared', { tier: 'batch' }),
    'own.yaml': policy('own', { app: 'etl', tier: 'batch' }),
    'unrelated.yaml': policy('unrelated', { app: 'report', tier: 'batch' }),
  };
  const editor = await edit(files, 'job.yaml', job({ app: 'etl', tier: 'offline' }));
  expect(await titles(editor, 'own.yaml', 'tier')).toEqual(['Follow the new label tier=offline']);
  expect(await titles(editor, 'shared.yaml', 'tier')).toEqual([expect.stringMatching(/offline \(unsafe: /)]);
  expect(await titles(editor, 'unrelated.yaml', 'tier')).toEqual([]);
});

test('says what else the new label takes in', async () => {
  const files = {
    'job.yaml': job({ app: 'etl' }),
    'weekly.yaml': job({ app: 'report' }, 'weekly'),
    'policy.yaml': [deployment('db'), policy('p', { app: 'db' }, { ingress: [{ from: [pods({ app: 'etl' })] }] })],
  };
  const editor = await edit(files, 'job.yaml', job({ app: 'report' }));
  expect(await titles(editor, 'policy.yaml', 'etl')).toEqual([expect.stringMatching(/report \(unsafe: lets /)]);
});

test('says what another overlay loses, where the label has not changed', async () => {
  const overlay = { resources: ['../base', 'job.yaml'] };
  const files = {
    'base/kustomization.yaml': { resources: ['policy.yaml'] },
    'base/policy.yaml': policy('p', { app: 'etl' }),
    'dev/kustomization.yaml': overlay,
    'dev/job.yaml': job({ app: 'etl' }),
    'prod/kustomization.yaml': overlay,
    'prod/job.yaml': job({ app: 'etl' }),
  };
  for (const [changed, other] of [
    ['dev', 'prod'],
    ['prod', 'dev'],
  ]) {
    const editor = await edit(files, `${changed}/job.yaml`, job({ app: 'importer' }));
    expect(await titles(editor, 'base/policy.yaml', 'etl')).toEqual([
      expect.stringMatching(`unsafe: lets .* in ${other}`),
    ]);
  }
});

test.each([
  ['that is removed', [job({ tier: 'batch' })]],
  ['that is changed back', [job({ app: 'importer', tier: 'batch' }), job({ app: 'etl', tier: 'batch' })]],
  ['whose change the fix for a typo already follows', [job({ app: 'elt', tier: 'batch' })]],
])('offers nothing for a label %s', async (_, versions) => {
  const files = { 'job.yaml': job({ app: 'etl', tier: 'batch' }), 'policy.yaml': policy('p', { app: 'etl' }) };
  expect(await offers(await edit(files, 'job.yaml', ...versions), 'policy.yaml', 'etl')).toEqual([]);
});
