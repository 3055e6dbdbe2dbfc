import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withApi, type ApiOptions } from '../../server/src/sources/cluster/api';
import { requireContext } from '../../server/src/sources/cluster/contexts';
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

test('a redirect is not followed without end', async () => {
  const { mock, failure } = await start();
  mock.intercept = () => ({ status: 307, headers: { Location: PODS } });
  expect(await failure()).toBe(`${mock.server} redirects without end`);
});

test('a dry run is only redirected to the same dry run', async () => {
  const { mock } = await start();
  const other = await startMockCluster(path.join(temporaryFolder(), 'kubeconfig'));
  onTestFinished(() => other.stop());
  const redirect = async (status: number, Location: string) => {
    mock.calls.length = 0;
    mock.intercept = () => (mock.calls.length === 1 ? { status, headers: { Location } } : undefined);
    return [(await withApi({}, (api) => api.dryRunCreate(PODS, {}))).status, mock.calls.length];
  };
  expect(await redirect(308, `/clusters/ml${PODS}?dryRun=All`)).toEqual([201, 2]);
  expect(await redirect(302, `${PODS}?dryRun=All`)).toEqual([302, 1]);
  for (const location of [PODS, `${PODS}?dryRun=`, `${PODS}/web/proxy?dryRun=All`, `${other.server}${PODS}?dryRun=All`])
    expect(await redirect(307, location)).toEqual([307, 1]);
  expect(other.calls).toEqual([]);
});

test('a server that drops out is named', async () => {
  const { mock, failure } = await start();
  mock.intercept = () => (mock.stop(), 'hang');
  expect(await failure()).toBe(`${mock.server} cannot be reached (ECONNRESET)`);
});

test('a default server is named, whether or not it can be read', async () => {
  const { mock, kubeconfig, read, failure } = await start();
  vi.stubEnv('KUBERNETES_MASTER', mock.server);
  writeFileSync(kubeconfig, 'current-context: ml\ncontexts: [{ name: ml, context: { namespace: ml } }]');
  expect((await read()).notes).toContain(
    `The kubeconfig selects no server, so JobNet used KUBERNETES_MASTER, at ${mock.server}.`,
  );
  mock.intercept = () => ({ status: 404 });
  expect(await failure()).toBe(
    'the kubeconfig selects no server, so JobNet tried KUBERNETES_MASTER: ' +
      `${mock.server} did not list its APIs (HTTP 404). Check the login`,
  );
});

test('a kubeconfig that is missing, broken or lacks the context leads nowhere', async () => {
  const { mock, kubeconfig, failure } = await start();
  vi.stubEnv('KUBERNETES_MASTER', mock.server);
  expect(await failure({ context: 'other' })).toBe('the kubeconfig has no context named "other". Choose "mock"');
  writeFileSync(kubeconfig, `users: [{ token: ${TOKEN}`);
  expect(await failure()).toBe(`${kubeconfig} cannot be read as a kubeconfig: line 1 is not valid YAML`);
  writeFileSync(kubeconfig, `users: [{ user: { as-groups: ${TOKEN} } }]`);
  expect(await failure()).toBe(
    `${kubeconfig} cannot be read as a kubeconfig: users.0.user.as-groups has the wrong type`,
  );
  writeFileSync(kubeconfig, `users: ${'['.repeat(300)}${']'.repeat(300)}`);
  expect(await failure()).toBe(`${kubeconfig} cannot be read as a kubeconfig: it nests more than 200 levels deep`);
  const contexts = 'current-context: ml\ncontexts: [{ name: ml, context: { namespace: ml, cluster: ml } }]';
  writeFileSync(kubeconfig, contexts);
  expect(await failure()).toBe('the kubeconfig has no cluster named "ml" for the context "ml"');
  writeFileSync(kubeconfig, `${contexts}\nclusters: [{ name: ml, cluster: { server: "https://" } }]`);
  expect(await failure()).toBe('the kubeconfig has no valid server for the context "ml"');
  vi.stubEnv('KUBECONFIG', `${kubeconfig}.gone`);
  expect(await failure()).toBe(`there is no kubeconfig at ${kubeconfig}.gone`);
  expect(mock.calls).toEqual([]);
});

test('a kubeconfig with no current context is no reason to guess a server', async () => {
  const { kubeconfig } = await start();
  writeFileSync(kubeconfig, readFileSync(kubeconfig, 'utf8').replace('"current-context":"mock",', ''));
  expect(() => requireContext(undefined)).toThrow('the kubeconfig has no current context. Choose "mock"');
  writeFileSync(kubeconfig, '');
  expect(() => requireContext(undefined)).toThrow(/^the kubeconfig has no current context$/);
});
