import { spawn, type ChildProcess } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ErrorCodes } from 'vscode-languageserver';
import { CLI } from '../support/cli';
import { cluster, helmRelease, OWN_SOURCE } from '../support/flux';
import { temporaryFolder, writeFiles } from '../support/folder';
import { chartFiles } from '../support/helm';
import { launchServer, startServer, type Editor } from '../support/lsp';
import { deployment, yaml } from '../support/manifests';
import { isRunning, readStat } from '../support/processes';
import { describeWithPrograms } from '../support/programs';

const FILES = { 'api.yaml': deployment('api') };
const hover = (editor: Editor) => editor.request('textDocument/hover', editor.at('api.yaml', 'app: a|pi'));

test('a request before initialize is refused, and the server can still be initialized', async () => {
  const editor = launchServer(FILES);
  await expect(hover(editor)).rejects.toMatchObject({ code: ErrorCodes.ServerNotInitialized });
  await editor.initialize({});
  expect(await hover(editor)).toHaveProperty('contents');
});

test('a second initialize is refused', async () => {
  const editor = await startServer(FILES);
  const again = editor.request('initialize', { processId: null, capabilities: {} });
  await expect(again).rejects.toMatchObject({ code: ErrorCodes.InvalidRequest });
  expect(await hover(editor)).toHaveProperty('contents');
});

test('after shutdown, requests are refused and edits are dropped', async () => {
  const editor = await startServer(FILES);
  expect(await editor.connection.sendRequest('shutdown')).toBeNull();
  await editor.type('broken.yaml', 'apiVersion: v1\nkind: [');
  for (const method of ['textDocument/codeLens', 'jobnet/targets', 'shutdown', 'initialize']) {
    const request = editor.request(method, editor.at('api.yaml', ''));
    await expect(request).rejects.toMatchObject({ code: ErrorCodes.InvalidRequest });
  }
  await editor.connection.sendNotification('exit');
  expect(await editor.exited).toEqual([0, null]);
  expect(editor.published).toEqual([]);
});

test('exit without shutdown has the status 1', async () => {
  const editor = await startServer(FILES);
  await editor.connection.sendNotification('exit');
  expect(await editor.exited).toEqual([1, null]);
});

describeWithPrograms('a Helm that is still rendering', ['helm'], ({ helm }) => {
  const ENDLESS = '{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}';
  const RELEASE = helmRelease('app', { chart: { spec: { chart: './app', sourceRef: OWN_SOURCE } }, values: { a: 1 } });

  /** The release has inline values, which Helm gets in a temporary file. */
  function prepare() {
    const bin = temporaryFolder({ helm: `#!/bin/sh\necho $$ >> "$0.log"\nexec '${helm}' "$@"\n`, 'helm.log': '' });
    chmodSync(`${bin}/helm`, 0o755);
    const scratch = temporaryFolder({});
    const started = () => readFileSync(`${bin}/helm.log`, 'utf8').split('\n').filter(Boolean).map(Number);
    const running = () => started().filter(isRunning);
    onTestFinished(() => running().forEach((pid) => process.kill(pid, 'SIGKILL')));
    return {
      files: { ...chartFiles('app', { 'templates/a.yaml': ENDLESS }), ...cluster([RELEASE]) },
      env: { ...process.env, PATH: bin + delimiter + process.env.PATH, TMPDIR: scratch },
      async waitUntilBusy() {
        await expect.poll(() => running().some(isBusy), { timeout: 30_000 }).toBe(true);
        expect(readdirSync(scratch)).not.toEqual([]);
      },
      expectNothingLeft: () =>
        expect.poll(() => [...running(), ...readdirSync(scratch)], { timeout: 30_000 }).toEqual([]),
    };
  }

  const ENDINGS: Record<string, (editor: Editor, parent: ChildProcess) => unknown> = {
    shutdown: ({ connection }) => connection.sendRequest('shutdown'),
    exit: ({ connection }) => connection.sendNotification('exit'),
    'a closed pipe': ({ server }) => server.stdin!.end(),
    SIGTERM: ({ server }) => server.kill('SIGTERM'),
    SIGINT: ({ server }) => server.kill('SIGINT'),
    SIGHUP: ({ server }) => server.kill('SIGHUP'),
    'the death of the editor': (_, parent) => parent.kill('SIGKILL'),
    'a change to its chart': async (editor) => {
      writeFiles(editor.folder, { 'app/templates/a.yaml': yaml(deployment('api')) });
      await editor.onChangedOnDisk({ 'app/templates/a.yaml': 'changed' });
    },
  };

  const onLinux = test.runIf(process.platform === 'linux');

  onLinux.for(Object.keys(ENDINGS))('ends with %s, and its values are removed', async (ending) => {
    const { files, env, waitUntilBusy, expectNothingLeft } = prepare();
    const parent = spawn('cat');
    onTestFinished(() => void parent.kill());
    const editor = launchServer(files, { env });
    await editor.initialize({ trusted: true }, undefined, { processId: parent.pid });
    await waitUntilBusy();
    await ENDINGS[ending](editor, parent);
    await expectNothingLeft();
  });

  onLinux('ends with an interrupted command', async () => {
    const { files, env, waitUntilBusy, expectNothingLeft } = prepare();
    const command = spawn(process.execPath, [CLI, 'check'], { cwd: temporaryFolder(files), env });
    onTestFinished(() => void command.kill());
    await waitUntilBusy();
    command.kill('SIGINT');
    await expectNothingLeft();
  });
});

/** Half a second of its own processor time is past Helm's start-up. From then on, it outlives SIGINT and SIGTERM. */
function isBusy(pid: number) {
  return Number(readStat(pid)[11]) > 50;
}
