import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect } from 'vitest';
import { exampleFolder, root } from '../../scripts/lib/paths.mjs';
import { searchPath } from '../../scripts/lib/programs.mjs';

export const NOTICES = 'dist/THIRD-PARTY-NOTICES.txt';

/** Each test installs every library, so only the first should have to ask the registry. */
const NPM_SETTINGS = { npm_config_audit: 'false', npm_config_prefer_offline: 'true' };

/** A folder away from this checkout, for the length of a suite. */
export function makeScratchFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), 'jobnet-install-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs programs with the given Node and its npm. Each run gives the output, or rejects with it. */
export function runWith(node: string, variables: Record<string, string> = {}) {
  // `npm run` puts this checkout's libraries on PATH, where they could stand in for ones that are missing.
  const folders = searchPath()
    .split(path.delimiter)
    .filter((folder) => !folder.includes('node_modules'));
  // It also hands down settings that belong to this checkout and to its own npm.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_)|npm_config_(local_|global_)?prefix$|VITEST)/.test(name),
  );
  const PATH = [path.dirname(node), ...folders].join(path.delimiter);
  const env = { ...Object.fromEntries(inherited), PATH, ...NPM_SETTINGS, ...variables };
  return async (cwd: string, program: string, ...args: string[]) =>
    (await promisify(execFile)(program, args, { cwd, env })).stdout;
}

export const run = runWith(process.execPath);

/** The last commit, with nothing installed. */
export async function cloneInto(folder: string) {
  await run(root, 'git', 'clone', '--quiet', root, folder);
  return folder;
}

/** Checks an installed package, and has its command line find a known fault. */
export async function expectWorkingInstall(packageFolder: string, program: string, runProgram = run) {
  const needed = [
    'LICENSE',
    'CHANGELOG.md',
    'dist/server.js',
    'dist/cluster.js',
    'dist/cel.js',
    'docs/rules/dns-blocked.md',
  ];
  expect(needed.filter((file) => !existsSync(path.join(packageFolder, file)))).toEqual([]);
  expect(readFileSync(path.join(packageFolder, NOTICES), 'utf8')).toMatch(/^yaml \S+ \(ISC\)\n\nCopyright/m);

  const failure = await runProgram(exampleFolder, program, 'check', '--format', 'json').catch((error) => error);
  expect(failure).toMatchObject({ code: 1, stderr: '' });
  expect(JSON.parse(failure.stdout).findings).toContainEqual(
    expect.objectContaining({ rule: 'webhook-port-blocked', file: 'trainer/controller-policy.yaml' }),
  );
}
