import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/paths.mjs';
import { describeWithPrograms } from '../support/programs';
import { commitExample, GIT_SETTINGS } from '../support/repository';
import { makeScratchFolder, runWith } from './support';

const GIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit', 'post-checkout'];

describeWithPrograms('the pre-commit hook', ['pre-commit', 'git'], () => {
  const scratch = makeScratchFolder();
  const run = runWith(process.execPath, { ...GIT_SETTINGS, PRE_COMMIT_HOME: path.join(scratch, 'cache') });

  test('stops a commit while there are faults, and runs once for each commit', async () => {
    const folder = commitExample(path.join(scratch, 'repository'));
    // Git sends the output of hooks to standard error.
    const shell = (script: string) => run(folder, 'bash', '-e', '-c', `exec 2>&1; ${script}`);
    const rev = (await run(root, 'git', 'rev-parse', 'HEAD')).trim();
    // Without "system", pre-commit can decide to download a Node of its own.
    const config = { repos: [{ repo: root, rev, hooks: [{ id: 'jobnet', language_version: 'system' }] }] };
    writeFileSync(path.join(folder, '.pre-commit-config.yaml'), JSON.stringify(config));
    await run(folder, 'pre-commit', 'install', '--install-hooks', ...GIT_HOOKS.map((hook) => `--hook-type=${hook}`));

    await expect(shell('git add --all; git commit --message Hook')).rejects.toMatchObject({
      stdout: expect.stringContaining('[webhook-port-blocked]'),
    });

    // This commit changes no manifest, but only deletes some.
    for (const name of ['trainer', 'ray']) rmSync(path.join(folder, name), { recursive: true });
    const output = await shell('git add --all; git commit --message Remove; git checkout -b other');
    expect(output.match(/^JobNet\.+\w+/gm)).toEqual([expect.stringMatching(/Passed$/)]);
  });
});
