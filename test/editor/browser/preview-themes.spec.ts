import { expect, test } from 'vitest';
import { example, openWorkbench } from '../support/browser';

test('takes the colours of each theme, and leaves a screenshot of each', async () => {
  const settings = {
    'editor.minimap.enabled': false,
    'editor.stickyScroll.enabled': false,
    'editor.scrollBeyondLastLine': false,
    'workbench.statusBar.visible': false,
    'breadcrumbs.enabled': false,
    'workbench.activityBar.location': 'hidden',
  };
  const editor = await openWorkbench({ files: example, open: 'ray/analytics-policy.yaml', settings });
  const { webview, page } = editor;
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await editor.runCommand('JobNet: Preview Network Policies');
  await webview.getByRole('heading', { name: 'analytics' }).waitFor();
  for (let times = 0; times < 2; times++) await editor.runCommand('Increase Editor Width');

  const policyLine = page.locator('.view-line', { hasText: 'policyTypes' }).first();
  await policyLine.click();
  await editor.runCommand('View: New Editor Group Below');
  await editor.openFile('ray/notebook.yaml');
  await editor.goTo(21);
  await webview.getByRole('heading', { name: 'notebook' }).waitFor();
  await policyLine.click();
  await webview.getByRole('heading', { name: 'analytics' }).waitFor();
  await webview.getByRole('button', { name: /^Needed, blocked/ }).click();
  await webview.getByRole('button', { name: 'Add the client port' }).first().waitFor();

  const looks = new Set<string>();
  for (const theme of ['light', 'high-contrast', 'high-contrast-light', 'dark'] as const) {
    await editor.setTheme(theme);
    const card = webview.locator(`body.vscode-${theme} .node .face`).first();
    looks.add(await card.evaluate((face) => getComputedStyle(face).fill));
    await editor.screenshot(`preview-${theme}`);
  }
  expect(looks.size).toBe(4);
});
