import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createCertificate } from '../../support/certificates';
import { temporaryFolder } from '../../support/folder';
import { defaultDeny, yaml } from '../../support/manifests';
import { askingUser, deviceCodeUser, startMockCluster, TOKEN, wantPassword } from '../../support/mock-cluster';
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

test('offers a terminal to a login program that asks for a code', async () => {
  const KUBECONFIG = path.join(temporaryFolder(), 'kubeconfig');
  const mock = await startMockCluster(KUBECONFIG, [], createCertificate('server'));
  onTestFinished(() => mock.stop());
  const files = { 'deny.yaml': yaml(defaultDeny('web')) };
  // Without this, the terminal's text is only pixels.
  const settings = { 'terminal.integrated.gpuAcceleration': 'off' };
  const editor = await openWorkbench({ files, open: 'deny.yaml', env: { KUBECONFIG }, settings });
  const terminal = editor.page.locator('.terminal-wrapper.active .xterm');
  const cancel = editor.page.getByRole('button', { name: 'Cancel' });
  const openTerminal = async (failure: string) => {
    await editor.runCommand('JobNet: Connect to Cluster');
    await editor.pick('mock');
    const offer = editor.notification(failure).getByRole('button', { name: 'Log In with a Terminal' });
    await offer.waitFor();
    // The editor shows only three notifications in 800 ms, and the progress of the first try stays for as long.
    await expect.poll(() => cancel.count()).toBe(0);
    await editor.screenshot('cluster-terminal-offer');
    await offer.click();
    await terminal.getByText('MFA code:').waitFor();
  };

  mock.logInAs(askingUser('IfAvailable'));
  await openTerminal('Cannot ask for the MFA code');
  await cancel.click();
  await terminal.waitFor({ state: 'detached' });

  await openTerminal('Cannot ask for the MFA code');
  await editor.page.keyboard.type('1\n');
  await terminal.getByText('Press Enter').waitFor();
  await editor.screenshot('cluster-terminal-failed');
  await editor.page.keyboard.press('Enter');
  await editor.notification('did not print a credential').waitFor();
  expect(mock.calls).toEqual([]);

  mock.logInAs(askingUser('Always'));
  await openTerminal('needs a terminal');
  await editor.page.keyboard.type('123456\n');
  await editor.page.locator('.statusbar-item', { hasText: 'mock' }).waitFor();
  await terminal.waitFor({ state: 'detached' });
  expect(mock.calls[0].headers.authorization).toEqual([`Bearer ${TOKEN}`]);
});

test('asks for a password once, if the kubeconfig has no login', async () => {
  const KUBECONFIG = path.join(temporaryFolder(), 'kubeconfig');
  const mock = await startMockCluster(KUBECONFIG, [], createCertificate('server'));
  onTestFinished(() => mock.stop());
  mock.logInAs({});
  mock.intercept = wantPassword({ username: 'jo', password: 'open sesame' });
  const files = { 'deny.yaml': yaml(defaultDeny('web')) };
  const editor = await openWorkbench({ files, open: 'deny.yaml', env: { KUBECONFIG } });
  const [username, password] = ['Username', 'Password'].map((name) => editor.page.getByPlaceholder(name));

  await editor.runCommand('JobNet: Connect to Cluster');
  await editor.pick('mock');
  await username.fill('jo');
  await username.press('Enter');
  await password.fill('open sesame');
  expect(await password.getAttribute('type')).toBe('password');
  await editor.screenshot('cluster-password');
  await password.press('Enter');
  await editor.page.locator('.statusbar-item', { hasText: 'mock' }).waitFor();

  await editor.runCommand('JobNet: Validate on Cluster');
  await expect.poll(() => mock.calls.at(-1)).toMatchObject({ method: 'POST' });
});
