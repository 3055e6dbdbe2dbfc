import { expect, test } from 'vitest';
import { example, openWorkbench } from '../support/browser';

test('works in Restricted Mode, and goes on working once the workspace is trusted', async () => {
  const editor = await openWorkbench({ files: example, open: 'ray/analytics-policy.yaml', trusted: false });
  const restricted = editor.page.locator('.statusbar-item', { hasText: 'Restricted Mode' });
  await restricted.waitFor();
  await editor.squiggles('error').first().waitFor();

  await editor.grantTrust();
  await editor.applyQuickFix('client-port-blocked', 'Add the client port');
  await expect.poll(() => editor.squiggles('error').count()).toBe(0);
  await editor.save();
  await expect.poll(() => editor.savedText('ray/analytics-policy.yaml')).toContain('port: 10001');
});
