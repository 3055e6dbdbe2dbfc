import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { object, rayClusterSpec, yaml } from '../../support/manifests';
import { example, openWorkbench } from '../support/browser';

const COMMAND = 'JobNet: Generate Network Policy';

test('asks what is meant when the cursor is in no job, and keeps the draft only when it is saved', async () => {
  const file = 'ray/raycluster-embeddings-network-policy.yaml';
  const editor = await openWorkbench({ files: example, open: 'namespaces.yaml' });
  await editor.runCommand(COMMAND);
  await editor.page.getByText('Any Ray cluster in namespace "ml"').waitFor();
  await editor.screenshot('generate-targets');
  await editor.pick('embeddings');
  await editor.tick([]);
  await editor.notification('Save to keep').getByRole('button', { name: 'Discard' }).click();
  await expect.poll(() => editor.activeTab()).toBe('namespaces.yaml');
  expect(existsSync(path.join(editor.folder, file))).toBe(false);

  await editor.runCommand(COMMAND);
  await editor.pick('embeddings');
  await editor.tick([]);
  await editor.notification('Save to keep').getByRole('button', { name: 'Save' }).click();
  await expect.poll(() => editor.savedText(file)).toContain('ray.io/cluster: embeddings');
});

test('saves with the label and the kustomization entry, and later asks before it replaces an edit', async () => {
  const file = 'app/rayjob-etl-network-policy.yaml';
  const job = object('ray.io/v1', 'RayJob', 'etl', {
    spec: { runtimeEnvYAML: 'pip: [pandas]\n', rayClusterSpec: rayClusterSpec() },
  });
  const files = { 'app/job.yaml': yaml(job), 'app/kustomization.yaml': 'resources:\n  - job.yaml\n' };
  const editor = await openWorkbench({ files, open: 'app/job.yaml' });
  await editor.runCommand(COMMAND);
  await editor.pick('but allow the internet');
  await editor.screenshot('generate-questions');
  await editor.tick([]);
  await editor.notification('It will also add the label').waitFor();
  await editor.screenshot('generate-draft');
  await editor.save();
  await expect.poll(() => editor.savedText('app/kustomization.yaml')).toContain('- rayjob-etl-network-policy.yaml');
  await expect.poll(() => editor.savedText('app/job.yaml')).toContain('jobnet/job: rayjob-etl');
  const saved = editor.savedText(file);
  expect(saved).toContain('cidr: 0.0.0.0/0');

  const generateAgain = async () => {
    await editor.runCommand(COMMAND);
    await editor.tick([]);
  };
  await generateAgain();
  await editor.notification('The policies are up to date').waitFor();

  const edited = saved.replace('policyTypes: [Ingress, Egress]', 'policyTypes: [Ingress]');
  writeFileSync(path.join(editor.folder, file), edited);
  await expect.poll(() => editor.editorText()).toContain('policyTypes: [Ingress]');
  await generateAgain();
  await editor.notification('Apply these changes').waitFor();
  await editor.screenshot('generate-diff');
  expect(editor.savedText(file)).toBe(edited);
  await editor.page.getByRole('button', { name: 'Apply Generated Changes' }).click();
  await expect.poll(() => editor.savedText(file)).toBe(saved);
});

test('says so when there is nothing to generate for', async () => {
  const editor = await openWorkbench({ files: { 'notes.yaml': 'todo: []\n' }, open: 'notes.yaml' });
  await editor.runCommand(COMMAND);
  await expect.poll(() => editor.notification('JobNet found no job or webhook server').count()).toBe(1);
});
