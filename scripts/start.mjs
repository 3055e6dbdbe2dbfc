// Shows JobNet at work on the example workspace, in the best editor that is installed.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { startCodeServer } from './lib/code-server.mjs';
import { exampleFolder, root, vsixFile } from './lib/paths.mjs';
import { findProgram } from './lib/programs.mjs';
import { run } from './lib/run.mjs';
import { packageExtension } from './lib/vsix.mjs';

const code = findProgram('code');
if (code) openInVsCode(copyExample());
else if (findProgram('code-server')) await openInCodeServer(copyExample());
else printFindings();

/** Copies the example for the editor, so that its faults are there to find again after they have been fixed. */
function copyExample() {
  const folder = path.join(realpathSync(mkdtempSync(path.join(tmpdir(), 'jobnet-'))), 'example');
  cpSync(exampleFolder, folder, { recursive: true });
  return folder;
}

function openInVsCode(folder) {
  console.log(`Opening a copy of the example in VS Code: ${folder}`);
  const args = ['--new-window', `--extensionDevelopmentPath=${root}`, folder, path.join(folder, 'README.md')];
  process.exitCode = run(code, args) ? 0 : 1;
}

async function openInCodeServer(folder) {
  await packageExtension();
  const server = await startCodeServer({ folder, vsix: vsixFile, settings: { 'workbench.startupEditor': 'readme' } });
  console.log(`
A copy of the example (${folder}) is open in code-server, with JobNet installed:

    ${server.address}

It asks for no password and answers only on this machine. Press Ctrl+C to stop it.`);
  await server.exited;
  console.error('code-server stopped.');
  process.exitCode = 1;
}

function printFindings() {
  const example = path.relative(root, exampleFolder);
  console.log(`Neither code nor code-server is on PATH. This is what JobNet finds in ${example}:\n`);
  // The example has faults, so findings (status 1) are the expected outcome.
  const { status } = spawnSync(process.execPath, ['dist/cli.js', 'check', example], { cwd: root, stdio: 'inherit' });
  console.log(`
To see these as you type, each with its quick fix, install VS Code and then the extension:

    npm run package
    code --install-extension ${path.basename(vsixFile)}`);
  process.exitCode = status === 1 ? 0 : status;
}
