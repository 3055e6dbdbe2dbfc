import { expect, test } from 'vitest';
import {
  ResponseError,
  type ClientCapabilities,
  type CodeLens,
  type Command,
  type Hover,
  type WorkspaceEdit,
} from 'vscode-languageserver';
import { CAPABILITIES, launchServer } from '../support/lsp';
import { deployment, env, pods, policy, rayCluster } from '../support/manifests';

const OWN_PODS = { 'ray.io/cluster': 'demo' };
const FILES = {
  'my_cluster.yaml': rayCluster('demo'),
  'policy.yaml': policy('demo', OWN_PODS, { ingress: [{ from: [pods(OWN_PODS)] }] }),
  'notebook.yaml': deployment('notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc:10001' })),
};

/** Starts the server for a client that declares this much, and notes the method of every message that it sends. */
async function start(capabilities: ClientCapabilities) {
  const editor = launchServer(FILES);
  let output = '';
  editor.server.stdout!.on('data', (chunk) => (output += chunk));
  const { capabilities: served } = await editor.initialize({}, undefined, { capabilities });
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  const methods = () => [...new Set(Array.from(output.matchAll(/"method":"(.*?)"/g), ([, method]) => method))];
  return { editor, served, methods };
}

test('a client that declares nothing gets no request, and no notification but diagnostics', async () => {
  const { editor, served, methods } = await start({});
  await editor.type('notebook.yaml', deployment('notebook'));
  await editor.problems('policy.yaml').toEqual([]);
  expect(await editor.request('textDocument/codeLens', editor.at('policy.yaml', ''))).toHaveLength(1);
  expect(methods()).toEqual(['textDocument/publishDiagnostics']);
  expect(served.renameProvider).toBe(true);
  expect(served).not.toHaveProperty('codeActionProvider');
  expect(served).not.toHaveProperty('positionEncoding');
});

test.for([
  [{}, []],
  [{ relatedInformation: true }, ['relatedInformation']],
  [{ codeDescriptionSupport: true }, ['codeDescription']],
] as const)('with %j, a diagnostic adds %j', async ([publishDiagnostics, added]) => {
  const { editor } = await start({ textDocument: { ...CAPABILITIES.textDocument, publishDiagnostics } });
  const [published] = editor.diagnostics.get(editor.uri('policy.yaml'))!;
  expect(Object.keys(published).sort()).toEqual(['code', 'message', 'range', 'severity', 'source', ...added].sort());
  const [fix] = await editor.codeActions('policy.yaml', 'ingress');
  expect(fix.diagnostics).toEqual([published]);
});

test.for([undefined, ['plaintext' as const, 'markdown' as const]])(
  'a hover is plain text for the formats %j',
  async (contentFormat) => {
    const { editor } = await start({ textDocument: { hover: { contentFormat } } });
    const { contents } = await editor.request<Hover>('textDocument/hover', editor.at('policy.yaml', 'cluster: |demo'));
    expect(contents).toEqual({
      kind: 'plaintext',
      value: expect.stringMatching(
        /^Selects 2 pod groups\n\n- ml\/RayCluster\/demo\/head\n {2}- ray.io\/cluster.*demo/,
      ),
    });
    expect(JSON.stringify(contents)).not.toMatch(/[*`]|file:/);
  },
);

test('a fix is only marked as preferred for a client that knows the mark', async () => {
  const { codeActionLiteralSupport } = CAPABILITIES.textDocument.codeAction;
  const { editor } = await start({ textDocument: { codeAction: { codeActionLiteralSupport } } });
  const [fix] = await editor.codeActions('policy.yaml', 'ingress');
  expect(Object.keys(fix).sort()).toEqual(['diagnostics', 'edit', 'kind', 'title']);
});

test('a client that takes only commands gets its fixes as commands', async () => {
  const { editor, served } = await start({ workspace: { applyEdit: true } });
  editor.connection.onRequest('workspace/applyEdit', async ({ edit }: { edit: WorkspaceEdit }) => {
    await editor.apply(edit);
    return { applied: true };
  });
  const [fix] = (await editor.codeActions('policy.yaml', 'ingress')) as unknown as Command[];
  expect(served).toMatchObject({ codeActionProvider: true, executeCommandProvider: { commands: [fix.command] } });
  await editor.request('workspace/executeCommand', fix);
  await editor.problems('policy.yaml').toEqual([]);
  await expect(editor.request('workspace/executeCommand', { command: 'other' })).rejects.toThrow('only command');
});

test('a client that refuses a progress bar, registrations and settings still gets findings and lenses', async () => {
  const editor = launchServer(FILES);
  const { workspace } = CAPABILITIES;
  const settings = { configuration: true, didChangeConfiguration: { dynamicRegistration: true } };
  void editor.initialize({}, undefined, {
    capabilities: { ...CAPABILITIES, workspace: { ...workspace, ...settings } },
  });
  for (const method of ['window/workDoneProgress/create', 'client/registerCapability', 'workspace/configuration'])
    editor.connection.onRequest(method, () => new ResponseError(-32603, 'Not now.'));
  await editor.problems('policy.yaml').toEqual(['client-port-blocked']);
  expect(await editor.request<CodeLens[]>('textDocument/codeLens', editor.at('policy.yaml', ''))).toHaveLength(1);
  expect(editor.progress).toEqual([]);
});
