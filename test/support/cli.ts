import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import path from 'node:path';

/** The built command line. `npm test` builds it first. */
export const CLI = path.resolve(import.meta.dirname, '../../dist/cli.js');

export function jobnet(cwd: string, args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], { cwd, ...options, encoding: 'utf8' });
  return { status, stdout, stderr };
}

export function jobnetJson(cwd: string, args: string[], options?: SpawnSyncOptions) {
  return JSON.parse(jobnet(cwd, [...args, '--format', 'json'], options).stdout);
}
