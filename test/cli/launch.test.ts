import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { CLI } from '../support/cli';
import { temporaryFolder } from '../support/folder';

/** Prints the version, and then whether V8 refused the bytecode. */
function launch(cli: string, ...nodeFlags: string[]) {
  const probe = `console.log(require(${JSON.stringify(cli)}).script.cachedDataRejected)`;
  const folder = temporaryFolder({ 'probe.cjs': probe });
  const args = [...nodeFlags, path.join(folder, 'probe.cjs'), '--version'];
  return execFileSync(process.execPath, args, { encoding: 'utf8', env: { ...process.env, NODE_OPTIONS: '' } });
}

test('starts from the bytecode that the build saved', () => {
  expect(launch(CLI)).toBe(`${version}\nfalse\n`);
});

test('starts when V8 refuses the bytecode', () => {
  expect(launch(CLI, '--no-lazy')).toBe(`${version}\ntrue\n`);
});

test('starts as one file, without bytecode', () => {
  const copy = path.join(temporaryFolder({}), 'cli.js');
  copyFileSync(CLI, copy);
  expect(launch(copy)).toBe(`${version}\nundefined\n`);
});
