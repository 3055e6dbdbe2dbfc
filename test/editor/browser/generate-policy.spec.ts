import { expect, test } from 'vitest';
import { example, openWorkbench } from '../support/browser';

const COMMAND = 'JobNet: Generate Network Policy';

test('asks which job is meant when the cursor is in none, and saves the draft beside that job', async () => {
  const editor = await openWorkbench({ files: example, open: 'namespaces.yaml' });
  await editor.runCommand(COMMAND);
  await editor.pick('embeddings');
  await expect.poll(() => editor.editorText()).toContain('kind: NetworkPolicy');

  const name = await editor.activeTab();
  await editor.save();
  await expect.poll(() => editor.savedText(`ray/${name}`)).toContain('ray.io/cluster: embeddings');
});

test('says so when there is nothing to generate for', async () => {
  const editor = await openWorkbench({ files: { 'notes.yaml': 'todo: []\n' }, open: 'notes.yaml' });
  await editor.runCommand(COMMAND);
  await expect.poll(() => editor.notification('JobNet found no job or webhook server').count()).toBe(1);
});
