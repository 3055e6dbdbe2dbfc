import { readFileSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/folder';
import { startServer } from '../support/lsp';
import {
  defaultDeny,
  deployment,
  env,
  neededInDevOnly,
  pods,
  policy,
  rayCluster,
  service,
  webhookConfiguration,
  yaml,
} from '../support/manifests';

const OWN_PODS = { 'ray.io/cluster': 'demo' };
const FILES = {
  'jobs/cluster.yaml': rayCluster('demo'),
  'policy.yaml': `# Keeps the cluster to itself.\n${yaml(policy('demo', OWN_PODS, { ingress: [{ from: [pods(OWN_PODS)] }] }))}`,
  'apps/notebook.yaml': deployment('notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc:10001' })),
};

test('reports on files that are not open, and follows unsaved edits of other files', async () => {
  const editor = await startServer(FILES);
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  await editor.type('apps/notebook.yaml', deployment('notebook'));
  await editor.problems('policy.yaml').toEqual([]);
  await editor.close('apps/notebook.yaml');
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
});

test("links each diagnostic to its rule's page", async () => {
  const editor = await startServer(FILES);
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  const [{ source, codeDescription }] = editor.diagnostics.get(editor.uri('policy.yaml'))!;
  expect(source).toBe('jobnet');
  expect(readFileSync(new URL(codeDescription!.href), 'utf8')).toMatch(/^# client-port-blocked\n/);
});

test('keeps the findings of other files while a document is half typed', async () => {
  const editor = await startServer(FILES);
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  await editor.type('jobs/cluster.yaml', editor.text('jobs/cluster.yaml').replace('name: demo', 'name: "demo'));
  await editor.problems('jobs/cluster.yaml').toEqual(['yaml-syntax']);
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
});

test('follows a renamed file and a deleted folder', async () => {
  const editor = await startServer(FILES);
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  renameSync(path.join(editor.folder, 'policy.yaml'), path.join(editor.folder, 'net work.yml'));
  await editor.onChangedOnDisk({ 'policy.yaml': 'deleted', 'net work.yml': 'created' });
  await editor.problems('net work.yml').toEqual(['client-port-blocked']);
  await editor.problems('policy.yaml').toEqual([]);
  rmSync(path.join(editor.folder, 'apps'), { recursive: true });
  await editor.onChangedOnDisk({ apps: 'deleted' });
  await editor.problems('net work.yml').toEqual([]);
});

test('follows changes to .gitignore and .jobnet.yaml', async () => {
  const editor = await startServer({ ...FILES, '.jobnet.yaml': 'exclude: [apps/]\n' });
  await editor.type('.jobnet.yaml', 'exclude: []\n');
  await editor.onChangedOnDisk({ '.jobnet.yaml': 'changed' });
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  writeFiles(editor.folder, { '.gitignore': 'notebook.yaml\n' });
  await editor.onChangedOnDisk({ '.gitignore': 'created' });
  await editor.problems('policy.yaml').toEqual([]);
});

test('offers a proved quick fix, which is never a fix on save', async () => {
  const editor = await startServer(FILES);
  expect(await editor.codeActions('policy.yaml', 'ingress', ['source.fixAll'])).toEqual([]);
  const [fix] = await editor.codeActions('policy.yaml', 'ingress', ['quickfix']);
  expect(fix).toMatchObject({ title: 'Add the client port 10001 for Deployment "notebook"', isPreferred: true });
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  await editor.apply(fix.edit!);
  await editor.problems('policy.yaml').toEqual([]);
  expect(editor.text('policy.yaml').startsWith(FILES['policy.yaml'])).toBe(true);
});

test('prefers the fix that creates a file in the overlay, and says what the edit of the base gives up', async () => {
  const editor = await startServer(neededInDevOnly());
  const [safe, unsafe] = await editor.codeActions('base/all.yaml', 'podSelector', ['quickfix']);
  expect(safe).toMatchObject({ title: expect.stringMatching(/in dev only$/), isPreferred: true });
  expect(safe.edit!.documentChanges![0]).toEqual({ kind: 'create', uri: editor.uri('dev/db-allow-service.yaml') });
  expect(unsafe).toMatchObject({ title: expect.stringMatching(/\(unsafe: .* in prod\)$/), isPreferred: false });
});

test('offers the fixes of the gravest finding on a line first', async () => {
  const ports = [
    { name: 'https', port: 443, targetPort: 9443 },
    { name: 'metrics', port: 8443 },
  ];
  const editor = await startServer({
    'app.yaml': [
      deployment('api', { ports: [{ containerPort: 9443 }, { containerPort: 8443 }] }),
      service('api', ports),
      webhookConfiguration('api'),
    ],
    'deny.yaml': defaultDeny('ml'),
  });
  await editor.problems('app.yaml').toEqual(['webhook-port-blocked']);
  const actions = await editor.codeActions('app.yaml', 'name: api', ['quickfix']);
  const rules = new Set(actions.map(({ diagnostics }) => diagnostics![0].code));
  expect([...rules]).toEqual(['webhook-port-blocked', 'metrics-port-blocked']);
});

test('a test learns at once of a server that cannot start', async () => {
  const env = { ...process.env, NODE_OPTIONS: '--import=data:text/javascript,process.exit(3)' };
  await expect(startServer({}, {}, { env })).rejects.toThrow('The server ended with status 3.');
});
