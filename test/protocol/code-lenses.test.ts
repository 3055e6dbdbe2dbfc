import { expect, test } from 'vitest';
import type { CodeLens } from 'vscode-languageserver';
import type { LensPlace } from '../../server/src/lsp/protocol';
import { startServer, type Editor } from '../support/lsp';
import { defaultDeny, deployment, policy, rayCluster } from '../support/manifests';

async function lenses(editor: Editor, name: string) {
  const found = await editor.request<CodeLens[]>('textDocument/codeLens', { textDocument: { uri: editor.uri(name) } });
  return found.map(({ command }) => command!);
}

async function titles(editor: Editor, name: string) {
  return (await lenses(editor, name)).map(({ title }) => title);
}

async function rows(editor: Editor, name: string) {
  const [lens] = await lenses(editor, name);
  const places = await editor.request<LensPlace[]>('jobnet/lensPlaces', lens.arguments![0]);
  return places.map((place) => `${place.name} in ${place.uri.slice(editor.uri('').length + 1)}`);
}

const FILES = { 'ray.yaml': rayCluster('demo'), 'api.yaml': deployment('api') };

test('a policy counts the pod groups that it selects, and a click lists them', async () => {
  const editor = await startServer({ ...FILES, 'policies.yaml': [defaultDeny(), policy('none', { app: 'gone' })] });
  const [all, none] = await lenses(editor, 'policies.yaml');
  expect(none).toEqual({ title: 'selects no known pods', command: '' });
  expect(all).toMatchObject({ title: 'selects 3 pod groups', command: 'jobnet.showPlaces' });
  expect(await rows(editor, 'policies.yaml')).toEqual([
    'ml/Deployment/api in api.yaml',
    'ml/RayCluster/demo/head in ray.yaml',
    'ml/RayCluster/demo/workers in ray.yaml',
  ]);
  expect(await titles(editor, 'api.yaml')).toEqual([]);
});

test('a job follows the policies of other files, and the editor is told to ask again', async () => {
  const editor = await startServer(FILES);
  const [generate] = await lenses(editor, 'ray.yaml');
  expect(generate).toMatchObject({ title: 'unprotected: generate', command: 'jobnet.generatePolicy' });
  expect(await editor.request('jobnet/generate', { target: generate.arguments![0] })).toHaveProperty('review');

  const before = editor.lensRefreshes;
  const head = policy('head', { 'ray.io/node-type': 'head' });
  await editor.type('policies.yaml', head);
  await expect.poll(() => editor.lensRefreshes, { timeout: 30_000 }).toBeGreaterThan(before);
  expect(await titles(editor, 'ray.yaml')).toEqual(['1 policy', '1 pod group unprotected: generate']);
  await editor.type('policies.yaml', [head, defaultDeny()]);
  expect(await titles(editor, 'ray.yaml')).toEqual(['2 policies']);
  expect((await rows(editor, 'ray.yaml')).sort()).toEqual([
    'NetworkPolicy "default-deny" in policies.yaml',
    'NetworkPolicy "head" in policies.yaml',
  ]);
});

test('a client without the commands gets plain text', async () => {
  const editor = await startServer(FILES, { commands: false });
  expect(await lenses(editor, 'ray.yaml')).toEqual([{ title: 'unprotected', command: '' }]);
});

test('a setting turns them off', async () => {
  const editor = await startServer(FILES);
  const settings = { jobnet: { codeLens: false } };
  await editor.connection.sendNotification('workspace/didChangeConfiguration', { settings });
  expect(await lenses(editor, 'ray.yaml')).toEqual([]);
});
