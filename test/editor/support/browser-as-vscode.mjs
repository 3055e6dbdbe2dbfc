#!/usr/bin/env node
// Takes the arguments that @vscode/test-electron gives to VS Code, and runs the tests in code-server and Chromium.
import { parseArgs } from 'node:util';
import { startCodeServer } from '../../../scripts/lib/code-server.mjs';
import { openPage, workbenchAddress } from './chromium.mjs';
import { PATIENCE } from './patience.mjs';

const CHATTER = /connection token|Creating a socket|grace time|builtin extensions|Service Worker/;

const { values, positionals } = parseArgs({ strict: false });
const { extensionDevelopmentPath, extensionTestsPath } = values;
const [folder] = positionals;

// Every test reports within its own time limit, so a longer silence means that the editor is stuck.
const watchdog = setTimeout(() => {
  console.error('The editor stopped reporting.');
  process.exit(1);
}, 6 * PATIENCE);

const server = await startCodeServer({ folder });
const { browser, page } = await openPage();
await page.exposeFunction('codeAutomationLog', (_level, args) => {
  if (CHATTER.test(args[0])) return;
  watchdog.refresh();
  console.log(...args);
});
await page.exposeFunction('codeAutomationExit', async (code) => {
  await browser.close();
  process.exit(code);
});
await page.goto(workbenchAddress(server.address, folder, { extensionDevelopmentPath, extensionTestsPath }));
