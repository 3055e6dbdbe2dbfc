import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import tls from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withApi, type ApiOptions } from '../../server/src/sources/cluster/api';
import type { ShellCommand } from '../../server/src/sources/cluster/login-shells';
import { createCertificate, toBase64 } from '../support/certificates';
import { temporaryFolder } from '../support/folder';
import { startMockCluster, TOKEN } from '../support/mock-cluster';
import { describeWithPrograms } from '../support/programs';

async function start() {
  const folder = temporaryFolder();
  const kubeconfig = path.join(folder, 'kubeconfig');
  const certificate = createCertificate('server');
  const mock = await startMockCluster(kubeconfig, [], certificate);
  vi.stubEnv('KUBECONFIG', kubeconfig);
  onTestFinished(() => {
    mock.stop();
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
  });
  /** The script gets a file of its own as `$0`. */
  const scratch = path.join(folder, 'scratch');
  const runs = (script: string, fields = {}) => ({ exec: { command: 'sh', args: ['-c', script, scratch], ...fields } });
  const call = (options: ApiOptions = {}) => withApi(options, (api) => api.get('/apis'));
  const tokens = () => mock.calls.map(({ headers }) => headers.authorization![0].replace('Bearer ', ''));
  return { mock, certificate, scratch, runs, call, tokens };
}

/** Prints the token `1` on its first run, `2` on the next, and so on. */
const counting = (expiry = '') =>
  `echo >> "$0"; echo '{"status": {"expirationTimestamp": "${expiry}", "token": "'$(wc -l < "$0")'"}}'`;

describeWithPrograms('a login', ['openssl'], () => {
  test('says why it failed, and shows no token', async () => {
    const { mock, certificate, scratch, runs, call } = await start();
    const failures: [user: object, why: string][] = [
      [runs(`echo ${TOKEN}`), 'its program did not print a credential'],
      [runs(`echo "${TOKEN} is too old" >&2; exit 1`), '… is too old'],
      [runs('(sleep 0.05; echo too late >&2) >/dev/null & exit 1'), 'too late'],
      [runs('exit 3'), 'sh ended with status 3'],
      [
        runs('', { interactiveMode: 'Always' }),
        'its program needs a terminal (interactiveMode: Always). Use one, or set IfAvailable and log in with kubectl first',
      ],
      [{ exec: { command: 'no-login', installHint: 'Ask your\nteam.' } }, 'no-login is not installed. Ask your team'],
      [{ exec: { command: './kubeconfig' } }, `${path.dirname(scratch)}/kubeconfig is not executable`],
      [{ 'client-certificate-data': toBase64(TOKEN) }, 'its client certificate is not in PEM form'],
      [
        { 'client-certificate-data': toBase64(certificate.cert), 'client-key-data': toBase64(TOKEN) },
        'its client certificate has no key in PEM form, without a passphrase',
      ],
      [{ tokenFile: scratch }, `the tokenFile ${scratch} cannot be read (ENOENT)`],
      [
        { 'auth-provider': { name: 'gcp' } },
        'kubectl no longer has the auth-provider "gcp". Use a login program (exec)',
      ],
    ];
    for (const [user, why] of failures) {
      mock.logInAs(user);
      await expect(call()).rejects.toHaveProperty('message', `the login to "mock" failed: ${why}`);
    }
    expect(mock.calls).toEqual([]);
  });

  test('never runs a program of the working folder for a bare name', async () => {
    const { mock, scratch, call } = await start();
    writeFileSync(scratch, `#!/bin/sh\n${counting()}`, { mode: 0o700 });
    mock.logInAs({ exec: { command: 'scratch' } });
    vi.stubEnv('PATH', [path.relative('.', path.dirname(scratch)), process.env.PATH].join(path.delimiter));
    await expect(call()).rejects.toThrow('scratch is not installed');
  });

  test('in a terminal, reads from it, keeps its arguments as text, and leaves no file', async () => {
    const { mock, scratch, call, tokens } = await start();
    const text = `it's $(echo a) "b" \${cwd} *\n`;
    const script = `printf %s "$1$TEAM$KUBERNETES_EXEC_INFO" > "$0"; read -r code; echo "status: {token: $code}"`;
    mock.logInAs({
      exec: { command: 'sh', args: ['-c', script, scratch, text], env: [{ name: 'TEAM', value: text }] },
    });
    const scripts: string[] = [];
    const openTerminal = async ({ shellPath, shellArgs }: ShellCommand) => {
      scripts.push(...shellArgs);
      execFileSync(shellPath, shellArgs, { input: 'typed\n' });
    };
    const loginConsole = { isTerminal: false, show: () => {}, openTerminal };
    await call({ loginConsole });
    expect(tokens()).toEqual(['typed']);
    expect(readFileSync(scratch, 'utf8')).toContain(`${text}${text}{"kind"`);
    expect(readFileSync(scratch, 'utf8')).toContain('"interactive":true');

    const env = [{ name: 'team.login', value: 'status: {token: dotted}' }];
    mock.logInAs({ exec: { command: 'printenv', args: ['team.login'], env } });
    await call({ loginConsole });
    expect(tokens()).toEqual(['typed', 'dotted']);

    mock.logInAs({ exec: { command: 'sh', args: ['-c', 'echo "status: {token: half}"; exit 1'] } });
    await expect(call({ loginConsole })).rejects.toThrow('its program did not print a credential');
    expect(scripts.map((file) => existsSync(path.dirname(file)))).toEqual([false, false, false]);
  });

  test('is kept until the server refuses it, and is then tried anew once', async () => {
    const { mock, runs, call, tokens } = await start();
    const credentials = new Map();
    mock.logInAs(runs(counting()));
    await call({ credentials });
    await call({ credentials });
    mock.intercept = () => ({ status: 401 });
    await expect(call({ credentials })).rejects.toThrow('has expired or was refused. Log in again');
    expect(tokens()).toEqual(['1', '1', '1', '2']);
  });

  test('is kept if the server forbids a call', async () => {
    const { mock, runs, call, tokens } = await start();
    const credentials = new Map();
    mock.logInAs(runs(counting()));
    mock.intercept = () => ({ status: 403 });
    await call({ credentials });
    await call({ credentials });
    expect(tokens()).toEqual(['1', '1']);
  });

  test('is renewed once it has expired', async () => {
    const { mock, runs, call, tokens } = await start();
    const credentials = new Map();
    mock.logInAs(runs(counting('2001-01-01T00:00:00Z')));
    await call({ credentials });
    await call({ credentials });
    expect(tokens()).toEqual(['1', '2']);
  });

  test('follows a tokenFile that is replaced between calls', async () => {
    const { mock, scratch, tokens } = await start();
    mock.logInAs({ tokenFile: scratch });
    await withApi({}, async (api) => {
      for (const token of ['old', 'new']) {
        writeFileSync(scratch, token);
        await api.get('/apis');
      }
    });
    expect(tokens()).toEqual(['old', 'new']);
  });

  test('goes to a server under its path', async () => {
    const { mock, call } = await start();
    mock.logInAs({ token: TOKEN }, { server: `${mock.server}/clusters/ml/` });
    await call();
    expect(mock.calls.map(({ url }) => url.pathname)).toEqual(['/clusters/ml/apis']);
  });

  test('trusts NODE_EXTRA_CA_CERTS if the kubeconfig names no authority', async () => {
    const { mock, certificate, scratch, call } = await start();
    mock.logInAs({ token: TOKEN }, { 'certificate-authority-data': null });
    await expect(call()).rejects.toThrow('SELF_SIGNED');
    writeFileSync(scratch, certificate.cert);
    vi.stubEnv('NODE_EXTRA_CA_CERTS', scratch);
    expect(await call()).toMatchObject({ status: 200 });
  });

  test('says how to trust an unknown authority, and when an old Node is the cause', async () => {
    const { mock, call } = await start();
    mock.logInAs({ token: TOKEN }, { 'certificate-authority-data': toBase64(TOKEN) });
    await expect(call()).rejects.toThrow('certificate-authority has no certificate in PEM form');

    const { getCACertificates } = tls as { getCACertificates?: unknown };
    onTestFinished(() => void Object.assign(tls, { getCACertificates }));
    vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
    mock.logInAs({ token: TOKEN }, { 'certificate-authority-data': null });
    Object.assign(tls, { getCACertificates: () => [] });
    await expect(call()).rejects.toThrow('CERT). Name the issuer of its certificate under certificate-authority');
    Object.assign(tls, { getCACertificates: undefined });
    await expect(call()).rejects.toThrow('this system trusts, and 22.15 can. Update Node, or name the issuer');
  });

  test('says when its user has no credentials', async () => {
    const { mock, call } = await start();
    mock.logInAs({});
    mock.intercept = () => ({ status: 401 });
    await expect(call()).rejects.toThrow('Give its user credentials in the kubeconfig');
  });

  test('on Windows, comes from a KUBECONFIG with quotes', async () => {
    const { call } = await start();
    vi.stubEnv('KUBECONFIG', `"/missing;too";;"${process.env.KUBECONFIG}"`);
    vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
    expect(await call()).toMatchObject({ status: 200 });
  });

  test('does not follow a redirect to another origin, or back from there', async () => {
    const { mock, certificate, scratch, call } = await start();
    const [other, plain] = [await startMockCluster(scratch, [], certificate), await startMockCluster(scratch)];
    onTestFinished(() => [other, plain].forEach((each) => each.stop()));
    const { cert, key } = createCertificate('jo');
    mock.logInAs({
      token: TOKEN,
      as: 'jo',
      'client-certificate-data': toBase64(cert),
      'client-key-data': toBase64(key),
    });
    const redirect = (Location: string) => ({ status: 302, headers: { Location } });
    mock.intercept = ({ url }) => (url.pathname === '/apis' ? redirect(`${other.server}/apis`) : undefined);
    other.intercept = () => redirect(`${mock.server}/api/v1`);
    expect(await call()).toMatchObject({ status: 200 });
    const told = [mock.calls[0], other.calls[0], mock.calls[1]].map(({ headers, subject }) =>
      [headers.authorization, headers['impersonate-user'], subject].filter(Boolean),
    );
    expect(told).toEqual([[[`Bearer ${TOKEN}`], ['jo'], 'jo'], [], []]);

    for (const status of [401, 403]) {
      other.intercept = () => ({ status });
      await expect(call()).rejects.toThrow(`${mock.server} redirects to ${other.server}, which wants a login. If that`);
    }
    other.intercept = () => redirect(plain.server);
    await expect(call()).rejects.toThrow(`redirects to ${plain.server}, which is not HTTPS`);
    expect(plain.calls).toEqual([]);
  });

  test('ends a silent program at the time limit', async () => {
    const { mock, runs, call } = await start();
    mock.logInAs(runs('exec sleep 600'));
    await expect(call({ timeout: 1 })).rejects.toThrow('its program did not end within 1 second');
  });

  test('ends a waiting program on cancelling', async () => {
    const { mock, scratch, runs, call } = await start();
    const controller = new AbortController();
    mock.logInAs(runs('echo $$ > "$0"; exec sleep 600'));
    const calling = call({ signal: controller.signal });
    const pid = () => Number(existsSync(scratch) && readFileSync(scratch, 'utf8'));
    await expect.poll(pid, { timeout: 30_000 }).toBeGreaterThan(0);
    controller.abort();
    await expect(calling).rejects.toMatchObject({ name: 'AbortError' });
    await vi.waitFor(() => expect(() => process.kill(pid(), 0)).toThrow('ESRCH'), 30_000);
  });
});
