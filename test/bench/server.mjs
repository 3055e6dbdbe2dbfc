import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { createProtocolConnection } from 'vscode-languageserver/node';
import { FAULT_EVERY, policyOf } from './workspace.mjs';

/** Starts the language server on a workspace of `writeWorkspace`, and waits until it has published every fault. */
export async function startServer(nodeArgs, folder, jobs) {
  const child = spawn(process.execPath, ['--expose-gc', ...nodeArgs, 'lsp', '--stdio'], {
    stdio: ['pipe', 'pipe', 'inherit', 'ipc'],
  });
  const connection = createProtocolConnection(child.stdout, child.stdin);
  const faulty = new Set();
  let onPublished = () => {};
  connection.onNotification('textDocument/publishDiagnostics', ({ uri, diagnostics }) => {
    if (diagnostics.some(({ code }) => code === 'job-traffic-blocked')) faulty.add(uri);
    else faulty.delete(uri);
    onPublished();
  });
  const until = (condition) => new Promise((resolve) => (onPublished = () => condition() && resolve()));

  connection.listen();
  const workspaceFolders = [{ uri: pathToFileURL(folder).href, name: 'bench' }];
  await connection.sendRequest('initialize', { processId: process.pid, capabilities: {}, workspaceFolders });
  const indexed = until(() => faulty.size === jobs / FAULT_EVERY);
  await connection.sendNotification('initialized', {});
  await indexed;

  const [name, text] = policyOf(2, false);
  const uri = pathToFileURL(path.join(folder, name)).href;
  let version = 1;
  await connection.sendNotification('textDocument/didOpen', {
    textDocument: { uri, languageId: 'yaml', version, text },
  });

  return {
    /** Breaks or mends one policy, and returns the milliseconds until its diagnostics say so. */
    async edit() {
      const isFaulty = !faulty.has(uri);
      const contentChanges = [{ text: policyOf(2, isFaulty)[1] }];
      const published = until(() => faulty.has(uri) === isFaulty);
      const start = performance.now();
      await connection.sendNotification('textDocument/didChange', {
        textDocument: { uri, version: ++version },
        contentChanges,
      });
      await published;
      return performance.now() - start;
    },
    async memory() {
      child.send('memory');
      return (await once(child, 'message'))[0];
    },
    stop() {
      connection.dispose();
      child.kill();
    },
  };
}
