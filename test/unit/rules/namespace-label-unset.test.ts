import { expect, test } from 'vitest';
import { deployment, env, inNamespace, namespace, policy, service, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const DATABASE = [deployment('db'), service('db', [{ port: 5432 }])];
const CALLS_DATABASE = env({ DB_HOST: 'db.ml.svc' });
const admitting = (...from: object[]) => policy('db', { app: 'db' }, { ingress: [{ from, ports: tcp(5432) }] });

const RULE = 'namespace-label-unset';
const byLabel = (matchLabels: object) => ({ namespaceSelector: { matchLabels } });

test('is a note while no flow depends on it, and silent once a Namespace has the label', () => {
  const files = [...DATABASE, admitting(byLabel({ tier: 'apps' }))];
  expect(analyse([...files, namespace('shop')]).findings('info')).toEqual([`info ${RULE}`]);
  expect(analyse([...files, namespace('shop', { tier: 'apps' })]).findings('info')).toEqual([]);
});

test('warns when it denies a flow, and offers the ways to admit it', () => {
  const peer = { ...byLabel({ tier: 'apps' }), podSelector: { matchLabels: { app: 'web' } } };
  const workspace = analyse([...DATABASE, namespace('shop'), deployment('shop/web', CALLS_DATABASE), admitting(peer)]);
  expect(workspace.findings()).toEqual([`warning ${RULE}`]);
  expect(workspace.fixes(RULE)).toEqual([
    'Label the Namespace "shop"',
    'Select "shop" by kubernetes.io/metadata.name',
    'Match these pods in all namespaces',
  ]);
});

test('cannot say so about a namespace with no manifest', () => {
  const workspace = analyse([
    ...DATABASE,
    deployment('shop/web', CALLS_DATABASE),
    admitting(byLabel({ tier: 'apps' })),
  ]);
  expect(workspace.findings()).toEqual([]);
  expect(workspace.reach('shop/Deployment/web', 'ml/Deployment/db', 5432)).toBe('unknown');
});

test.each([
  [byLabel({ name: 'storefront' }), 'Change to "kubernetes.io/metadata.name"'],
  [byLabel({ tier: 'aps' }), 'Change to "apps"'],
  [inNamespace('storefrnot'), 'Change to "storefront"'],
])('warns of a near miss in %j', (peer, title) => {
  const workspace = analyse([...DATABASE, namespace('storefront', { tier: 'apps' }), admitting(peer)]);
  expect(workspace.findings()).toEqual([`warning ${RULE}`]);
  expect(workspace.fixes(RULE)[0]).toBe(title);
});

test('takes the labels of namespaces from the configuration', () => {
  const config = 'cluster: {namespaces: {shop: {tier: apps}}}';
  const workspace = analyse({
    '.jobnet.yaml': config,
    'a.yaml': [...DATABASE, admitting(byLabel({ tier: 'apps' }))],
  });
  expect(workspace.findings('info')).toEqual([]);
  expect(workspace.reach('pod:shop', 'ml/Deployment/db', 5432)).toBe('allowed');
});
