import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { root } from '../../scripts/lib/paths.mjs';
import { cloneInto, makeScratchFolder } from './support';

const scratch = makeScratchFolder();
const [clone, emptyFolder, brokenFolder] = ['clone', 'empty', 'broken'].map((name) => path.join(scratch, name));

/** Gets as far as the program itself, as a download that breaks off can. */
const BROKEN_MICROMAMBA = `#!${process.execPath}
const bin = process.argv[process.argv.indexOf('--prefix') + 1] + '/bin';
require('node:fs').mkdirSync(bin, { recursive: true });
require('node:fs').writeFileSync(bin + '/code-server', '', { mode: 0o755 });
process.exit(1);`;

beforeAll(async () => {
  await cloneInto(clone);
  symlinkSync(path.join(root, 'node_modules'), path.join(clone, 'node_modules'));
  for (const folder of [emptyFolder, brokenFolder]) mkdirSync(folder);
  writeFileSync(path.join(brokenFolder, 'micromamba'), BROKEN_MICROMAMBA, { mode: 0o755 });
});

/** Runs the quickest of the suites that need a program from conda-forge. */
function runGrammarTests(env: Record<string, string>) {
  const args = ['scripts/test.mjs', 'main', 'test/integration/grammar.test.ts'];
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: clone, env, encoding: 'utf8' });
  return { status, lastLines: stderr.trimEnd().split('\n\n').at(-1) };
}

test('without micromamba, the tests end with what is missing', () => {
  const { status, lastLines } = runGrammarTests({ PATH: emptyFolder });
  expect(status).toBe(0);
  expect(lastLines).toContain('code-server, for the editor tests: put micromamba on PATH');
  expect(lastLines).toContain("chromium, for the editor tests: install it with your system's package manager");
});

test('an install that fails leaves nothing behind, and fails CI', () => {
  const { status, lastLines } = runGrammarTests({ PATH: brokenFolder, CI: 'true' });
  expect(status).toBe(1);
  expect(lastLines).toContain('micromamba could not install code-server');
  expect(existsSync(path.join(clone, '.tools/code-server'))).toBe(false);
});
