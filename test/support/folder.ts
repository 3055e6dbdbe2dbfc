import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { textOf, type Files } from './workspace';

/** Writes files into a folder that is removed after the test. */
export function temporaryFolder(files: Files = {}) {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'jobnet-test-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Files) {
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), contents instanceof Uint8Array ? contents : textOf(contents));
  }
}
