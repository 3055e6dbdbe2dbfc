import { expect, test } from 'vitest';
import { object, rayCluster, rayClusterSpec, yaml } from '../../support/manifests';
import { example, openWorkbench } from '../support/browser';
import { readFiles } from '../support/files';

const COMMAND = 'JobNet: Generate Network Policy';

const job = object('ray.io/v1', 'RayJob', 'etl', {
  spec: {
    runtimeEnvYAML: 'pip: [pandas]\n',
    rayClusterSpec: rayClusterSpec(undefined, { enableInTreeAutoscaling: true }),
  },
});

test('asks what is meant when the cursor is in no job, and saves a bare cluster with the keyboard', async () => {
  const editor = await openWorkbench({ files: example, open: 'namespaces.yaml' });
  await editor.runCommand(COMMAND);
  await editor.page.getByText('Any Ray cluster in namespace "ml"').waitFor();
  await editor.screenshot('generate-targets');
  await editor.pick('embeddings');
  await editor.tick([]);
  await (await editor.review()).getByRole('button', { name: 'Discard' }).click();
  await expect.poll(() => editor.activeTab()).toBe('namespaces.yaml');
  expect(readFiles(editor.folder)).toEqual(example);

  await editor.runCommand(COMMAND);
  await editor.pick('embeddings');
  await editor.tick([]);
  await editor.review();
  await editor.page.keyboard.press('ControlOrMeta+s');
  const file = 'raycluster-embeddings-network-policy.yaml';
  await expect.poll(() => editor.activeTab()).toBe(file);
  expect(readFiles(editor.folder)).toEqual({
    ...example,
    [`ray/${file}`]: expect.stringContaining('ray.io/cluster: embeddings'),
  });
  await expect.poll(() => editor.page.getByRole('tab', { name: 'Review Policies' }).count()).toBe(0);
  expect(await editor.notification('').count()).toBe(0);
});

test('applies the label, the kustomization entry and the answers with the policies, also after a reload', async () => {
  const files = { 'app/job.yaml': yaml(job), 'app/kustomization.yaml': 'resources:\n  - job.yaml\n' };
  // An editor that is told to open a file brings back no others, unless windows are preserved.
  const settings = { 'files.autoSave': 'afterDelay', 'window.restoreWindows': 'preserve' };
  const editor = await openWorkbench({ files, open: 'app/job.yaml', settings });
  const { page } = editor;
  await editor.runCommand(COMMAND);
  await editor.pick('Limit egress');
  await editor.screenshot('generate-questions');
  await editor.tick([]);
  await editor.answer('KubeRay operator', 'Ray Ops');
  await page.locator('.quick-input-message', { hasText: 'lower-case letters' }).waitFor();
  await editor.answer('KubeRay operator', 'ray-ops');
  await page.locator('.quick-input-title', { hasText: 'API server' }).waitFor();
  await editor.screenshot('generate-api-server');
  await editor.answer('API server', '10.1.2.3');
  await (await editor.review()).getByText('Add the label').waitFor();
  await editor.screenshot('generate-review');
  const notes = await (await editor.review()).locator('.notes').innerText();
  expect(notes).toContain('The internet is cut off');
  expect(notes).not.toMatch(/--[a-z]/);

  await editor.runCommand('File: Save As...');
  await editor.reload();
  const review = await editor.review();
  expect(readFiles(editor.folder)).toEqual(files);
  await review.getByRole('region', { name: '.jobnet.yaml' }).scrollIntoViewIfNeeded();
  await editor.screenshot('generate-review-files');
  await review.getByRole('button', { name: 'Apply' }).click();
  await expect
    .poll(() => readFiles(editor.folder))
    .toEqual({
      '.jobnet.yaml': expect.stringMatching(/namespace: ray-ops[^]*10\.1\.2\.3/),
      'app/job.yaml': expect.stringContaining('jobnet/job: rayjob-etl'),
      'app/kustomization.yaml': expect.stringContaining('- rayjob-etl-network-policy.yaml'),
      'app/rayjob-etl-network-policy.yaml': expect.stringContaining('cidr: 10.1.2.3/32'),
    });

  await expect.poll(() => editor.activeTab()).toBe('rayjob-etl-network-policy.yaml');
  await editor.runCommand(COMMAND);
  await editor.tick([]);
  await editor.notification('The policies are up to date').waitFor();
});

test('remembers an answer and a skip after a review is closed, and asks before it undoes an edit', async () => {
  const file = 'rayjob-etl-network-policy.yaml';
  const editor = await openWorkbench({ files: { 'job.yaml': yaml(job) }, open: 'job.yaml' });
  const { page } = editor;
  await editor.runCommand(COMMAND);
  await editor.tick(['Limit egress']);
  await editor.answer('KubeRay operator', 'ray-ops');
  await editor.answer('API server', '');
  await editor.review();
  await editor.runCommand('View: Close Editor');
  await editor.runCommand(COMMAND);
  await editor.tick(['Limit egress']);
  await expect.poll(() => page.locator('.quick-input-box input').inputValue()).toBe('ray-ops');
  await page.keyboard.press('Enter');
  await (await editor.review()).getByRole('button', { name: 'Apply' }).click();
  await expect.poll(() => editor.activeTab()).toBe(file);
  expect(editor.savedText('.jobnet.yaml')).not.toContain('apiServer');
  const saved = editor.savedText(file);

  await editor.runCommand(COMMAND);
  await editor.tick(['but allow the internet']);
  await editor.review();
  await editor.openFile(file);
  await editor.goTo(1);
  await page.keyboard.insertText('# Mine.\n');
  await expect.poll(() => editor.editorText()).toContain('# Mine.');
  await page.getByRole('tab', { name: 'Review Policies' }).click();
  const review = await editor.review();
  await review.getByRole('button', { name: 'Apply' }).dblclick();
  await review.getByRole('alert').waitFor();
  await review.locator('del', { hasText: '# Mine.' }).waitFor();
  await editor.screenshot('generate-asks-again');
  expect(editor.savedText(file)).toBe(saved);
  await review.getByRole('button', { name: 'Apply Anyway' }).click();
  await expect.poll(() => editor.savedText(file)).toContain('internet=true');
});

test('says why it refuses to generate', async () => {
  const files = { 'ray.yaml': yaml(rayCluster('demo')), '.jobnet.yaml': 'peers:\n  operater: {}\n' };
  const editor = await openWorkbench({ files, open: 'ray.yaml' });
  await editor.runCommand(COMMAND);
  await editor.page.getByRole('dialog').getByText('Correct .jobnet.yaml').waitFor();
  await editor.screenshot('generate-refusal');
});

test('says so when there is nothing to generate for', async () => {
  const editor = await openWorkbench({ files: { 'notes.yaml': 'todo: []\n' }, open: 'notes.yaml' });
  await editor.runCommand(COMMAND);
  await expect.poll(() => editor.notification('JobNet found no job or webhook server').count()).toBe(1);
});
