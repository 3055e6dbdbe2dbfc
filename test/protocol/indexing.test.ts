import { rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import type { CompletionList, Hover } from 'vscode-languageserver';
import { jobnetJson } from '../support/cli';
import { writeFiles } from '../support/folder';
import { startServer, type Editor } from '../support/lsp';
import { defaultDeny, deployment, pods, policy, rayCluster, tcp } from '../support/manifests';

/** Reading starts by asking for a progress bar, so it stands still until the returned function answers that. */
async function stallIndexing(editor: Editor) {
  const asked = new Promise<() => void>((resolve) =>
    editor.connection.onRequest('window/workDoneProgress/create', () => new Promise<void>((answer) => resolve(answer))),
  );
  await editor.onChangedOnDisk({ '.gitignore': 'created' });
  return asked;
}

test('hover and completion answer while files are being read, and lenses wait', async () => {
  const editor = await startServer({ 'api.yaml': deployment('api'), 'policy.yaml': policy('api', { app: 'api' }) });
  const resume = await stallIndexing(editor);

  const at = editor.at('policy.yaml', 'app: a|pi');
  let hasLenses = false;
  const lenses = editor.request('textDocument/codeLens', at).finally(() => (hasLenses = true));
  const hover = async () => JSON.stringify((await editor.request<Hover>('textDocument/hover', at)).contents);
  expect(await hover()).toMatch(/Selects 1 pod group.*may be incomplete/);
  const completions = await editor.request<CompletionList>('textDocument/completion', at);
  expect(completions).toMatchObject({ isIncomplete: true, items: [{ label: 'api' }] });
  expect(hasLenses).toBe(false);

  resume();
  expect(await lenses).toHaveLength(1);
  expect(await hover()).not.toContain('may be incomplete');
});

const many = (count: number, file: (at: number) => [string, object]) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => file(at)));
const misspelt = (namespace: string) => [
  deployment(`${namespace}/checkout`),
  policy(`${namespace}/p`, { app: 'chekcout' }),
];
const codesIn = (editor: Editor, name: string) =>
  editor.published
    .filter(({ uri }) => uri === editor.uri(name))
    .map(({ diagnostics }) => diagnostics.map(({ code }) => code));

test('the status bar and the preview wait for the analysis, and hover does not wait for them', async () => {
  const files = many(2000, (at) => [`${at}.yaml`, rayCluster(`team-${at}/demo`)]);
  const editor = await startServer({ ...files, 'api.yaml': deployment('api') });
  const at = editor.at('api.yaml', 'app: a|pi');
  await editor.request('textDocument/codeLens', at);

  // New settings start the whole analysis again.
  await editor.type('.jobnet.yaml', 'cluster: {dns: openshift}');
  const answered: string[] = [];
  const ask = (method: string, params: object) => editor.request(method, params).then(() => answered.push(method));
  await Promise.all([
    ask('jobnet/environments', at.textDocument),
    ask('jobnet/preview', { variant: 'written' }),
    ask('textDocument/hover', at),
  ]);
  expect(answered[0]).toBe('textDocument/hover');
});

test('hover does not queue up behind the findings of thousands of files', async () => {
  const COUNT = 3000;
  const files = many(COUNT, (at) => [`${at}.yaml`, misspelt(`team-${at}`)]);
  const editor = await startServer(files);
  await new Promise<void>((resolve) => (editor.onPublished = resolve));
  await editor.request('textDocument/hover', editor.at('0.yaml', 'app: c|hekcout'));
  expect(editor.published.length).toBeLessThan(COUNT);
  await editor.request('textDocument/codeLens', editor.at('0.yaml', 'app'));
  expect(editor.published).toHaveLength(COUNT);
});

test('after a trial in a large build, references are complete and hover recovers by itself', async () => {
  const files = {
    'base/kustomization.yaml': 'resources: [api.yaml, jobs.yaml]',
    'base/api.yaml': [deployment('api'), policy('api', { app: 'api' })],
    'base/jobs.yaml': Array.from({ length: 1000 }, (_, at) => rayCluster(`team-${at}/demo`)),
    ...many(4, (at) => [`${at}/kustomization.yaml`, { resources: ['../base'], commonLabels: { overlay: `o${at}` } }]),
  };
  const editor = await startServer(files);
  const at = editor.at('base/api.yaml', 'app: a|pi');
  const tryRename = () => editor.request('textDocument/rename', { ...at, newName: 'web' });
  const references = () => editor.request('textDocument/references', { ...at, context: { includeDeclaration: true } });
  const before = await references();
  expect(before).not.toEqual([]);
  expect((await Promise.all([tryRename(), references()]))[1]).toEqual(before);

  await tryRename();
  const { lensRefreshes } = editor;
  const hover = async () => JSON.stringify(await editor.request('textDocument/hover', at));
  await expect.poll(hover, { timeout: 30_000 }).toMatch(/^(?!.*incomplete).*Selects 1 pod group/);
  expect(editor.lensRefreshes).toBe(lensRefreshes);
});

test('progress rises, and can be cancelled', async () => {
  const { progress } = await startServer(many(4, (at) => [`${at}.yaml`, deployment(`app-${at}`)]));
  expect(progress).toMatchObject([
    { kind: 'begin', cancellable: true },
    ...[25, 50, 75].map((percentage) => ({ percentage })),
    { kind: 'end' },
  ]);
});

test('an open file gets its findings across files before the others do', async () => {
  const own = { 'ray.io/cluster': 'demo' };
  const files = {
    ...many(20, (at) => [`a${at}.yaml`, misspelt(`team-${at}`)]),
    'y.yaml': rayCluster('demo'),
    'z.yaml': policy('demo', own, { ingress: [{ from: [pods(own)], ports: tcp(6379) }] }),
  };
  const editor = await startServer(files, {}, {}, async (early) => {
    await early.type('z.yaml');
    await early.request('textDocument/hover', early.at('z.yaml', 'kind'));
  });
  await editor.problems('a19.yaml').toEqual(['selector-matches-nothing']);
  expect(editor.published[0].uri).toBe(editor.uri('z.yaml'));
  expect(codesIn(editor, 'z.yaml')[0]).toContain('job-traffic-blocked');
});

test('after a cancel nothing is absent and nothing is blocked for sure, until the rest is read', async () => {
  const own = { 'ray.io/cluster': 'demo' };
  const files = {
    'open.yaml': [rayCluster('demo'), defaultDeny(), deployment('checkout'), policy('p', { app: 'chekcout' })],
    'unread.yaml': [deployment('chekcout'), policy('demo', own, { ingress: [{ from: [{ podSelector: {} }] }] })],
    'wrong.yaml': misspelt('shop'),
  };
  let accept = () => {};
  let isCancelled = false;
  const editor = await startServer(files, {}, {}, async (early, progress) => {
    if (isCancelled) return;
    isCancelled = true;
    early.connection.onRequest(
      'window/showMessageRequest',
      ({ actions }) => new Promise((answer) => (accept = () => answer(actions[0]))),
    );
    await early.type('open.yaml');
    early.onProgressBegin = () => {
      early.onProgressBegin = undefined;
      void early.connection.sendNotification('window/workDoneProgress/cancel', progress);
    };
    writeFiles(
      early.folder,
      many(2000, (at) => [`filler/${at}.yaml`, deployment(`filler/app-${at}`)]),
    );
  });
  await expect.poll(() => codesIn(editor, 'open.yaml').flat(), { timeout: 30_000 }).toContain('job-traffic-blocked');
  const notes = editor.published.flatMap(({ diagnostics }) => diagnostics);
  expect(notes.filter(({ severity, message }) => severity! <= 2 || !message.includes('Not all files'))).toEqual([]);
  expect(notes.map(({ code }) => code)).not.toContain('selector-matches-nothing');
  const rename = editor.request('textDocument/prepareRename', editor.at('open.yaml', 'app: c|heckout'));
  await expect(rename).rejects.toThrow('Not all files were read');

  accept();
  await editor.problems('wrong.yaml').toEqual(['selector-matches-nothing']);
  expect(editor.diagnostics.get(editor.uri('open.yaml'))).toEqual([]);
});

test('a switch of branch ends in the findings of a cold run, with none from half way', async () => {
  const COUNT = 1000;
  const [older, newer] = ['checkout', 'checkuot'].map((name) => ({
    ...many(COUNT, (at) => [`apps/${at}.yaml`, deployment(`team-${at}/${name}`)]),
    ...many(COUNT, (at) => [`policies/${at}.yaml`, policy(`team-${at}/p`, { app: at % 100 ? name : 'checkout' })]),
  }));
  const editor = await startServer({ ...older, 'gone.yaml/a.yaml': misspelt('gone'), 'kept.yaml': deployment('kept') });
  await editor.problems('gone.yaml/a.yaml').toEqual(['selector-matches-nothing']);

  writeFiles(editor.folder, { ...newer, 'new/deep/a.yaml': misspelt('new') });
  rmSync(path.join(editor.folder, 'gone.yaml'), { recursive: true });
  symlinkSync('new/deep/a.yaml', path.join(editor.folder, 'link.yaml'));
  const changed = Object.fromEntries(Object.keys(newer).map((name) => [name, 'changed' as const]));
  const hovers: Hover[] = [];
  editor.connection.onRequest('window/workDoneProgress/create', async () => {
    hovers.push(await editor.request<Hover>('textDocument/hover', editor.at('kept.yaml', 'app: k|ept')));
  });
  await editor.onChangedOnDisk({ ...changed, 'gone.yaml': 'deleted', new: 'created', 'link.yaml': 'created' });

  const cold = jobnetJson(editor.folder, ['check']).findings.map(
    ({ file, message }: Record<string, string>) => `${editor.uri(file)} ${message}`,
  );
  const shown = () => [...editor.diagnostics].flatMap(([uri, all]) => all.map(({ message }) => `${uri} ${message}`));
  expect(cold).toHaveLength(COUNT / 100 + 1);
  await expect.poll(() => shown().sort(), { timeout: 30_000 }).toEqual(cold.sort());
  expect(editor.published).toHaveLength(cold.length + 2);
  expect(JSON.stringify(hovers)).toContain('may be incomplete');
});
