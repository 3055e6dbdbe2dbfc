/** Kubeconfigs that name no server, tried with JobNet and with kubectl. Both must reach the same one. */
import { execFile } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createCertificate, toBase64 } from '../support/certificates';
import { CLI } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { startMockCluster, TOKEN } from '../support/mock-cluster';
import { startHttpProxy } from '../support/mock-proxy';
import { describeWithPrograms } from '../support/programs';

const ACCOUNT = 'secrets/kubernetes.io/serviceaccount';

// A pod's account has a fixed path, which only a mount namespace can fill.
describe.runIf(process.platform === 'linux')('a kubeconfig with no server', () => {
  describeWithPrograms('in JobNet', ['openssl', 'unshare'], ({ unshare }) => {
    testDefaults(unshare, [process.execPath, CLI, 'compare', '.']);
  });

  describeWithPrograms('in kubectl', ['openssl', 'unshare', 'kubectl'], ({ unshare, kubectl }) => {
    testDefaults(unshare, [kubectl, 'get', 'networkpolicies']);
  });
});

function withContext({ cluster = {}, user = {}, namespace = '' }) {
  return {
    'current-context': 'ml',
    contexts: [{ name: 'ml', context: { cluster: 'ml', user: 'ml', namespace } }],
    clusters: [{ name: 'ml', cluster }],
    users: [{ name: 'ml', user }],
  };
}

function testDefaults(unshare: string, command: string[]) {
  async function start() {
    const [certificate, kubeconfig] = [createCertificate('server'), path.join(temporaryFolder(), 'kubeconfig')];
    const [secure, plain] = [await startMockCluster(kubeconfig, [], certificate), await startMockCluster(kubeconfig)];
    onTestFinished(() => [secure, plain].forEach((each) => each.stop()));
    const mounted = temporaryFolder({
      [`${ACCOUNT}/token`]: 'of-the-pod',
      [`${ACCOUNT}/ca.crt`]: certificate.cert,
      [`${ACCOUNT}/namespace`]: 'home\n',
    });
    const inPod = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(secure.port) };
    /** Runs the client, and says where it listed policies, and as whom. */
    const observe = async (config: object, env: object) => {
      writeFileSync(kubeconfig, JSON.stringify(config));
      for (const each of [secure, plain]) each.calls.length = 0;
      const script = ['sh', '-c', 'mount --bind "$0" /var/run && exec "$@"', mounted];
      // The root of a user namespace may read any file, so the client gives that up.
      const asUser = [unshare, '--map-user=1000'];
      await promisify(execFile)(unshare, ['--map-root-user', '--mount', ...script, ...asUser, ...command], {
        cwd: temporaryFolder(),
        // The mock stands in for localhost:8080, which belongs to whoever runs the tests.
        env: {
          PATH: process.env.PATH,
          HOME: temporaryFolder(),
          KUBECONFIG: kubeconfig,
          KUBERNETES_MASTER: plain.server,
          ...env,
        },
      });
      const { url, headers } = [...secure.calls, ...plain.calls].find(({ url }) => url.pathname.endsWith('policies'))!;
      const [namespace] = url.pathname.split('/').slice(-2);
      return [url.origin, namespace, ...(headers.authorization ?? []), ...(headers['impersonate-user'] ?? [])];
    };
    return {
      secure,
      plain,
      mounted,
      inPod,
      observe,
      trust: { 'certificate-authority-data': toBase64(certificate.cert) },
    };
  }

  test("in a pod, it leads to the pod's account and namespace", async () => {
    const { secure, inPod, observe } = await start();
    const asPod = (namespace: string) => [secure.server, namespace, 'Bearer of-the-pod'];
    expect(await observe({}, inPod)).toEqual(asPod('home'));
    expect(await observe({}, { ...inPod, POD_NAMESPACE: 'told' })).toEqual(asPod('told'));
    expect(await observe(withContext({ user: { token: TOKEN }, namespace: 'ml' }), inPod)).toEqual(asPod('ml'));
  });

  test("a pod's account replaces neither a named server nor an impersonation", async () => {
    const { secure, plain, inPod, observe, trust } = await start();
    const named = withContext({ cluster: { server: secure.server, ...trust }, user: { token: TOKEN } });
    expect(await observe(named, inPod)).toEqual([secure.server, 'home', `Bearer ${TOKEN}`]);
    expect(await observe(withContext({ user: { as: 'jo' } }), inPod)).toEqual([plain.server, 'home', 'jo']);
  });

  test("a pod's files that may not be read are no hindrance to a named server", async () => {
    const { secure, mounted, inPod, observe, trust } = await start();
    chmodSync(path.join(mounted, ACCOUNT, 'namespace'), 0);
    const named = withContext({ cluster: { server: secure.server, ...trust }, user: { token: TOKEN } });
    expect(await observe(named, inPod)).toEqual([secure.server, 'default', `Bearer ${TOKEN}`]);
  });

  test("the refusal of a pod's token is a failure", async () => {
    const { secure, inPod, observe } = await start();
    secure.intercept = () => ({ status: 401 });
    await expect(observe({}, inPod)).rejects.toThrow(
      /tried the pod's account: .* Renew the token in |must be logged in/,
    );
  });

  test('elsewhere it leads to KUBERNETES_MASTER, with its own authority and user', async () => {
    const { secure, plain, observe, trust } = await start();
    expect(await observe({}, {})).toEqual([plain.server, 'default']);
    const config = withContext({ cluster: trust, user: { token: TOKEN } });
    expect(await observe(config, { KUBERNETES_MASTER: secure.server })).toEqual([
      secure.server,
      'default',
      `Bearer ${TOKEN}`,
    ]);
  });

  test('with nothing else to go by, a context leads to localhost', async () => {
    const { plain, observe } = await start();
    const proxy = await startHttpProxy(plain.port);
    const config = withContext({ cluster: { 'proxy-url': `http://${proxy.host}` }, user: { token: TOKEN } });
    expect(await observe(config, { KUBERNETES_MASTER: '' })).toEqual([plain.server, 'default']);
    expect(new Set(proxy.asked)).toEqual(new Set(['http://localhost:8080']));
  });
}
