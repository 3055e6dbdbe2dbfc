import { expect, test } from 'vitest';
import { example, openWorkbench } from '../support/browser';

test('finds the faults of the example, fixes two, and generates policies', async () => {
  const editor = await openWorkbench({ files: example, open: 'ray/analytics-policy.yaml' });
  await editor.squiggles('error').first().waitFor();
  await (await editor.showProblems()).first().waitFor();
  await editor.screenshot('problems');

  await editor.openQuickFixes('client-port-blocked', 'Add the client port');
  await editor.screenshot('quick-fixes');
  await editor.page.keyboard.press('Escape');
  await editor.applyQuickFix('client-port-blocked', 'Add the client port');
  await expect.poll(() => editor.squiggles('error').count()).toBe(0);
  await editor.screenshot('client-port-added');
  await editor.save();
  await expect.poll(() => editor.savedText('ray/analytics-policy.yaml')).toContain('port: 10001');

  const webhookProblems = await editor.showProblems('webhook-port-blocked');
  await editor.applyQuickFix('webhook-port-blocked', 'Add the webhook port rule');
  await expect.poll(() => webhookProblems.count()).toBe(0);
  await editor.screenshot('webhook-port-added');
  await editor.save();
  await expect.poll(() => editor.savedText('trainer/controller-policy.yaml')).toContain('port: 9443');

  await editor.runCommand('View: Toggle Panel Visibility');
  await editor.openFile('ray/embeddings.yaml');
  await editor.goTo(5);
  await editor.runCommand('JobNet: Generate Network Policy');
  await editor.tick([]);
  await (await editor.review()).getByText('ray.io/cluster: embeddings').first().waitFor();
  await editor.screenshot('generated');
});
