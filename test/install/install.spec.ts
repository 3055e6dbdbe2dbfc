// Installs the last commit in each way that a user can, away from this checkout, and has it find a known fault.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { listFiles, PackageManager } from '@vscode/vsce';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { manifest, root, vsixFile } from '../../scripts/lib/paths.mjs';
import { example, openWorkbench } from '../editor/support/browser';
import { writeFiles } from '../editor/support/files';
import { describeWithPrograms } from '../support/programs';

const NOTICES = 'dist/THIRD-PARTY-NOTICES.txt';
const SHIPPED = /^(package\.json|LICENSE|[A-Z]+\.md|dist\/[^/]+\.(js|txt)|(docs|media|syntaxes)\/.+)$/;

const scratch = mkdtempSync(path.join(tmpdir(), 'jobnet-install-'));
const clone = path.join(scratch, 'clone');
const workspace = path.join(scratch, 'workspace');
const vsix = path.join(clone, path.basename(vsixFile));

beforeAll(async () => {
  writeFiles(workspace, example);
  await run(scratch, 'git', 'clone', '--quiet', root, clone);
  // Nothing has been installed in the clone: the command must see to that itself.
  await run(clone, 'npm', 'run', 'package');
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('the .vsix holds only what it needs, in under 2 MB', async () => {
  const files = await listFiles({ cwd: clone, packageManager: PackageManager.None });
  expect(files).toEqual(
    expect.arrayContaining([
      manifest.main,
      manifest.bin.jobnet,
      'dist/server.js',
      'dist/cluster.js',
      manifest.icon,
      'LICENSE',
      NOTICES,
    ]),
  );
  expect(files.filter((file) => !SHIPPED.test(file))).toEqual([]);
  expect(statSync(vsix).size).toBeLessThan(2_000_000);
});

describeWithPrograms('in a real editor', ['code-server', 'chromium'], () => {
  test('the .vsix finds the fault', async () => {
    const editor = await openWorkbench({ vsix, files: example, open: 'trainer/controller-policy.yaml' });
    const problems = await editor.showProblems('webhook-port-blocked');
    await expect.poll(() => problems.allInnerTexts()).toEqual([expect.stringContaining('9443')]);
  });
});

test('npm pack, then a global install', async () => {
  const prefix = path.join(scratch, 'global');
  const [{ filename, files }] = JSON.parse(await run(clone, 'npm', 'pack', '--json', '--pack-destination', scratch));
  expect(files.map((file) => file.path).filter((file) => !SHIPPED.test(file))).toEqual([]);

  await run(scratch, 'npm', 'install', '--global', '--prefix', prefix, `./${filename}`);
  await expectWorkingInstall(path.join(prefix, 'lib/node_modules/jobnet'), path.join(prefix, 'bin/jobnet'));
});

test('npm install from a git URL', async () => {
  const project = path.join(scratch, 'project');
  mkdirSync(project);
  writeFileSync(path.join(project, 'package.json'), '{ "private": true }');

  await run(project, 'npm', 'install', `git+${pathToFileURL(clone)}`);
  await expectWorkingInstall(path.join(project, 'node_modules/jobnet'), path.join(project, 'node_modules/.bin/jobnet'));
});

async function expectWorkingInstall(packageFolder: string, program: string) {
  for (const file of ['LICENSE', 'dist/server.js', 'dist/cluster.js'])
    expect(existsSync(path.join(packageFolder, file))).toBe(true);
  expect(readFileSync(path.join(packageFolder, NOTICES), 'utf8')).toMatch(/^yaml \S+ \(ISC\)\n\nCopyright/m);

  const failure = await run(workspace, program, 'check', '--format', 'json').catch((error) => error);
  expect(failure).toMatchObject({ code: 1, stderr: '' });
  expect(JSON.parse(failure.stdout).findings).toContainEqual(
    expect.objectContaining({ rule: 'webhook-port-blocked', file: 'trainer/controller-policy.yaml' }),
  );
}

async function run(cwd: string, program: string, ...args: string[]) {
  // `npm run` puts this checkout's libraries on PATH, where they could stand in for ones that are missing.
  const folders = process.env.PATH!.split(path.delimiter).filter((folder) => !folder.includes('node_modules'));
  const env = { ...process.env, PATH: folders.join(path.delimiter), npm_config_audit: 'false' };
  return (await promisify(execFile)(program, args, { cwd, env })).stdout;
}
