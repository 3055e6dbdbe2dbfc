import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deployment, policy } from '../../support/manifests';
import { example, openWorkbench } from '../support/browser';
import { writeFiles } from '../support/files';
import type { Workbench } from '../support/workbench';

const NO_MANIFESTS = {
  'package.json': '{ "name": "shop" }',
  'compose.yaml': 'services:\n  web:\n    image: nginx\n',
  'node_modules/lib/policy.yaml': example['ray/notebook-policy.yaml'],
};

test('a folder of manifests fills the Problems panel with no file open', async () => {
  const editor = await openWorkbench({ files: example });
  await (await editor.showProblems()).filter({ hasText: 'client-port-blocked' }).waitFor();
  expect(await editor.page.locator('.editor-group-container .tab').count()).toBe(0);
  await editor.screenshot('problems-with-no-file-open');
});

test.runIf(process.platform === 'linux')(
  'a window without manifests starts no server, until one is written',
  async () => {
    const editor = await openWorkbench({ files: NO_MANIFESTS, open: 'compose.yaml' });
    await editor.runCommand('Developer: Show Running Extensions');
    await editor.page.locator('.runtime-extensions-editor .extension', { hasText: 'JobNet' }).waitFor();
    await editor.openFile('package.json');
    await editor.openFile('compose.yaml');
    expect(countServers(editor)).toBe(0);

    const items = [deployment('checkout'), policy('p', { app: 'chekcout' })];
    writeFiles(editor.folder, { 'list.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
    await (await editor.showProblems('selector-matches-nothing')).waitFor();
    expect(countServers(editor)).toBe(1);
  },
);

test.runIf(process.platform === 'linux')('an empty YAML file starts the server', async () => {
  const editor = await openWorkbench({ files: { 'policy.yaml': '' }, open: 'policy.yaml' });
  await expect.poll(() => countServers(editor)).toBe(1);
});

/** A server's working directory is its window's folder. */
function countServers({ folder }: Workbench) {
  const isServer = (pid: string) => {
    try {
      return (
        readlinkSync(`/proc/${pid}/cwd`) === folder &&
        readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('cli.js\0lsp')
      );
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter(isServer).length;
}
