import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { listFiles, PackageManager } from '@vscode/vsce';
import { beforeAll, expect, test } from 'vitest';
import { manifest, root } from '../../scripts/lib/paths.mjs';
import { example, openWorkbench } from '../editor/support/browser';
import { describeWithPrograms } from '../support/programs';
import { cloneInto, expectWorkingInstall, makeScratchFolder, NOTICES, run } from './support';

const REPOSITORY = 'https://example.com/team/jobnet';
const SHIPPED = /^(package\.json|LICENSE|[A-Z]+\.md|dist\/[^/]+\.(js|txt)|(docs|media|syntaxes)\/.+)$/;

const scratch = makeScratchFolder();
const clone = path.join(scratch, 'clone');
const stem = path.join(clone, `out/release/${manifest.name}-${manifest.version}`);
let commit: string;

beforeAll(async () => {
  await cloneInto(clone);
  commit = (await run(clone, 'git', 'rev-parse', 'HEAD')).trim();
  await run(clone, 'npm', 'run', 'release', '--', '--repository', REPOSITORY, '--publisher', 'example');
});

test('a release changes no file of the checkout', async () => {
  expect(await run(clone, 'git', 'status', '--porcelain')).toBe('');
});

test.for([
  [['--publisher', 'example'], 'Usage:'],
  [['--publisher', 'an example', '--repository', REPOSITORY], '--publisher takes'],
  [['--publisher', 'example', '--repository', 'https://me:token@example.com/a'], '--repository takes'],
] as const)('a release refuses %j', async ([args, message]) => {
  const release = run(clone, 'node', 'scripts/release.mjs', ...args);
  await expect(release).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});

test('the extension holds only what it needs', async () => {
  await run(root, 'node', 'scripts/prepublish.mjs');
  const listed = await listFiles({ cwd: root, packageManager: PackageManager.None });
  const files = listed.map((file) => file.replace('out/listing/', ''));
  const bundles = [manifest.main, manifest.bin.jobnet, 'dist/server.js', 'dist/cluster.js', 'dist/cel.js'];
  expect(files).toEqual(expect.arrayContaining([...bundles, manifest.icon, 'LICENSE', 'CHANGELOG.md', NOTICES]));
  expect(files.filter((file) => !SHIPPED.test(file))).toEqual([]);
});

test('the npm package installs, and names its repository', async () => {
  const files = (await run(scratch, 'tar', '-tf', `${stem}.tgz`)).trim().split('\n');
  expect(files.filter((file) => !SHIPPED.test(file.replace('package/', '')))).toEqual([]);

  const prefix = path.join(scratch, 'global');
  const installed = path.join(prefix, 'lib/node_modules/jobnet');
  await run(scratch, 'npm', 'install', '--global', '--prefix', prefix, `${stem}.tgz`);
  await expectWorkingInstall(installed, path.join(prefix, 'bin/jobnet'));
  const read = (file: string) => readFileSync(path.join(installed, file), 'utf8');
  expect(JSON.parse(read('package.json')).repository.url).toBe(`git+${REPOSITORY}.git`);
  expect(read('README.md')).toContain(`(${REPOSITORY}/raw/${commit}/media/screenshot.png)`);
});

describeWithPrograms('in a real editor', ['code-server', 'chromium'], () => {
  test('the extension finds a fault, and its page shows the picture, the links and the changelog', async () => {
    const editor = await openWorkbench({
      vsix: `${stem}.vsix`,
      files: example,
      open: 'trainer/controller-policy.yaml',
    });
    const problems = await editor.showProblems('webhook-port-blocked');
    await expect.poll(() => problems.allInnerTexts()).toEqual([expect.stringContaining('9443')]);

    // The clone stands in for the repository's host, so no request leaves the browser.
    const [pages, images] = ['blob', 'raw'].map((kind) => `${REPOSITORY}/${kind}/${commit}`);
    await editor.page
      .context()
      .route(`${images}/**`, (route) => route.fulfill({ path: route.request().url().replace(images, clone) }));
    await editor.runCommand('View: Show Extensions');
    await editor.page.locator('.extension-list-item', { hasText: 'JobNet' }).first().click();
    const picture = editor.webview.locator('img');
    await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0);
    await editor.screenshot('extension-page');

    const links = await editor.webview.locator('p a, li a, td a').evaluateAll((all) => all.map((a) => a.href));
    const files = links.filter((link) => link.startsWith(pages)).map((link) => link.replace(pages, clone));
    expect(files.length).toBeGreaterThan(10);
    expect(files.filter((file) => !existsSync(file.replace(/#.*/, '')))).toEqual([]);

    await editor.page.locator('.extension-editor .navbar').getByText('Changelog').click();
    await editor.webview.getByRole('heading', { name: 'Changelog' }).waitFor();
  });
});
