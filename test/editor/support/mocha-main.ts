import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Mocha from 'mocha';
import { waitForFileWatcher } from './api';
import { PATIENCE } from './patience.mjs';

/** The editor calls this, in its extension host, to run every compiled test file. */
export async function run() {
  const mocha = new Mocha({
    timeout: 5 * PATIENCE,
    slow: PATIENCE,
    rootHooks: { beforeAll: waitForFileWatcher },
  });
  const folder = path.join(__dirname, '../api');
  for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
    if (file.endsWith('.spec.js')) mocha.addFile(path.join(folder, file));
  }

  const stats = await new Promise<Mocha.Stats>((resolve) => {
    const runner = mocha.run(() => resolve(runner.stats!));
  });
  writeFileSync(process.env.JOBNET_TEST_REPORT!, JSON.stringify(stats));
  if (stats.failures > 0) throw new Error(`${stats.failures} of the editor's API tests failed.`);
}
