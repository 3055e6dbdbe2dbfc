import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { createProtocolConnection } from 'vscode-languageserver/node';
import { FAULT_EVERY, policyOf } from './workspace.mjs';

const MS_BETWEEN_REQUESTS = 50;

/**
 * Starts the language server on a workspace of `writeWorkspace`, with one policy open.
 * @param jobsFolder Where the jobs are, within the workspace.
 */
export async function startServer(nodeArgs, folder, jobs, jobsFolder = '.') {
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
  // As in VS Code, the client watches the files.
  const capabilities = { workspace: { didChangeWatchedFiles: { dynamicRegistration: true } } };
  connection.onRequest('client/registerCapability', () => null);
  await connection.sendRequest('initialize', { processId: process.pid, capabilities, workspaceFolders });
  const indexed = until(() => faulty.size === jobs / FAULT_EVERY);
  await connection.sendNotification('initialized', {});

  const file = path.join(folder, jobsFolder, policyOf(2, false)[0]);
  const [uri, text] = [pathToFileURL(file).href, readFileSync(file, 'utf8')];
  let version = 1;
  await connection.sendNotification('textDocument/didOpen', {
    textDocument: { uri, languageId: 'yaml', version, text },
  });

  return {
    /** Resolves once every fault is published. */
    indexed,
    /** Asks for hover and completion in turn until then, and returns the milliseconds that each answer took. */
    async askWhileIndexing() {
      const lines = text.split('\n');
      const line = lines.findIndex((each) => each.includes('ray.io/cluster'));
      const params = { textDocument: { uri }, position: { line, character: lines[line].length - 1 } };
      const times = [];
      do {
        const start = performance.now();
        await connection.sendRequest(`textDocument/${times.length % 2 === 0 ? 'hover' : 'completion'}`, params);
        times.push(performance.now() - start);
      } while (await Promise.race([indexed, setTimeout(MS_BETWEEN_REQUESTS, true)]));
      return times;
    },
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
    /** Asks for an overview and draws it, and returns the milliseconds that both took. */
    async drawOverview(region, draw) {
      const start = performance.now();
      const { graph } = await connection.sendRequest('jobnet/overview', region);
      const picture = draw(graph);
      const time = performance.now() - start;
      if (!picture.includes(`>Needed, blocked: ${jobs / FAULT_EVERY}<`))
        throw new Error('The overview misses a fault.');
      return time;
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
