import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { runTests, TestRunFailedError } from '@vscode/test-electron';
import { build } from 'esbuild';
import { QUIET_SETTINGS, writeSettings } from '../../../scripts/lib/code-server.mjs';
import { exampleFolder, root } from '../../../scripts/lib/paths.mjs';

const OUTPUT = path.join(root, 'out/editor');

/** Runs test files inside the editor, on a copy of the example workspace, and says whether they passed. */
export async function runApiSuite(editor, files) {
  await compile(files);
  const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), 'jobnet-api-')));
  const [workspace, profile, report] = ['workspace', 'profile', 'report.json'].map((name) => path.join(scratch, name));
  cpSync(exampleFolder, workspace, { recursive: true });
  writeSettings(profile, QUIET_SETTINGS);
  try {
    await runTests({
      vscodeExecutablePath: editor,
      extensionDevelopmentPath: root,
      extensionTestsPath: path.join(OUTPUT, 'support/mocha-main.js'),
      extensionTestsEnv: {
        JOBNET_TEST_REPORT: report,
        JOBNET_TEST_EXAMPLE: exampleFolder,
        KUBECONFIG: path.join(scratch, 'kubeconfig'),
      },
      launchArgs: [workspace, `--user-data-dir=${profile}`],
    });
    // An extension host that crashes can still exit with 0, so only the suite's own report counts.
    if (existsSync(report) && JSON.parse(readFileSync(report, 'utf8')).passes > 0) return true;
    console.error('The editor exited before any test had been reported.');
    return false;
  } catch (error) {
    if (error instanceof TestRunFailedError) return false;
    throw error;
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function compile(files) {
  rmSync(OUTPUT, { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: ['test/editor/support/mocha-main.ts', ...files],
    outbase: 'test/editor',
    outdir: OUTPUT,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    external: ['vscode', 'mocha'],
  });
}
