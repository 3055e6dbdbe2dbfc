import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  CancellationTokenSource,
  DiagnosticSeverity,
  LSPErrorCodes,
  type CompletionList,
} from 'vscode-languageserver/node';
import {
  TERMINAL_MISSED_CODE,
  type CompareResult,
  type DryRunNotes,
  type ValidateResult,
} from '../../server/src/lsp/cluster-protocol';
import { createCertificate, type Certificate } from '../support/certificates';
import { temporaryFolder } from '../support/folder';
import { CALLERS, replica, TEAM_NAMESPACES, TEAM_POLICY } from '../support/live';
import { startServer } from '../support/lsp';
import { defaultDeny, policy, rayCluster, yaml } from '../support/manifests';
import { askingUser, deviceCodeUser, startMockCluster } from '../support/mock-cluster';
import { describeWithPrograms } from '../support/programs';
import type { Files } from '../support/workspace';

async function start(files: Files, options = {}, certificate?: Certificate) {
  const KUBECONFIG = path.join(temporaryFolder(), 'kubeconfig');
  const mock = await startMockCluster(KUBECONFIG, [...TEAM_NAMESPACES, TEAM_POLICY, replica('legacy', 1)], certificate);
  onTestFinished(() => mock.stop());
  return { mock, editor: await startServer(files, options, { env: { ...process.env, KUBECONFIG } }) };
}

test('the cluster is read when asked for, shown read-only, and forgotten on disconnecting', async () => {
  const { mock, editor } = await start(CALLERS);
  expect(await editor.request('jobnet/cluster/contexts', {})).toMatchObject([{ name: 'mock', isCurrent: true }]);
  expect(mock.calls).toEqual([]);

  expect(await editor.request('jobnet/cluster/connect', {})).toMatchObject({ context: 'mock' });
  await editor.problems('shop.yaml').toEqual(['service-traffic-blocked']);
  const [{ relatedInformation }] = editor.diagnostics.get(editor.uri('shop.yaml'))!;
  const { uri, range } = relatedInformation![0].location;
  expect(uri).toBe('jobnet-cluster:/mock/ml/NetworkPolicy/teams.yaml');
  const text = await editor.request<string>('jobnet/cluster/document', { uri });
  expect(text.split('\n')[range.start.line]).toContain('from:');

  await editor.request('jobnet/cluster/disconnect', {});
  await editor.problems('shop.yaml').toEqual([]);
  expect(await editor.request('jobnet/cluster/document', { uri })).toBeNull();
});

test('completion offers the labels of running pods, and rename leaves the cluster alone', async () => {
  const { editor } = await start({ ...CALLERS, 'policy.yaml': policy('p', { app: 'x' }) });
  await editor.request('jobnet/cluster/connect', {});
  await editor.problems('shop.yaml').toEqual(['service-traffic-blocked']);
  const { items } = await editor.request<CompletionList>(
    'textDocument/completion',
    editor.at('policy.yaml', 'app: |x'),
  );
  expect(items.map(({ label }) => label)).toContain('legacy');
  const rename = editor.request('textDocument/rename', { ...editor.at('api.yaml', 'app: a|pi'), newName: 'gateway' });
  await expect(rename).rejects.toThrow('is in the cluster');
});

test('an untrusted workspace contacts nothing', async () => {
  const { mock, editor } = await start(CALLERS, { trusted: false });
  for (const request of ['contexts', 'connect', 'compare', 'validate'])
    await expect(editor.request(`jobnet/cluster/${request}`, {})).rejects.toThrow('trusted workspace');
  expect(mock.calls).toEqual([]);
});

test('a failed or cancelled reading leaves the analysis as it was', async () => {
  const { mock, editor } = await start({ 'all.yaml': [rayCluster('demo'), defaultDeny()] });
  mock.intercept = () => ({ status: 401 });
  await expect(editor.request('jobnet/cluster/connect', {})).rejects.toThrow('has expired');

  const source = new CancellationTokenSource();
  mock.intercept = () => (source.cancel(), 'hang');
  const reading = editor.connection.sendRequest('jobnet/cluster/connect', {}, source.token);
  await expect(reading).rejects.toMatchObject({ code: LSPErrorCodes.RequestCancelled });
  await editor.problems('all.yaml').toContain('job-traffic-blocked');
});

test('compare takes the text of open editors', async () => {
  const { editor } = await start(CALLERS);
  await editor.type('policy.yaml', yaml(TEAM_POLICY).replace('8080', '9090'));
  const { text } = await editor.request<CompareResult>('jobnet/cluster/compare', { uri: editor.uri('policy.yaml') });
  expect(text).toContain('ml/NetworkPolicy/teams differs in spec.ingress (policy.yaml:4)');
});

test('validate marks written policies, drafts, and the job of a generated one', async () => {
  const { mock, editor } = await start({ 'policy.yaml': TEAM_POLICY, 'ray.yaml': rayCluster('demo') });
  const causes = [{ field: 'spec.ingress[0].ports[0].port', message: 'Forbidden' }];
  mock.intercept = ({ method }) => (method === 'POST' ? { status: 422, body: { details: { causes } } } : undefined);
  const validate = (params: object) => editor.request<ValidateResult>('jobnet/cluster/validate', params);
  const starts = ({ files }: ValidateResult) => files.map(({ uri, diagnostics }) => [uri, diagnostics[0].range.start]);

  const port = editor.at('policy.yaml', '8080').position;
  expect(starts(await validate({ uri: editor.uri('ray.yaml') }))).toEqual([
    [editor.uri('policy.yaml'), port],
    [editor.uri('ray.yaml'), editor.at('ray.yaml', 'demo').position],
  ]);
  expect(starts(await validate({ uri: 'untitled:draft', draft: yaml(TEAM_POLICY) }))).toEqual([
    ['untitled:draft', port],
  ]);
});

test('a dry run that is redirected is no fault of the policy', async () => {
  const { mock, editor } = await start({ 'policy.yaml': TEAM_POLICY });
  mock.intercept = ({ method }) => (method === 'POST' ? { status: 307, headers: { Location: '/login' } } : undefined);
  const { files } = await editor.request<ValidateResult>('jobnet/cluster/validate', {});
  const [{ message, severity }] = files[0].diagnostics;
  expect(message).toContain('the server redirects it');
  expect(severity).toBe(DiagnosticSeverity.Information);
});

/** Starts with a server that warns about every policy, and follows the notes that are left. */
async function startWithNotes(files: Files) {
  const { mock, editor } = await start(files);
  const warning = { status: 201, headers: { Warning: '299 - "spec.podSelector: is odd"' } };
  mock.intercept = ({ method }) => (method === 'POST' ? warning : undefined);
  const namesIn = (notes: DryRunNotes) => notes.files.map(({ uri }) => path.basename(uri)).sort();
  const updates: string[][] = [];
  editor.connection.onNotification('jobnet/cluster/dryRunNotes', (notes) => void updates.push(namesIn(notes)));
  const validate = () => editor.request<ValidateResult>('jobnet/cluster/validate', {});
  return {
    mock,
    editor,
    warning,
    listNamesIn: namesIn,
    validate,
    left: expect.poll(() => updates.at(-1), { timeout: 30_000 }),
  };
}

const POLICIES = { 'a.yaml': policy('a', {}), 'b.yaml': policy('b', {}), 'c.yaml': policy('c', {}) };

test('a dry-run note goes when its file changes, in the editor or on disk', async () => {
  const { editor, listNamesIn: namesIn, validate, left } = await startWithNotes(POLICIES);
  expect(namesIn(await validate())).toEqual(['a.yaml', 'b.yaml', 'c.yaml']);
  await editor.type('a.yaml', `# The note would be a line off.\n${editor.text('a.yaml')}`);
  await left.toEqual(['b.yaml', 'c.yaml']);
  writeFileSync(path.join(editor.folder, 'b.yaml'), yaml(policy('b', { app: 'b' })));
  await editor.onChangedOnDisk({ 'b.yaml': 'changed' });
  await left.toEqual(['c.yaml']);
});

test('a dry-run note goes when another file changes its policy', async () => {
  const kustomization = (namespace: string) => `resources: [a.yaml]\nnamespace: ${namespace}\n`;
  const files = { 'a.yaml': POLICIES['a.yaml'], 'kustomization.yaml': kustomization('ml') };
  const { editor, listNamesIn: namesIn, validate, left } = await startWithNotes(files);
  expect(namesIn(await validate())).toEqual(['a.yaml']);
  await editor.type('kustomization.yaml', kustomization('web'));
  await left.toEqual([]);
});

test('a policy that is edited while the API server answers gets no note', async () => {
  const { mock, editor, warning, listNamesIn: namesIn, validate } = await startWithNotes(POLICIES);
  mock.intercept = async ({ method }) => {
    if (method !== 'POST') return undefined;
    await editor.type('a.yaml', policy('a', { app: 'a' }));
    // An answer shows that the server has got the edit.
    await editor.request('textDocument/hover', editor.at('a.yaml', 'app'));
    return warning;
  };
  const result = await validate();
  expect(namesIn(result)).toEqual(['b.yaml', 'c.yaml']);
  expect(result.summary).toContain('Run it again for the 1 policy edited since.');
});

describeWithPrograms('a device code', ['openssl'], () => {
  test('is shown while its program waits, as progress if the client asks for that', async () => {
    const { mock, editor } = await start(CALLERS, {}, createCertificate('server'));
    const prompt = expect.stringContaining('https://login.test/device and enter the code ABCD-1234');
    const messages: unknown[] = [];
    editor.connection.onNotification('window/showMessage', (message) => void messages.push(message));
    for (const [params, shown] of [
      [{}, messages],
      [{ workDoneToken: 'login' }, editor.progress],
    ] as const) {
      const approval = path.join(temporaryFolder(), 'approval');
      mock.logInAs(deviceCodeUser(approval));
      const connecting = editor.request('jobnet/cluster/connect', params);
      await expect.poll(() => shown.at(-1), { timeout: 30_000 }).toMatchObject({ message: prompt });
      writeFileSync(approval, '');
      expect(await connecting).toMatchObject({ context: 'mock' });
    }
    expect(messages).toHaveLength(1);
    expect(editor.progress.at(-1)).toEqual({ kind: 'end' });
  });
});

describeWithPrograms('a failed login', ['openssl'], () => {
  test('has a code of its own only if a terminal could help', async () => {
    const { mock, editor } = await start(CALLERS, {}, createCertificate('server'));
    const { exec } = askingUser('IfAvailable');
    for (const [fields, code] of [
      [{}, TERMINAL_MISSED_CODE],
      [{ interactiveMode: 'Always' }, TERMINAL_MISSED_CODE],
      [{ interactiveMode: 'Never' }, LSPErrorCodes.RequestFailed],
      [{ command: 'no-login' }, LSPErrorCodes.RequestFailed],
    ] as const) {
      mock.logInAs({ exec: { ...exec, ...fields } });
      await expect(editor.request('jobnet/cluster/connect', {})).rejects.toMatchObject({ code });
    }
  });
});
