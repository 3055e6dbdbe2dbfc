import { expect, test } from 'vitest';
import { deployment, yaml } from '../../support/manifests';
import { openWorkbench } from '../support/browser';

const POLICY = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: api, namespace: ml}
spec:
  podSelector: {matchLabels: {app: gatewya}}
  ingress:
  - ports: [{port: 80}]
`;

test('a half-typed rule raises no alarm until the cursor leaves it, and an undo shows its findings at once', async () => {
  const editor = await openWorkbench({
    files: { 'apps.yaml': yaml(deployment('gateway'), deployment('notebook')), 'policy.yaml': POLICY },
    open: 'policy.yaml',
    settings: {
      'files.autoSave': 'afterDelay',
      'files.autoSaveDelay': 1,
      'editor.quickSuggestions': { other: 'off', strings: 'off' },
      'editor.suggestOnTriggerCharacters': false,
    },
  });
  const { keyboard } = editor.page;
  const counts = editor.page.locator('.statusbar-item[id="status.problems"] a');
  const problems = () => expect.poll(() => counts.getAttribute('aria-label'));
  await problems().toBe('Warnings: 1');
  await counts.evaluate((element) => {
    const record = () => (document.body.dataset.counts += `${element.getAttribute('aria-label')}\n`);
    document.body.dataset.counts = '';
    new MutationObserver(record).observe(element, { attributeFilter: ['aria-label'] });
  });

  await editor.goTo(7, 24);
  await keyboard.press('Enter');
  const saved = () => editor.savedText('policy.yaml');
  await expect.poll(saved).not.toBe(POLICY);
  for (const key of '- from: [{podSelector: {matchLabels: {app: "notebok') {
    const before = saved();
    await keyboard.type(key);
    await expect.poll(saved).not.toBe(before);
  }
  const rule = '  - from: [{podSelector: {matchLabels: {app: "notebok"}}}]';
  await expect.poll(saved).toBe(`${POLICY}${rule}\n`);
  await editor.screenshot('half-typed');
  expect(await editor.page.locator('body').getAttribute('data-counts')).toBe('');
  await keyboard.press('Escape');
  await keyboard.press('ArrowUp');
  await problems().toBe('Warnings: 2');

  await editor.goTo(8, rule.indexOf('k"') + 1);
  await keyboard.type('o');
  await problems().toBe('Warnings: 1');
  await keyboard.press('ControlOrMeta+z');
  await problems().toBe('Warnings: 2');
});
