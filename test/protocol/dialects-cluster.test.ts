/** A live cluster that holds the policies of Cilium or Calico. */
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { CompareResult } from '../../server/src/lsp/cluster-protocol';
import { temporaryFolder } from '../support/folder';
import { CALLERS, TEAM_NAMESPACES } from '../support/live';
import { startServer } from '../support/lsp';
import { object } from '../support/manifests';
import { startMockCluster } from '../support/mock-cluster';
import type { Files } from '../support/workspace';

const [PUBLIC, STORED] = ['projectcalico.org/v3', 'crd.projectcalico.org/v1'];

async function start(files: Files, objects: object[]) {
  const KUBECONFIG = path.join(temporaryFolder(), 'kubeconfig');
  const mock = await startMockCluster(KUBECONFIG, [...TEAM_NAMESPACES, ...objects]);
  onTestFinished(() => mock.stop());
  const editor = await startServer({ ...CALLERS, ...files }, {}, { env: { ...process.env, KUBECONFIG } });
  const connect = () => editor.request<{ notes: string[] }>('jobnet/cluster/connect', {});
  const drift = async () => {
    const { text } = await editor.request<CompareResult>('jobnet/cluster/compare', { uri: editor.uri('api.yaml') });
    return text.split('\n').flatMap((line) => /^ {2}(ml\/\w*Policy.*?) \(/.exec(line)?.[1] ?? []);
  };
  return { mock, editor, connect, drift };
}

const calico = (apiVersion: string, name: string, spec: object = {}) =>
  object(apiVersion, 'NetworkPolicy', name, { spec: { selector: "app == 'api'", ...spec } });
const inBothGroups = (spec: object) => [calico(PUBLIC, 'api', spec), calico(STORED, 'default.api', spec)];
const CLOSED = { tier: 'default', types: ['Ingress'] };

test('a policy that both groups of Calico serve is one policy', async () => {
  const { editor, connect, drift } = await start({}, inBothGroups(CLOSED));
  await connect();
  await editor.problems('shop.yaml').toEqual(['service-traffic-blocked']);
  expect(await drift()).toEqual(['ml/NetworkPolicy/api is only in the cluster']);
});

test('one group is enough where the account may not list the other', async () => {
  const { mock, editor, connect } = await start({}, inBothGroups(CLOSED));
  mock.intercept = ({ url }) => (url.pathname.startsWith(`/apis/${PUBLIC}/`) ? { status: 403 } : undefined);
  expect((await connect()).notes.join()).not.toMatch(/Calico|Tier/);
  await editor.problems('shop.yaml').toEqual(['service-traffic-blocked']);
});

test.each([PUBLIC, STORED])('a policy in %s replaces the stored one, and defaults are no drift', async (apiVersion) => {
  const stored = { ...CLOSED, ingress: [{ action: 'Deny', source: {}, destination: {} }] };
  const { editor, connect, drift } = await start(
    { 'p.yaml': calico(apiVersion, 'api', { ingress: [{ action: 'Deny' }] }) },
    [calico(STORED, 'default.api', stored)],
  );
  await connect();
  expect(await drift()).toEqual([]);
  await editor.type(
    'p.yaml',
    calico(apiVersion, 'api', { types: ['Ingress'], order: 5, ingress: [{ action: 'Allow' }] }),
  );
  expect(await drift()).toEqual(['ml/NetworkPolicy/api differs in spec.order and spec.ingress']);
  await editor.problems('shop.yaml').toEqual([]);
});

test('a tier that only the cluster has decides', async () => {
  const tier = { apiVersion: STORED, kind: 'Tier', metadata: { name: 'security' }, spec: { order: 100 } };
  const policy = calico(PUBLIC, 'security.api', { tier: 'security', types: ['Ingress'] });
  const { editor, connect } = await start({ 'p.yaml': policy }, [tier]);
  await editor.problems('p.yaml').toEqual([]);
  await connect();
  await editor.problems('p.yaml').toEqual(['service-traffic-blocked']);
});

test("Cilium's ports drift by their protocol and not by their order, and go to a dry run", async () => {
  const cilium = (...ports: object[]) =>
    object('cilium.io/v2', 'CiliumNetworkPolicy', 'api', {
      spec: { endpointSelector: { matchLabels: { app: 'api' } }, ingress: [{ toPorts: [{ ports }] }] },
    });
  const { mock, editor, connect, drift } = await start({ 'p.yaml': cilium({ port: '80' }, { port: '8080' }) }, [
    cilium({ port: '8080', protocol: 'ANY' }, { port: '80' }),
  ]);
  await connect();
  expect(await drift()).toEqual([]);
  await editor.type('p.yaml', cilium({ port: '80', protocol: 'TCP' }, { port: '8080' }));
  expect(await drift()).toEqual(['ml/CiliumNetworkPolicy/api differs in spec.ingress']);
  await editor.request('jobnet/cluster/validate', { uri: editor.uri('p.yaml') });
  const posts = mock.calls
    .filter(({ method }) => method === 'POST')
    .map(({ url }) => `${url.pathname} ${url.searchParams.get('dryRun')}`);
  expect(posts).toEqual(['/apis/cilium.io/v2/namespaces/ml/ciliumnetworkpolicies All']);
});
