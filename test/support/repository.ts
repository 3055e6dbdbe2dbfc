import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { devNull } from 'node:os';
import { exampleFolder } from '../../scripts/lib/paths.mjs';

export const GIT_SETTINGS = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export function runShell(cwd: string, script: string, variables: Record<string, string> = {}) {
  const env = { ...process.env, ...GIT_SETTINGS, ...variables };
  return spawnSync('bash', ['-e', '-c', script], { cwd, env, encoding: 'utf8' });
}

/** Makes a folder a git repository whose one commit is the example, faults and all. */
export function commitExample(folder: string) {
  cpSync(exampleFolder, folder, { recursive: true });
  runShell(folder, 'git init --quiet && git add --all && git commit --message Start');
  return folder;
}
