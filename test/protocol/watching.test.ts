import { mkdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { ResponseError } from 'vscode-languageserver';
import { temporaryFolder, writeFiles } from '../support/folder';
import { chartFiles } from '../support/helm';
import { CAPABILITIES, launchServer, startServer, type Editor } from '../support/lsp';
import { deployment, policy, yaml } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import type { Files } from '../support/workspace';

const WRONG = [deployment('checkout'), policy('p', { app: 'chekcout' })];
const RIGHT = [deployment('checkout'), policy('p', { app: 'checkout' })];
const FOUND = ['selector-matches-nothing'];

const remove = ({ folder }: Editor, name = '') => rmSync(path.join(folder, name), { recursive: true });

async function startWithoutWatcher(files: Files) {
  const editor = launchServer(files);
  await editor.initialize({ trusted: true }, undefined, { capabilities: { window: CAPABILITIES.window } });
  return editor;
}

describe('for a client without a watcher, the server notices', () => {
  test('a file that is created, changed, replaced and deleted', async () => {
    const editor = await startWithoutWatcher({ 'apps/other.yaml': deployment('other') });
    writeFiles(editor.folder, { 'apps/a.yaml': WRONG });
    await editor.problems('apps/a.yaml').toEqual(FOUND);
    writeFiles(editor.folder, { 'apps/a.yaml': RIGHT });
    await editor.problems('apps/a.yaml').toEqual([]);
    writeFiles(editor.folder, { 'a.tmp': WRONG });
    renameSync(path.join(editor.folder, 'a.tmp'), path.join(editor.folder, 'apps/a.yaml'));
    await editor.problems('apps/a.yaml').toEqual(FOUND);
    remove(editor, 'apps/a.yaml');
    await editor.problems('apps/a.yaml').toEqual([]);
  });

  test('a folder that is created, replaced and moved, and later changes in it', async () => {
    const editor = await startWithoutWatcher({});
    writeFiles(editor.folder, { 'apps/deep/a.yaml': WRONG });
    await editor.problems('apps/deep/a.yaml').toEqual(FOUND);
    remove(editor, 'apps');
    writeFiles(editor.folder, { 'apps/deep/b.yaml': RIGHT });
    await editor.problems('apps/deep/a.yaml').toEqual([]);
    writeFiles(editor.folder, { 'apps/deep/b.yaml': WRONG });
    await editor.problems('apps/deep/b.yaml').toEqual(FOUND);
    renameSync(path.join(editor.folder, 'apps'), path.join(editor.folder, 'moved'));
    await editor.problems('moved/deep/b.yaml').toEqual(FOUND);
    await editor.problems('apps/deep/b.yaml').toEqual([]);
    writeFiles(editor.folder, { 'moved/deep/b.yaml': RIGHT });
    await editor.problems('moved/deep/b.yaml').toEqual([]);
  });

  test('changes in a folder that git no longer ignores', async () => {
    const editor = await startWithoutWatcher({ '.gitignore': 'out/', 'out/a.yaml': WRONG });
    writeFiles(editor.folder, { '.gitignore': '' });
    await editor.problems('out/a.yaml').toEqual(FOUND);
    writeFiles(editor.folder, { 'out/a.yaml': RIGHT });
    await editor.problems('out/a.yaml').toEqual([]);
  });
});

describeWithPrograms('for a client without a watcher', ['helm'], () => {
  test('a chart is rendered again when a file that is no manifest changes', async () => {
    const helpers = (app: string) => ({ 'app/templates/_helpers.tpl': `{{ define "app" }}${app}{{ end }}` });
    const template = yaml(...WRONG).replace('chekcout', '{{ include "app" . }}');
    const editor = await startWithoutWatcher({
      ...chartFiles('app', { 'templates/a.yaml': template }),
      ...helpers('chekcout'),
    });
    await editor.problems('app/templates/a.yaml').toEqual(FOUND);
    writeFiles(editor.folder, helpers('checkout'));
    await editor.problems('app/templates/a.yaml').toEqual([]);
  });
});

test('the server watches by itself when the client refuses to', async () => {
  const editor = launchServer({ 'a.yaml': WRONG });
  const initialized = editor.initialize({});
  editor.connection.onRequest('client/registerCapability', () => new ResponseError(-32603, 'Not now.'));
  await initialized;
  await editor.problems('a.yaml').toEqual(FOUND);
  writeFiles(editor.folder, { 'a.yaml': RIGHT });
  await editor.problems('a.yaml').toEqual([]);
});

test.for([
  ['a client that watches, and says nothing', startServer],
  ['a client without a watcher', startWithoutWatcher],
] as const)('with %s, findings go and come back with the workspace folder', async ([, start]) => {
  const editor = await start({ 'a.yaml': WRONG });
  await editor.problems('a.yaml').toEqual(FOUND);
  remove(editor);
  await editor.problems('a.yaml').toEqual([]);
  await editor.type('open.yaml', WRONG);
  await editor.problems('open.yaml').toEqual(FOUND);
  await editor.close('open.yaml');
  writeFiles(editor.folder, { 'b.yaml': WRONG });
  await editor.problems('b.yaml').toEqual(FOUND);
});

test('a workspace folder that is replaced at once is still watched', async () => {
  const editor = await startWithoutWatcher({ 'a.yaml': WRONG });
  await editor.problems('a.yaml').toEqual(FOUND);
  remove(editor);
  mkdirSync(editor.folder);
  await editor.problems('a.yaml').toEqual([]);
  writeFiles(editor.folder, { 'b.yaml': WRONG });
  await editor.problems('b.yaml').toEqual(FOUND);
});

test.skipIf(process.platform === 'win32')('the server works on when its working directory is deleted', async () => {
  const cwd = temporaryFolder({});
  const editor = launchServer({}, { cwd });
  rmSync(cwd, { recursive: true });
  await editor.initialize({}, undefined, { workspaceFolders: null });
  await editor.type('untitled:Untitled-1', WRONG);
  await editor.problems('untitled:Untitled-1').toEqual(FOUND);
  expect(await editor.codeActions('untitled:Untitled-1', 'chekcout')).not.toEqual([]);
});
