import { test } from 'vitest';
import { jobnet } from '../support/cli';
import { writeFiles } from '../support/folder';
import { startServer } from '../support/lsp';
import { deployment, policy } from '../support/manifests';

test('the editor follows the baseline that the settings name', async () => {
  const editor = await startServer({
    '.jobnet.yaml': { baseline: 'b.json' },
    'app.yaml': deployment('trainer'),
    'policy.yaml': policy('api', { app: 'trianer' }),
  });
  const expectProblems = (...rules: string[]) => editor.problems('policy.yaml').toEqual(rules);
  await expectProblems('selector-matches-nothing');

  jobnet(editor.folder, ['check', '--write-baseline', 'b.json']);
  await editor.onChangedOnDisk({ 'b.json': 'created' });
  await expectProblems();

  await editor.type('policy.yaml', policy('api', { app: 'traner' }));
  await expectProblems('selector-matches-nothing');
  await editor.type('policy.yaml', `# Moved.\n${editor.text('policy.yaml').replace('traner', 'trianer')}`);
  await expectProblems();

  writeFiles(editor.folder, { 'b.json': '{' });
  await editor.onChangedOnDisk({ 'b.json': 'changed' });
  await expectProblems('selector-matches-nothing');
});
