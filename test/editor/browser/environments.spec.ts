import { expect, test } from 'vitest';
import { openWorkbench } from '../support/browser';

test('the status bar shows the environment of the current file, and switches it', async () => {
  const files = {
    'base/kustomization.yaml': 'resources: [pod.yaml]\n',
    'base/pod.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: { name: debug }\n',
    'staging/kustomization.yaml': 'resources: [../base]\n',
    'production/kustomization.yaml': 'resources: [../base]\n',
  };
  const editor = await openWorkbench({ files, open: 'base/pod.yaml' });
  const item = editor.page.locator('.statusbar-item[id="jobnet.jobnet.environment"]');
  await expect.poll(() => item.allTextContents()).toEqual([expect.stringContaining('production')]);

  await item.click();
  await editor.pick('staging');
  await expect.poll(() => item.textContent()).toContain('staging');
});
