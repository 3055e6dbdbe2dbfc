import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync } from 'node:fs';
import path from 'node:path';
import { Command } from 'commander';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { Workspace } from '../../server/src/analysis/workspace';
import { addCheckCommand } from '../../server/src/cli/check';
import { LIMITS } from '../../server/src/manifests/limits';
import { codeFlare } from '../../server/src/operators/ray/app-wrapper';
import { invalidManifest } from '../../server/src/rules/invalid-manifest';
import { loadWorkspace } from '../../server/src/sources/load';
import { CLI, jobnet } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { defaultDeny, deployment, policy, rayCluster, template } from '../support/manifests';

const MISSPELT = [deployment('shop/checkout'), policy('shop/p', { app: 'chekcout' })];

describe('a fault in JobNet gives status 2, and the other findings', () => {
  const fail = (): never => {
    throw new Error('out of order');
  };
  const unfixable: typeof invalidManifest.check = ({ resource }) => [
    { severity: 'warning', message: 'Wrong.', at: resource.root.span, fixes: fail },
  ];
  const failingOnceFixed: typeof invalidManifest.check = ({ resource }) =>
    resource.file.text.includes('chekcout') ? [] : fail();

  test.each([
    ['in a rule', () => vi.spyOn(invalidManifest, 'check').mockImplementation(fail), 'rule invalid-manifest'],
    ['in unwrapping', () => vi.spyOn(codeFlare, 'expand').mockImplementation(fail), 'unwrapping'],
    [
      'in building a fix',
      () => vi.spyOn(invalidManifest, 'check').mockImplementation(unfixable),
      'a fix for invalid-manifest',
    ],
    [
      'in a proof',
      () => vi.spyOn(Workspace.prototype, 'trial').mockImplementation(fail),
      'a fix for selector-matches-nothing',
    ],
    [
      'in a rule during a proof',
      () => vi.spyOn(invalidManifest, 'check').mockImplementation(failingOnceFixed),
      'a fix for selector-matches-nothing',
    ],
  ])('%s', async (_, sabotage, what) => {
    onTestFinished(() => {
      vi.restoreAllMocks();
      process.exitCode = undefined;
    });
    const [stdout, stderr] = [process.stdout, process.stderr].map((stream) =>
      vi.spyOn(stream, 'write').mockReturnValue(true),
    );
    sabotage();
    const program = new Command();
    addCheckCommand(program);
    await program.parseAsync(['check', temporaryFolder({ 'a.yaml': MISSPELT })], { from: 'user' });
    expect(process.exitCode).toBe(2);
    expect(stdout.mock.calls.join()).toContain('[selector-matches-nothing]');
    expect(stderr.mock.calls.join()).toMatch(new RegExp(`a.yaml: internal error: ${what} failed.*out of order`));
  });
});

test.skipIf(process.platform === 'win32')('a file and a folder that may not be read are skipped', () => {
  const folder = temporaryFolder({ 'a.yaml': MISSPELT, 'closed/b.yaml': MISSPELT, 'secret.yaml': MISSPELT });
  // Root may read anything, so the command runs as nobody, from a copy within that user's reach.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  copyFileSync(CLI, path.join(folder, 'cli.js'));
  chmodSync(folder, 0o755);
  for (const name of ['closed', 'secret.yaml']) chmodSync(path.join(folder, name), 0);
  const run = spawnSync(process.execPath, ['cli.js', 'check', '--format', 'json'], {
    cwd: folder,
    encoding: 'utf8',
    ...user,
  });
  chmodSync(path.join(folder, 'closed'), 0o755);
  const denied = { rule: 'input-skipped', message: expect.stringContaining('permission is denied') };
  expect(JSON.parse(run.stdout).findings).toMatchObject([
    { file: 'a.yaml', rule: 'selector-matches-nothing' },
    { file: 'closed', ...denied },
    { file: 'secret.yaml', ...denied },
  ]);
});

test('the first file past the limit on their number says so, and those before it are analysed', () => {
  const { files } = LIMITS;
  Object.assign(LIMITS, { files: 1 });
  onTestFinished(() => void Object.assign(LIMITS, { files }));
  const folder = temporaryFolder({ 'a.yaml': MISSPELT, 'b/a.yaml': MISSPELT, 'c.yaml': MISSPELT });
  expect(loadWorkspace([folder], folder).listFindings()).toMatchObject([
    { rule: 'selector-matches-nothing', at: { file: { path: `${folder}/a.yaml` } } },
    { rule: 'input-skipped', message: expect.stringContaining('it and all after it') },
  ]);
});

test('large data files and skipped files are not kept in memory', () => {
  const filler = '\n'.repeat(4_000_000);
  const large = Array.from({ length: 20 }, (_, at) => [
    [`data-${at}.json`, `[${filler}]`],
    [`long-${at}.yaml`, `apiVersion: v1\nkind: Pod${filler}`],
  ]);
  const folder = temporaryFolder({ 'a.yaml': MISSPELT, ...Object.fromEntries(large.flat()) });
  const { stdout } = jobnet(folder, ['check'], { env: { ...process.env, NODE_OPTIONS: '--max-old-space-size=64' } });
  // Their pods may be those that the selector misses, so that finding is a note too.
  expect(stdout).toContain('21 notes.');
});

describe('a hostile name stays text', () => {
  const NAME = 'x\n::error::forged\r\u001b[2J\u009b2J\u202e\u2028kind: Secret\n---\n`|<img src=a>[b](http://c) @d';
  const cluster = rayCluster('demo', { workerGroupSpecs: [{ groupName: NAME, replicas: 2, template: template() }] });
  const job = { ...cluster, metadata: { name: NAME, namespace: 'ml' } };
  const tame = { ...cluster, metadata: { name: 'tame', namespace: 'ml', annotations: { note: NAME } } };
  const files = { 'old/a.yaml': [job, tame], 'new/a\u001b[2J\n::error::forged.yaml': [job, tame, defaultDeny()] };

  test.each([
    'check new',
    'check new --format github',
    'check new --format json',
    'check new --format sarif',
    'fix new --dry-run',
    'pods new',
    'reach old',
    'generate new --egress',
    'generate new --dry-run',
    'diff old new',
    'diff old new --format markdown',
  ])('in jobnet %s', (command) => {
    const { stdout, stderr } = jobnet(temporaryFolder(files), command.split(' '));
    expect(stdout).toContain('forged');
    expect(stderr).not.toContain('internal error');
    expect(stdout + stderr).not.toMatch(/^\s*(::error::forged|kind: Secret)|(?!\n)\p{Cc}|[\u202e\u2028]/mu);
    if (command.endsWith('markdown'))
      expect(stdout.replace(/(`+)(?!`).*?(?<!`)\1(?!`)/g, '')).not.toMatch(/<img|\]\(http|@d/);
    if (command.endsWith('--egress'))
      expect(new Set(parseAllDocuments(stdout).map((each) => each.toJS().kind))).toEqual(new Set(['NetworkPolicy']));
  });
});
