import { expect, test } from 'vitest';
import { TENANTS } from '../../support/preview-workspaces';
import { writeWorkspace } from '../../bench/workspace.mjs';
import { openWorkbench } from '../support/browser';
import { countInGraph, countInLegend, findOverflowingParts, openCard, resizePreview } from '../support/preview';

test('leads from all namespaces down to a job and back, with promises and gaps, in each theme', async () => {
  const editor = await openWorkbench({ files: TENANTS, open: 'ads.yaml' });
  const { webview, page } = editor;
  const heading = (name: string) => webview.getByRole('heading', { name, exact: true });
  const crumb = (name: string) => webview.getByRole('navigation').getByRole('button', { name });
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await editor.runCommand('JobNet: Preview All Namespaces');
  await webview.getByRole('button', { name: /^Unknown: legacy → data/ }).waitFor();
  expect(await countInGraph(editor)).toEqual(await countInLegend(editor));
  await resizePreview(editor, 1150);

  await webview.getByRole('tab', { name: 'Promises 1 broken' }).click();
  await heading('Kept').waitFor();
  await editor.screenshot('overview-promises');
  await webview.getByRole('tab', { name: 'Gaps 1' }).click();
  await webview.getByRole('button', { name: /^data\.yaml:/ }).click();
  await page.locator('.tab.active', { hasText: 'data.yaml' }).waitFor();
  await webview.getByRole('tab', { name: 'Graph' }).click();
  await webview.getByRole('link', { name: 'data, 1 workload, 1 gap' }).waitFor();

  for (const theme of ['light', 'high-contrast', 'high-contrast-light', 'dark'] as const) {
    await editor.setTheme(theme);
    await webview.locator(`body.vscode-${theme}`).waitFor();
    await editor.screenshot(`overview-wide-${theme}`);
    await openCard(editor, /^vision/);
    await resizePreview(editor, 420);
    await webview.getByRole('button', { name: /^Breaks a promise: speech → tune/ }).click();
    await webview.getByText('"Tenants stay apart" is broken').waitFor();
    expect(await findOverflowingParts(editor)).toEqual([]);
    await editor.screenshot(`overview-narrow-${theme}`);
    await crumb('All namespaces').click();
    await resizePreview(editor, 1150);
  }

  await webview.getByRole('link', { name: /^vision/ }).press('Enter');
  await openCard(editor, /^tune/);
  await webview.getByRole('button', { name: /^Needed, blocked: sweeper → head/ }).click();
  await webview
    .getByRole('button', { name: /^Add the client port/ })
    .first()
    .click();
  await webview.getByRole('button', { name: /^Needed, allowed: sweeper → head/ }).waitFor();
  await crumb('vision').click();
  await webview.getByRole('button', { name: /^Needed, allowed: sweeper → tune/ }).waitFor();

  await editor.openFile('search.yaml');
  await editor.runCommand('JobNet: Preview Namespace');
  await heading('search').waitFor();
});

test('draws a namespace of 1,000 jobs with the blocked ones first, and reaches the others', async () => {
  const editor = await openWorkbench({ files: { 'notes.yaml': 'todo: []\n' }, open: 'notes.yaml' });
  const { webview } = editor;
  writeWorkspace(editor.folder, 1000, 'shared');
  await editor.reload();
  await editor.runCommand('JobNet: Preview All Namespaces');
  await openCard(editor, 'shared, 1000 workloads');
  await webview.getByRole('link', { name: /^job-190,/ }).waitFor();
  expect(await countInLegend(editor)).toMatchObject({ blocked: 100 });
  await editor.screenshot('overview-1000-jobs');
  await webview.getByText('show 21 to 40 of 1000', { exact: true }).click();
  await openCard(editor, /^job-200,/);
  await webview.getByRole('button', { name: /^Needed, blocked: Among the pods/ }).waitFor();
});
