/** Follows each guide from top to bottom, as a reader would, in a git repository that holds the example. */
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { describeWithPrograms } from '../support/programs';
import { commitExample, runShell } from '../support/repository';

const FOLDER = path.join(import.meta.dirname, '../../docs/guides');

describeWithPrograms('the guides', ['bash', 'git'], () => {
  test.each(readdirSync(FOLDER))('every command of %s does what the page shows', { timeout: 180_000 }, (guide) => {
    const folder = commitExample(temporaryFolder());
    const page = readFileSync(path.join(FOLDER, guide), 'utf8');
    expect(page).toContain('```console\n$ jobnet ');

    for (const [, language, block] of page.matchAll(/^```(\w+)\n([^]*?)^```/gm)) {
      if (language === 'yaml') addToFile(folder, block);
      else if (language === 'sh') for (const command of block.trim().split('\n')) runCommand(folder, command);
      else if (language === 'console') replaySession(folder, block);
      else throw new Error(`A block of ${language} cannot be checked.`);
    }
  });
});

/** The first line of a YAML example is a comment that names its file. */
function addToFile(folder: string, block: string) {
  const file = /^# (\S+\.yaml)\n/.exec(block)?.[1];
  if (file === undefined) throw new Error(`This example names no file:\n${block}`);
  appendFileSync(path.join(folder, file), block);
}

/** A command has to succeed, unless a comment beside it says "exits with 1" or the like. */
function runCommand(folder: string, command: string) {
  const { status, stdout } = runShell(folder, `exec 2>&1\njobnet() { node "$CLI" "$@"; }\n${command}`, { CLI });
  expect(status, `${command}\n${stdout}`).toBe(Number(/# exits with (\d)/.exec(command)?.[1] ?? 0));
  return stdout;
}

/** A page may wrap the output of a command differently, and writes "…" for what it leaves out. */
function replaySession(folder: string, block: string) {
  const unwrap = (text: string) => text.trim().replace(/\s+/g, ' ');
  const escape = (text: string) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

  for (const step of block.split(/^\$ /m).slice(1)) {
    const [command, ...shown] = step.split('\n');
    const pattern = shown.join('\n').split('…').map(unwrap).map(escape).join('.*');
    const printed = runCommand(folder, command);
    expect(unwrap(printed), `${command}\n${printed}`).toMatch(new RegExp(`^${pattern}$`));
  }
}
