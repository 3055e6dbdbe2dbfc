// Runs the editor suites on the current build. Arguments keep only the files whose path contains one of them.
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { noCache, root } from '../../scripts/lib/paths.mjs';
import { runVitest } from '../../scripts/lib/run.mjs';
import { packageExtension } from '../../scripts/lib/vsix.mjs';
import { runApiSuite } from './support/api-suite.mjs';
import { canRunInBrowser, findEditor } from './support/editors.mjs';

Object.assign(process.env, noCache);

const filters = process.argv.slice(2).map((filter) => path.normalize(filter));
const apiFiles = testFiles('api');
const browserFiles = testFiles('browser');

if (apiFiles.length + browserFiles.length === 0) {
  console.error(`No editor test file matches ${filters.join(' or ')}.`);
  process.exit(1);
}
const results = [
  apiFiles.length === 0 || (await runApiTests()),
  browserFiles.length === 0 || (await runBrowserTests()),
];
process.exitCode = results.every(Boolean) ? 0 : 1;

function testFiles(suite) {
  const folder = path.join('test/editor', suite);
  return readdirSync(path.join(root, folder), { recursive: true })
    .map((file) => path.join(folder, file))
    .filter((file) => file.endsWith('.spec.ts'))
    .filter((file) => filters.length === 0 || filters.some((filter) => file.includes(filter)))
    .sort();
}

async function runApiTests() {
  const editor = await findEditor();
  if (!editor) return skip('The API tests need VS Code and a display, or code-server and Chromium.');
  return runApiSuite(editor, apiFiles);
}

async function runBrowserTests() {
  if (!canRunInBrowser()) return skip('The browser tests need code-server and Chromium.');
  await packageExtension();
  return runVitest(['--config', 'test/editor/vitest.config.mjs', ...browserFiles]);
}

/** Says loudly that tests did not run, and returns whether that is acceptable. */
function skip(reason) {
  const acceptable = process.env.CI !== 'true';
  const rule = '!'.repeat(100);
  console.error(`\n${rule}\nEDITOR TESTS ${acceptable ? 'SKIPPED' : 'FAILED'}. ${reason}\n${rule}\n`);
  return acceptable;
}
