import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withApi, type ApiOptions } from '../../server/src/sources/cluster/api';
import { readCluster } from '../../server/src/sources/cluster/read';
import { temporaryFolder } from '../support/folder';
import { runningPod } from '../support/live';
import { startMockCluster, TOKEN } from '../support/mock-cluster';

const PODS = '/api/v1/namespaces/ml/pods';

async function start() {
  const kubeconfig = path.join(temporaryFolder(), 'kubeconfig');
  const mock = await startMockCluster(kubeconfig);
  vi.stubEnv('KUBECONFIG', kubeconfig);
  onTestFinished(() => {
    mock.stop();
    vi.unstubAllEnvs();
  });
  const read = (options: ApiOptions = {}) => readCluster({ namespaces: ['ml'], types: [] }, options);
  const failure = (options?: ApiOptions) =>
    read(options).then(
      () => expect.fail('it was read'),
      ({ message }) => message,
    );
  return { mock, kubeconfig, read, failure };
}

test('a list starts again when its continue token expires', async () => {
  const { mock, read } = await start();
  const page = (name: string, token?: string) => ({
    body: { items: [runningPod(name, {})], metadata: { continue: token } },
  });
  const answers = [page('stale', 'old'), { status: 410 }, page('first', 'new'), page('second')];
  mock.intercept = ({ url }) => (url.pathname === PODS ? answers.shift() : undefined);
  expect((await read()).objects.map(({ metadata }) => metadata.name)).toEqual(['first', 'second']);
  const tokens = mock.calls
    .filter(({ url }) => url.pathname === PODS)
    .map(({ url }) => url.searchParams.get('continue'));
  expect(tokens).toEqual([null, 'old', null, 'new']);
});

test('a list whose tokens keep expiring is unknown, not short', async () => {
  const { mock, read } = await start();
  mock.intercept = ({ url }) => {
    if (url.pathname !== PODS) return undefined;
    return url.searchParams.has('continue')
      ? { status: 410 }
      : { body: { items: [runningPod('a', {})], metadata: { continue: 'x' } } };
  };
  expect(await read()).toMatchObject({ objects: [], unread: [{ type: 'Pod', namespace: 'ml' }] });
});

test('a busy server is asked again, no sooner than it said', async () => {
  const { mock, read } = await start();
  const times: number[] = [];
  mock.intercept = ({ url }) =>
    url.pathname === PODS && times.push(performance.now()) === 1
      ? { status: 429, headers: { 'Retry-After': '2' } }
      : undefined;
  expect((await read()).unread).toEqual([]);
  expect(times[1] - times[0]).toBeGreaterThan(1900);
});

test.each([
  ['0', 5],
  ['3600', 1],
])('a server that stays busy with Retry-After %s is asked %i times', async (after, attempts) => {
  const { mock, failure } = await start();
  mock.intercept = () => ({ status: 429, headers: { 'Retry-After': after } });
  expect(await failure()).toBe(`${mock.server} is too busy. Try again later`);
  expect(mock.calls).toHaveLength(attempts);
});

test('a login that expires midway fails the whole reading', async () => {
  const { mock, failure } = await start();
  mock.intercept = ({ url }) => (url.pathname === PODS ? { status: 401, body: { message: TOKEN } } : undefined);
  expect(await failure()).toMatch(/^the login to "mock" has expired or was refused\. [\w ,:/]+$/);
});

test('a call has a time limit, and can be cancelled', async () => {
  const { mock, read, failure } = await start();
  mock.intercept = () => 'hang';
  expect(await failure({ timeout: 1 })).toBe(`${mock.server} did not answer within 1 second`);

  const controller = new AbortController();
  mock.intercept = () => (controller.abort(), 'hang');
  await expect(read({ signal: controller.signal })).rejects.toMatchObject({ name: 'AbortError' });
});

test('a redirect is not followed to another server, without end, or with a dry run', async () => {
  const { mock, failure } = await start();
  const other = await startMockCluster(path.join(temporaryFolder(), 'kubeconfig'));
  onTestFinished(() => other.stop());
  mock.intercept = () => ({ status: 307, headers: { Location: `${other.server}/apis` } });
  expect(await failure()).toContain(`${mock.server} redirects to ${other.server}. If that is the cluster`);
  expect(other.calls).toEqual([]);

  mock.intercept = () => ({ status: 307, headers: { Location: PODS } });
  expect(await failure()).toBe(`${mock.server} redirects without end`);
  expect(await withApi({}, (api) => api.dryRunCreate(PODS, {}))).toMatchObject({ status: 307 });
  expect(mock.calls.filter(({ method }) => method === 'POST')).toHaveLength(1);
});

test('a server that drops out is named', async () => {
  const { mock, failure } = await start();
  mock.intercept = () => (mock.stop(), 'hang');
  expect(await failure()).toBe(`${mock.server} cannot be reached (ECONNRESET)`);
});

test('a kubeconfig that is missing, broken or lacks the context leads nowhere', async () => {
  const { mock, kubeconfig, failure } = await start();
  expect(await failure({ context: 'other' })).toBe('the kubeconfig has no context named "other". Choose "mock"');
  writeFileSync(kubeconfig, `users: [{ token: ${TOKEN}`);
  expect(await failure()).toBe(`${kubeconfig} cannot be read as a kubeconfig: line 1 is not valid YAML`);
  writeFileSync(kubeconfig, `users: [{ user: { as-groups: ${TOKEN} } }]`);
  expect(await failure()).toBe(
    `${kubeconfig} cannot be read as a kubeconfig: users.0.user.as-groups has the wrong type`,
  );
  writeFileSync(kubeconfig, `users: ${'['.repeat(300)}${']'.repeat(300)}`);
  expect(await failure()).toBe(`${kubeconfig} cannot be read as a kubeconfig: it nests more than 200 levels deep`);
  writeFileSync(kubeconfig, '');
  expect(await failure()).toBe('the kubeconfig has no current context');
  vi.stubEnv('KUBECONFIG', `${kubeconfig}.gone`);
  expect(await failure()).toBe(`there is no kubeconfig at ${kubeconfig}.gone`);
  expect(mock.calls).toEqual([]);
});
