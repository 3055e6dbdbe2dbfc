import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createCertificate } from '../../support/certificates';
import { temporaryFolder } from '../../support/folder';
import { defaultDeny, yaml } from '../../support/manifests';
import { deviceCodeUser, startMockCluster } from '../../support/mock-cluster';
import { openWorkbench } from '../support/browser';

test('logs in with a device code, drops an outdated note, and shows when a reading is stale', async () => {
  const [KUBECONFIG, approval] = ['kubeconfig', 'approval'].map((name) => path.join(temporaryFolder(), name));
  const mock = await startMockCluster(KUBECONFIG, [], createCertificate('server'));
  onTestFinished(() => mock.stop());
  mock.logInAs(deviceCodeUser(approval));
  const files = { 'deny.yaml': yaml(defaultDeny('web')) };
  const editor = await openWorkbench({ files, open: 'deny.yaml', env: { KUBECONFIG } });
  const status = editor.page.locator('.statusbar-item', { hasText: 'mock' });
  const expectStatus = (text: string) => expect.poll(async () => (await status.innerText()).trim()).toBe(text);
  const readAgain = async (state: string) => {
    await status.click();
    await editor.pick(`${state}: read it again`);
  };

  await editor.runCommand('JobNet: Connect to Cluster');
  await editor.pick('mock');
  await editor.notification('ABCD-1234').getByRole('link', { name: 'https://login.test/device' }).waitFor();
  await editor.screenshot('cluster-device-code');
  writeFileSync(approval, '');
  await expectStatus('mock');

  const headers = { Warning: '299 - "spec.podSelector: selects every pod"' };
  mock.intercept = ({ method }) => (method === 'POST' ? { status: 201, headers } : undefined);
  await editor.runCommand('JobNet: Validate on Cluster');
  await editor.squiggles('warning').waitFor();
  writeFileSync(path.join(editor.folder, 'deny.yaml'), yaml(defaultDeny('shop')));
  await editor.squiggles('warning').waitFor({ state: 'detached' });

  mock.intercept = () => ({ status: 429, headers: { 'Retry-After': '3600' } });
  await readAgain('connected');
  await expectStatus('mock (stale)');
  await status.hover();
  await editor.page.getByText('JobNet could not read this cluster again').waitFor();
  await editor.screenshot('cluster-stale');

  mock.intercept = () => undefined;
  await readAgain('stale');
  await expectStatus('mock');
});
