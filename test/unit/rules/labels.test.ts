import { describe, expect, test } from 'vitest';
import {
  deployment,
  env,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
  template,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const DATABASE = [deployment('db'), service('db', [{ port: 5432 }])];
const CALLS_DATABASE = env({ DB_HOST: 'db.ml.svc' });
const admitting = (...from: object[]) => policy('db', { app: 'db' }, { ingress: [{ from, ports: tcp(5432) }] });

describe('label-not-on-pod', () => {
  const RULE = 'label-not-on-pod';
  const cronJob = (container: object = {}) =>
    object('batch/v1', 'CronJob', 'backup', {
      spec: {
        jobTemplate: { metadata: { labels: { access: 'db' } }, spec: { template: template(undefined, container) } },
      },
    });

  test('finds a label that stops at the Job template, and puts it on the pods', () => {
    const workspace = analyse([...DATABASE, cronJob(CALLS_DATABASE), admitting(pods({ access: 'db' }))]);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    expect(workspace.finding(RULE)).toMatchObject({
      marked: 'access: db',
      message: expect.stringContaining('Job template'),
    });
    expect(workspace.fix(RULE).reach('ml/CronJob/backup', 'ml/Deployment/db', 5432)).toBe('allowed');
  });

  test('where other pods do have the label, speaks only if a flow is denied', () => {
    const labelled = object('v1', 'Pod', 'tool', template({ access: 'db' }));
    labelled.metadata = { ...labelled.metadata, name: 'tool', namespace: 'ml' };
    const rest = [...DATABASE, labelled, admitting(pods({ access: 'db' }))];
    expect(analyse([...rest, cronJob()]).findings()).toEqual([]);
    expect(analyse([...rest, cronJob(CALLS_DATABASE)]).findings()).toEqual([`warning ${RULE}`]);
  });

  test("offers an operator's label in place of one on the custom resource", () => {
    const cluster = { ...rayCluster('demo'), metadata: { name: 'demo', namespace: 'ml', labels: { team: 'vision' } } };
    const workspace = analyse([
      cluster,
      policy('p', { team: 'vision' }, { ingress: [{ from: [pods({ team: 'vision' })] }] }),
    ]);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    expect(workspace.fixes(RULE)).toEqual(['Put team on the pod templates', 'Select ray.io/cluster instead']);
    expect(workspace.fix(RULE, 'instead').reach('pod:ml', 'ml/RayCluster/demo/head', 6379)).toBe('denied');
  });
});

describe('namespace-label-unset', () => {
  const RULE = 'namespace-label-unset';
  const byLabel = (matchLabels: object) => ({ namespaceSelector: { matchLabels } });

  test('is a note while no flow depends on it, and silent once a Namespace has the label', () => {
    const files = [...DATABASE, admitting(byLabel({ tier: 'apps' }))];
    expect(analyse([...files, namespace('shop')]).findings('info')).toEqual([`info ${RULE}`]);
    expect(analyse([...files, namespace('shop', { tier: 'apps' })]).findings('info')).toEqual([]);
  });

  test('warns when it denies a flow, and offers the ways to admit it', () => {
    const peer = { ...byLabel({ tier: 'apps' }), podSelector: { matchLabels: { app: 'web' } } };
    const workspace = analyse([
      ...DATABASE,
      namespace('shop'),
      deployment('shop/web', CALLS_DATABASE),
      admitting(peer),
    ]);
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
});

describe('peer-and-or', () => {
  const RULE = 'peer-and-or';
  const split = admitting(inNamespace('shop'), pods({ app: 'web' }));

  test('merges a pod selector that only matches in the namespace beside it', () => {
    const workspace = analyse([...DATABASE, deployment('shop/web'), split]);
    expect(workspace.findings('info')).toEqual([`warning ${RULE}`]);
    workspace.fix(RULE);
    expect(workspace.reach('shop/Deployment/web', 'ml/Deployment/db', 5432)).toBe('allowed');
    expect(workspace.reach('pod:shop', 'ml/Deployment/db', 5432)).toBe('denied');
  });

  test('leaves two peers that each match something', () => {
    expect(analyse([...DATABASE, deployment('shop/web'), deployment('web'), split]).findings()).toEqual([]);
  });

  test('needs no evidence beside a selector for all namespaces', () => {
    const everywhere = admitting({ namespaceSelector: {} }, pods({ app: 'web' }));
    expect(analyse([...DATABASE, deployment('web'), everywhere]).findings()).toEqual([`warning ${RULE}`]);
  });
});

describe('selector-template-mismatch', () => {
  const RULE = 'selector-template-mismatch';
  const withSelector = (matchLabels: object) =>
    object('apps/v1', 'StatefulSet', 'db', { spec: { selector: { matchLabels }, template: template({ app: 'db' }) } });

  test('aligns either side', () => {
    const workspace = analyse([withSelector({ app: 'store' })]);
    expect(workspace.findings()).toEqual([`error ${RULE}`]);
    expect(workspace.fixes(RULE)).toEqual([
      'Make the selector match the template',
      'Make the template match the selector',
    ]);
  });

  test('does not count the labels that the controller adds later', () => {
    const workspace = analyse([withSelector({ app: 'db', 'apps.kubernetes.io/pod-index': '0' })]);
    expect(workspace.fixes(RULE)).toEqual(['Make the template match the selector']);
  });
});

describe('policy-type-missing', () => {
  test('adds the type, and the DNS rule that the pods then need', () => {
    const spec = { policyTypes: ['Ingress'], egress: [{ to: [pods({ app: 'db' })] }] };
    const workspace = analyse([deployment('db'), policy('p', { app: 'db' }, spec)]);
    expect(workspace.findings()).toEqual(['warning policy-type-missing']);
    expect(workspace.fixes('policy-type-missing')).toEqual(['Add Egress to policyTypes, and add the DNS rule']);
    expect(workspace.fix('policy-type-missing').reach('ml/Deployment/db', 'ip:203.0.113.7', 443)).toBe('denied');
  });

  test('is silent on an empty list and on defaulted types', () => {
    const files = [policy('a', {}, { policyTypes: ['Ingress'], egress: [] }), policy('b', {}, { egress: [{}] })];
    expect(analyse(files).findings()).toEqual([]);
  });
});
