import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { CompletionList, Hover, Location, TextDocumentEdit, TextEdit } from 'vscode-languageserver';
import { GENERATE_REQUEST, TARGETS_REQUEST, type GenerateResult, type TargetInfo } from '../../server/src/lsp/protocol';
import { temporaryFolder, writeFiles } from '../support/folder';
import { launchServer, startServer } from '../support/lsp';
import { deployment, env, object, pods, policy, rayCluster, rayClusterSpec, yaml } from '../support/manifests';

const UNTITLED = 'untitled:Untitled-1';
const OWN_PODS = { 'ray.io/cluster': 'demo' };
const POLICY = policy('demo', OWN_PODS, { ingress: [{ from: [pods(OWN_PODS)] }] });
const FILES = {
  'cluster.yaml': rayCluster('demo'),
  'notebook.yaml': deployment('notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc:10001' })),
};

test.for([UNTITLED, 'untitled:/home/me/new%20policy.yaml', 'untitled:/home/me/kustomization.yaml'])(
  '%s is checked against the workspace, and a fix edits it',
  async (name) => {
    const editor = await startServer(FILES);
    await editor.type(name, POLICY);
    await editor.problems(name).toEqual(['client-port-blocked']);
    const [{ edit }] = await editor.codeActions(name, 'ingress', ['quickfix']);
    expect(Object.keys(edit!.changes!)).toEqual([name]);
    await editor.apply(edit!);
    await editor.problems(name).toEqual([]);
  },
);

test('has hover, definitions and completion', async () => {
  const editor = await startServer(FILES);
  await editor.type(UNTITLED, POLICY);
  await editor.problems(UNTITLED).toEqual(['client-port-blocked']);
  const selector = editor.at(UNTITLED, 'cluster: |demo');
  expect(JSON.stringify(await editor.request<Hover>('textDocument/hover', selector))).toContain('2 pod groups');
  const [definition] = await editor.request<Location[]>('textDocument/definition', selector);
  expect(definition.uri).toBe(editor.uri('cluster.yaml'));
  const labelsAt = async (place: object) =>
    (await editor.request<CompletionList>('textDocument/completion', place)).items.map(({ label }) => label);
  expect(await labelsAt(selector)).toContain('demo');
  await editor.type('untitled:Untitled-2', '');
  expect(await labelsAt(editor.at('untitled:Untitled-2', ''))).toContain('default-deny');
});

test('its findings move to the file when it is saved under a name', async () => {
  const editor = await startServer(FILES);
  await editor.type(UNTITLED, POLICY);
  await editor.problems(UNTITLED).toEqual(['client-port-blocked']);
  writeFiles(editor.folder, { 'policy.yaml': POLICY });
  await editor.type('policy.yaml');
  await editor.close(UNTITLED);
  await editor.problems(UNTITLED).toEqual([]);
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
});

test('what it caused in other files goes when it closes, and no file is read in its place', async () => {
  const cwd = temporaryFolder({ 'untitled:/Untitled-1': FILES['notebook.yaml'] });
  const editor = await startServer({ 'cluster.yaml': rayCluster('demo'), 'policy.yaml': POLICY }, {}, { cwd });
  await editor.type(UNTITLED, FILES['notebook.yaml']);
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  const [{ relatedInformation }] = editor.diagnostics.get(editor.uri('policy.yaml'))!;
  expect(relatedInformation!.map(({ location }) => location.uri)).toContain(UNTITLED);
  await editor.close(UNTITLED);
  await editor.problems('policy.yaml').toEqual([]);
});

test('is left alone in another language', async () => {
  const editor = await startServer(FILES);
  const textDocument = { uri: 'untitled:notes', languageId: 'markdown', version: 1, text: yaml(rayCluster('other')) };
  await editor.connection.sendNotification('textDocument/didOpen', { textDocument });
  const targets = await editor.request<TargetInfo[]>(TARGETS_REQUEST, {});
  expect(targets.map(({ label }) => label)).toEqual(['RayCluster/demo']);
});

test('works in a window with no folder', async () => {
  const editor = launchServer({});
  await editor.initialize({}, undefined, { workspaceFolders: null });
  await editor.type(UNTITLED, [...Object.values(FILES), POLICY]);
  await editor.problems(UNTITLED).toEqual(['client-port-blocked']);
  await editor.close(UNTITLED);
  await editor.problems(UNTITLED).toEqual([]);
});

test('takes the policies and the labels that are generated for a job in it', async () => {
  const editor = await startServer({});
  await editor.type(UNTITLED, object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec() } }));
  const [{ id: target, description }] = await editor.request<TargetInfo[]>(TARGETS_REQUEST, {});
  expect(description).toBe('ml · Untitled-1');
  const { edit, review } = await editor.request<GenerateResult>(GENERATE_REQUEST, { target });
  expect(review.steps[0]).toBe('Add the policies to Untitled-1.');
  expect(edit.documentChanges).toMatchObject([{ textDocument: { uri: UNTITLED } }]);

  await editor.apply({ changes: { [UNTITLED]: (edit.documentChanges![0] as TextDocumentEdit).edits as TextEdit[] } });
  expect(editor.text(UNTITLED)).toMatch(/kind: RayJob[^]*jobnet\/job: rayjob-etl[^]*^---\n[^]*kind: NetworkPolicy/m);
  expect((await editor.request<GenerateResult>(GENERATE_REQUEST, { target })).files).toEqual([]);
  expect(readdirSync(editor.folder)).toEqual([]);
});
