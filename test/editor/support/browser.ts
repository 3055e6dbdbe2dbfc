import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { startCodeServer } from '../../../scripts/lib/code-server.mjs';
import { exampleFolder, vsixFile } from '../../../scripts/lib/paths.mjs';
import { openPage, workbenchAddress } from './chromium.mjs';
import { readFiles, writeFiles, type Files } from './files';
import { Workbench } from './workbench';

export const example = readFiles(exampleFolder);

interface Options {
  files: Files;
  /** The file to show first. */
  open?: string;
  settings?: Record<string, unknown>;
  /** Added to the environment of the editor, and so of the language server. */
  env?: Record<string, string>;
  trusted?: boolean;
  vsix?: string;
  /** The folders of other extensions to install. */
  extensions?: string[];
}

/**
 * Opens files in a new editor that has the packaged extension installed, for the length of the current test.
 * A test that fails leaves a screenshot.
 */
export async function openWorkbench({ files, open, vsix = vsixFile, ...options }: Options) {
  const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), 'jobnet-browser-')));
  onTestFinished(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  const folder = path.join(scratch, 'workspace');
  writeFiles(folder, files);

  const server = await startCodeServer({ folder, vsix, ...options });
  onTestFinished(server.stop);
  const { browser, page } = await openPage();
  onTestFinished(() => browser.close());

  const workbench = new Workbench(page, folder);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') await workbench.screenshot(`failed-${task.name.replace(/\W+/g, '-')}`);
  });
  await page.goto(workbenchAddress(server.address, folder, open ? { openFile: path.join(folder, open) } : {}));
  await page
    .locator(open ? '.editor-group-container .view-line' : '.explorer-item')
    .first()
    .waitFor();
  return workbench;
}
