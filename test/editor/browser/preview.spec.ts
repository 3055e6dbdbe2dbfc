import { expect, test } from 'vitest';
import { example, openWorkbench } from '../support/browser';
import { readFiles } from '../support/files';
import { PATIENCE } from '../support/patience.mjs';
import type { Workbench } from '../support/workbench';

const PREVIEW = 'JobNet: Preview Network Policies';

function edge({ webview }: Workbench, name: string) {
  return webview.getByRole('button', { name: new RegExp(`^${name}`) });
}

test('opens from the editor title, explains a blocked edge, leads to its source and fixes it', async () => {
  const editor = await openWorkbench({ files: example, open: 'ray/analytics-policy.yaml' });
  const { webview, page } = editor;
  await editor.squiggles('error').first().waitFor();
  await page.locator('.editor-actions').getByRole('button', { name: 'Preview Network Policies' }).click();
  await edge(editor, 'Needed, blocked: notebook → head').click();
  const fix = webview.getByRole('button', { name: 'Add the client port 10001' }).first();
  await fix.waitFor();

  await webview.getByRole('link', { name: /^notebook/ }).click();
  await expect.poll(() => editor.activeTab()).toBe('notebook.yaml');
  await page.locator('.statusbar-item', { hasText: 'Ln 4,' }).waitFor();
  await webview.getByRole('button', { name: 'ray/analytics-policy.yaml:14' }).click();
  await page.locator('.statusbar-item', { hasText: 'Ln 14,' }).waitFor();

  await fix.click();
  await edge(editor, 'Needed, allowed: notebook → head').waitFor();
  // The click may leave the focus in the preview, so the policy's group need not be the active one.
  await expect.poll(() => page.locator('.view-line', { hasText: /port:\s10001/ }).count()).toBe(1);
});

test('follows typing and the cursor, works by keyboard, exports, and saves generated policies', async () => {
  const editor = await openWorkbench({ files: example, open: 'ray/tuning-policy.yaml' });
  const { webview, page } = editor;
  await editor.runCommand(PREVIEW);
  await edge(editor, 'Needed, blocked: Among the pods').focus();
  await page.keyboard.press('Enter');
  await webview.getByRole('heading', { name: 'Needed, blocked' }).waitFor();
  await page.keyboard.press('Escape');
  await page.keyboard.press('Home');
  await expect.poll(() => webview.locator(':focus').getAttribute('aria-label')).toBe('Any pod, in ml');

  await page.locator('.view-line', { hasText: '# client' }).click();
  await page.keyboard.press('End');
  await page.keyboard.insertText('\n- protocol: TCP');
  await edge(editor, 'Needed, allowed: Among the pods').waitFor();

  await editor.openFile('ray/embeddings.yaml');
  await edge(editor, 'Open, not needed: Anyone → embeddings').waitFor();
  await webview.getByRole('button', { name: 'Export SVG' }).click();
  await page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
  await expect.poll(() => editor.savedText('embeddings-network.svg')).toContain('RayCluster embeddings');

  await webview.getByRole('button', { name: 'With generated policies' }).click();
  await edge(editor, 'Open, not needed: Anyone').waitFor({ state: 'hidden' });
  await webview.getByRole('button', { name: 'Export SVG' }).click();
  await page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
  await expect.poll(() => editor.savedText('embeddings-network-proposal.svg')).toContain('>Proposal: ');
  await webview.getByRole('tab', { name: 'Generated YAML' }).click();
  await webview.getByText('ray.io/cluster: embeddings').first().waitFor();
  await editor.screenshot('preview-generated');
  await webview.getByRole('button', { name: 'Save policies' }).click();
  await editor.tick([]);
  await (await editor.review()).getByRole('button', { name: 'Apply' }).click();
  await expect
    .poll(() => editor.savedText('ray/raycluster-embeddings-network-policy.yaml'))
    .toContain('ray.io/cluster: embeddings');
});

test('shows markup in a name as text, picks another job, and explains a connection', async () => {
  const markup = '<img src=x><b>cpu';
  const files = { ...example, 'ray/analytics.yaml': example['ray/analytics.yaml'].replace('cpu', `"${markup}"`) };
  const editor = await openWorkbench({ files, open: 'ray/analytics-policy.yaml' });
  const { webview, page } = editor;
  await editor.runCommand(PREVIEW);
  await webview.locator('text', { hasText: markup }).waitFor();
  expect(await webview.locator('img, .graph b').count()).toBe(0);
  await webview.getByRole('button', { name: 'analytics', exact: true }).click();
  await editor.pick('fine-tune');
  await webview.getByText('TrainJob in research').waitFor();
  await editor.runCommand('View: Close Editor');

  await editor.runCommand('JobNet: Explain Connection');
  await editor.pick('ml/Deployment/notebook');
  await page.getByPlaceholder('Destination').waitFor();
  await editor.pick('ml/RayCluster/analytics/head');
  await page.getByPlaceholder("The destination pod's port").fill('7000');
  await editor.pick('7000');
  await webview.getByRole('status').getByText('Denied').waitFor();
  await webview.getByText('on TCP 7000').waitFor();
  await editor.screenshot('explanation');
  await webview.getByRole('button', { name: 'ray/analytics-policy.yaml:8' }).click();
  await page.locator('.statusbar-item', { hasText: 'Ln 8,' }).waitFor();
});

test('the walkthrough opens a file of the example, and previews it', async () => {
  const editor = await openWorkbench({ files: example, open: 'namespaces.yaml' });
  const { webview, page } = editor;
  await editor.runCommand('Welcome: Open Walkthrough...');
  await editor.pick('Get Started with JobNet');
  await page.getByText('See what a job can reach').click();
  const picture = webview.locator('img');
  await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0);
  await page.getByText('the tuning policy').click();
  await expect.poll(() => editor.activeTab()).toBe('tuning-policy.yaml');
  await page.locator('.getting-started-step').getByText('Preview Network Policies').click();
  await page.locator('.tab.active', { hasText: 'Network Policies' }).waitFor();
  expect(await page.locator('.tab.active', { hasText: 'tuning-policy.yaml' }).count()).toBe(1);
});

test('opens a copy of the example in a new window', async () => {
  const editor = await openWorkbench({ files: { 'notes.yaml': 'todo: []\n' }, open: 'notes.yaml' });
  const opened = editor.page.context().waitForEvent('page', { timeout: PATIENCE });
  await editor.runCommand('JobNet: Open Example Workspace');
  const folder = new URL((await opened).url()).searchParams.get('folder');
  expect(readFiles(folder!)).toEqual(example);
});
