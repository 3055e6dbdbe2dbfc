/** A user with no credentials, whose server wants a password. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { withApi } from '../../server/src/sources/cluster/api';
import type { Password } from '../../server/src/sources/cluster/login-console';
import { quoteForShell } from '../../server/src/util/words';
import { createCertificate } from '../support/certificates';
import { CLI } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { startMockCluster, TOKEN, wantPassword } from '../support/mock-cluster';
import { describeWithPrograms } from '../support/programs';

const RIGHT = { username: 'jo', password: 'pä:ss word' };

async function start({ status = 401, tls = true } = {}) {
  const kubeconfig = path.join(temporaryFolder(), 'kubeconfig');
  const mock = await startMockCluster(kubeconfig, [], tls ? createCertificate('server') : undefined);
  mock.logInAs({});
  mock.intercept = wantPassword(RIGHT, status);
  vi.stubEnv('KUBECONFIG', kubeconfig);
  onTestFinished(() => {
    mock.stop();
    vi.unstubAllEnvs();
  });
  const askForPassword = vi.fn(async (): Promise<Password | null> => RIGHT);
  const options = { credentials: new Map(), loginConsole: { isTerminal: false, show: () => {}, askForPassword } };
  /** Lists the APIs, and then gets the paths all at once. */
  const call = (...paths: string[]) =>
    withApi(options, async (api) => {
      const replies = [await api.get('/apis'), ...(await Promise.all(paths.map((each) => api.get(each))))];
      return replies.map(({ status }) => status);
    });
  return { mock, kubeconfig, askForPassword, call };
}

describeWithPrograms('a password', ['openssl'], () => {
  test.each([401, 403])('is asked for after a %i, and kept until it is refused', async (status) => {
    const { mock, askForPassword, call } = await start({ status });
    expect([await call(), await call()]).toEqual([[200], [200]]);
    const reason = `${mock.server} wants a login, and the kubeconfig has none for "mock".`;
    expect(askForPassword).toHaveBeenCalledExactlyOnceWith(reason, expect.anything());

    const changed = { username: 'jo', password: 'new' };
    mock.intercept = wantPassword(changed, status);
    askForPassword.mockResolvedValue(changed);
    expect(await call()).toEqual([200]);
    expect(askForPassword).toHaveBeenCalledTimes(2);
  });

  test.each([401, 403])('is asked for once, if anyone may list the APIs and later calls get a %i', async (status) => {
    const { mock, askForPassword, call } = await start();
    mock.intercept = (each) => (each.url.pathname === '/apis' ? undefined : wantPassword(RIGHT, status)(each));
    expect(await call('/api/v1', '/api/v1', '/api/v1')).toEqual([200, 200, 200, 200]);
    expect(askForPassword).toHaveBeenCalledOnce();
  });

  test('that is wrong ends the work, and is not kept', async () => {
    const { askForPassword, call } = await start();
    askForPassword.mockResolvedValueOnce({ ...RIGHT, password: 'wrong' });
    await expect(call()).rejects.toThrow('has expired or was refused');
    expect(await call()).toEqual([200]);
    expect(askForPassword).toHaveBeenCalledTimes(2);
  });

  test('is kept if its user may not read something', async () => {
    const { mock, askForPassword, call } = await start();
    mock.intercept = (each) => (each.url.pathname === '/apis' ? wantPassword(RIGHT)(each) : { status: 403 });
    expect([await call('/api/v1'), await call()]).toEqual([[200, 403], [200]]);
    expect(askForPassword).toHaveBeenCalledOnce();
  });

  test('may be declined', async () => {
    const { mock, askForPassword, call } = await start();
    askForPassword.mockResolvedValue(null);
    await expect(call()).rejects.toThrow('Give its user credentials in the kubeconfig');
    expect(mock.calls).toHaveLength(1);
  });

  test('is not sent to another server of the same context', async () => {
    const { mock, askForPassword, call } = await start();
    await call();
    mock.logInAs({}, { server: `${mock.server}/other` });
    mock.calls.length = 0;
    askForPassword.mockResolvedValue(null);
    await expect(call()).rejects.toThrow('refused');
    expect(mock.calls.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test('is not asked for without TLS, or beside a token', async () => {
    const plain = await start({ tls: false });
    await expect(plain.call()).rejects.toThrow('credentials are only sent to an https:// server');
    const { mock, askForPassword, call } = await start();
    mock.logInAs({ token: TOKEN });
    await expect(call()).rejects.toThrow('Log in again');
    expect([plain.askForPassword.mock.calls, askForPassword.mock.calls]).toEqual([[], []]);
  });
});

// The options of `script` are those of util-linux.
describe.runIf(process.platform === 'linux')('in a terminal', () => {
  describeWithPrograms('a password', ['openssl', 'script', 'kubectl'], ({ script, kubectl }) => {
    async function open(command: string[]) {
      const { mock, kubeconfig } = await start();
      const env = { PATH: process.env.PATH, HOME: temporaryFolder(), KUBECONFIG: kubeconfig };
      const args = ['--quiet', '--return', '--command', `exec ${command.map(quoteForShell).join(' ')}`, '/dev/null'];
      const terminal = spawn(script, args, { env, cwd: temporaryFolder() });
      onTestFinished(() => void terminal.kill('SIGKILL'));
      let screen = '';
      terminal.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
      const answer = async (prompt: string, keys: string) => {
        await expect.poll(() => screen, { timeout: 30_000 }).toContain(prompt);
        terminal.stdin.write(keys);
      };
      return { mock, answer, ended: once(terminal, 'close').then(([status]) => ({ status, screen })) };
    }

    test('is typed unseen, and can be corrected', async () => {
      const { answer, ended } = await open([process.execPath, CLI, 'compare', '.']);
      await answer('Username: ', 'jo\r');
      await answer('Password: ', `${RIGHT.password}x\x7f\r`);
      const { status, screen } = await ended;
      expect(status).toBe(0);
      expect(screen).toMatch(/has none for "mock"\.\r\nUsername: jo\r\nPassword: \r\n/);
    });

    test('is sent by kubectl in the same form', async () => {
      const { answer, ended } = await open([kubectl, 'get', '--raw', '/apis']);
      await answer('Username: ', 'jo\r');
      await answer('Password: ', `${RIGHT.password}\r`);
      expect(await ended).toMatchObject({ status: 0 });
    });

    test('lets Ctrl+C end the command, and leaves the terminal as it was', async () => {
      const script = 'trap : INT; "$@"; echo "status $?"; stty -a';
      const { answer, ended } = await open([
        'sh',
        '-c',
        script,
        'sh',
        process.execPath,
        CLI,
        'check',
        '--cluster',
        '.',
      ]);
      await answer('Username: ', 'jo\r');
      await answer('Password: ', '\x03');
      expect((await ended).screen).toMatch(/Password: status 130[^]* echo /);
    });

    test('is still awaited after Ctrl+Z and fg', async () => {
      const script = '"$@"; fg; echo "status $?"';
      const { answer, ended } = await open(['bash', '-m', '-c', script, 'bash', process.execPath, CLI, 'compare', '.']);
      await answer('Username: ', 'jo\r');
      await answer('Password: ', '\x1a');
      await answer('"$@"\r\nPassword: ', `${RIGHT.password}\r`);
      expect((await ended).screen).toMatch(/Password: \r\n.*No connection changes[^]*status 0/s);
    });

    test('is not asked for where the question could not be seen', async () => {
      const { ended } = await open(['sh', '-c', '"$@" 2>/dev/null', 'sh', process.execPath, CLI, 'compare', '.']);
      expect(await ended).toEqual({ status: 2, screen: '' });
    });

    test('is no longer awaited once another call has failed', async () => {
      const { mock, answer, ended } = await open([process.execPath, CLI, 'compare', '.']);
      const isAsked = answer('Username: ', '');
      mock.intercept = async ({ url }) => {
        if (url.pathname === '/apis') return undefined;
        if (url.pathname === '/api/v1') return { status: 401 };
        await isAsked;
        return { status: 429, headers: { 'Retry-After': '3600' } };
      };
      expect(await ended).toEqual({ status: 2, screen: expect.stringContaining('is too busy') });
    });

    test('is declined by Ctrl+D', async () => {
      const { mock, answer, ended } = await open([process.execPath, CLI, 'compare', '.']);
      await answer('Username: ', 'jo\r');
      await answer('Password: ', '\x04');
      expect(await ended).toEqual({ status: 2, screen: expect.stringContaining('Give its user credentials') });
      expect(mock.calls).toHaveLength(1);
    });
  });
});
