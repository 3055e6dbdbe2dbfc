import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CancellationTokenSource, LSPErrorCodes, type CompletionList } from 'vscode-languageserver/node';
import type { CompareResult, ValidateResult } from '../../server/src/lsp/cluster-protocol';
import { temporaryFolder } from '../support/folder';
import { CALLERS, replica, TEAM_NAMESPACES, TEAM_POLICY } from '../support/live';
import { startServer } from '../support/lsp';
import { defaultDeny, policy, rayCluster, yaml } from '../support/manifests';
import { startMockCluster } from '../support/mock-cluster';
import type { Files } from '../support/workspace';

async function start(files: Files, options = {}) {
  const KUBECONFIG = path.join(temporaryFolder(), 'kubeconfig');
  const mock = await startMockCluster(KUBECONFIG, [...TEAM_NAMESPACES, TEAM_POLICY, replica('legacy', 1)]);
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
