import { describe, expect, test } from 'vitest';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
  template,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'selector-matches-nothing';

describe('with a near miss', () => {
  test.each([
    ['swapped letters', { app: 'chekcout' }, 'chekcout', 'Change to "checkout"'],
    ['the wrong case', { app: 'Checkout' }, 'Checkout', 'Change to "checkout"'],
    ['a misspelt key', { ap: 'checkout' }, 'ap', 'Change to "app"'],
    ['another label scheme', { 'app.kubernetes.io/name': 'checkout' }, 'app.kubernetes.io/name', 'Change to "app"'],
  ])('warns of %s', (_, labels, marked, title) => {
    const workspace = analyse([deployment('checkout'), policy('p', labels)]);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    expect(workspace.finding(RULE).marked).toBe(marked);
    expect(workspace.fixes(RULE)).toEqual([title]);
    expect(workspace.fix(RULE).reach('pod:ml', 'ml/Deployment/checkout', 80)).toBe('denied');
  });

  test('takes the same slip in the subject and in a peer as one, and corrects both', () => {
    const slip = { 'ray.io/cluster': 'dmeo' };
    const workspace = analyse([rayCluster('demo'), policy('p', slip, { ingress: [{ from: [pods(slip)] }] })]);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    const before = workspace.text();
    expect(workspace.fix(RULE).text()).toBe(before.replaceAll('dmeo', 'demo'));
  });

  test('is reported at the severity of the flow that it denies, in place of that flow', () => {
    const ingress = [{ from: [pods({ 'ray.io/cluster': 'dmeo' })] }];
    const workspace = analyse([rayCluster('demo'), policy('p', { 'ray.io/cluster': 'demo' }, { ingress })]);
    expect(workspace.findings()).toEqual([`error ${RULE}`]);
    expect(workspace.finding(RULE).message).toContain('cannot reach each other');
  });

  test('also admits a flow that the corrected policy would cut', () => {
    const ingress = [{ from: [{ podSelector: {} }], ports: tcp(6379) }];
    const workspace = analyse([rayCluster('demo'), policy('p', { 'ray.io/cluster': 'dmeo' }, { ingress })]);
    expect(workspace.fixes(RULE)).toEqual(['Change to "demo", and allow traffic within RayCluster "demo", by label']);
    expect(workspace.fix(RULE).findings()).toEqual([]);
  });

  test('finds the old name of the only job, but does not guess among several', () => {
    const stale = policy('p', { 'ray.io/cluster': 'old-name' });
    expect(analyse([rayCluster('demo'), stale]).findings()).toEqual([`warning ${RULE}`]);
    expect(analyse([rayCluster('demo'), rayCluster('other'), stale]).findings()).toEqual([]);
  });

  test('says when the operator overwrites the value in the template', () => {
    const cluster = rayCluster('demo', { headGroupSpec: { template: template({ 'ray.io/group': 'mine' }) } });
    const finding = analyse([cluster, policy('p', { 'ray.io/group': 'mine' })]).finding(RULE);
    expect(finding.message).toContain('KubeRay sets ray.io/group to "headgroup"');
  });

  test('finds a peer that lacks its namespace', () => {
    const workspace = analyse([
      deployment('api'),
      service('api', [{ port: 80 }]),
      deployment('shop/web', env({ API_URL: 'http://api.ml' })),
      policy('p', { app: 'api' }, { ingress: [{ from: [pods({ app: 'web' })] }] }),
    ]);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    expect(workspace.fix(RULE).reach('shop/Deployment/web', 'ml/Deployment/api', 80)).toBe('allowed');
  });

  test('finds a peer that names the wrong namespace, and only notes one that the files do not show', () => {
    const files = [deployment('shop/web'), policy('p', {}, { ingress: [{ from: [pods({ app: 'web' }, 'tools')] }] })];
    expect(analyse(files).findings('info')).toEqual([`info ${RULE}`]);
    const workspace = analyse([...files, deployment('tools/probe')]);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    expect(workspace.fix(RULE).reach('shop/Deployment/web', 'pod:ml', 80)).toBe('allowed');
  });

  test("finds a job's name under a key that its pods lack", () => {
    const workspace = analyse([
      rayCluster('demo'),
      policy('p', { app: 'demo' }, { ingress: [{ from: [pods({ app: 'demo' })] }] }),
    ]);
    expect(workspace.fixes(RULE)).toEqual(['Change to "ray.io/cluster"']);
  });

  test("knows that a CronJob's name is not the name of its Jobs", () => {
    const cronJob = object('batch/v1', 'CronJob', 'backup', {
      spec: { jobTemplate: { spec: { template: template() } } },
    });
    const workspace = analyse([cronJob, policy('p', { 'job-name': 'backup' })]);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    expect(workspace.fix(RULE).reach('pod:ml', 'ml/CronJob/backup', 80)).toBe('denied');
  });

  test('finds a DNS rule that looks for kube-dns in its own namespace', () => {
    const egress = [{ ...DNS_RULE, to: [pods({ 'k8s-app': 'kube-dns' })] }];
    const workspace = analyse([deployment('api'), policy('p', {}, { egress })]);
    expect(workspace.findings()).toEqual([`error ${RULE}`]);
    expect(workspace.fixes(RULE)).toEqual(['Look for the pods in namespace "kube-system"']);
  });

  test('checks Services and monitors too', () => {
    const monitor = object('monitoring.coreos.com/v1', 'ServiceMonitor', 'm', {
      spec: { selector: { matchLabels: { app: 'checkout' } } },
    });
    expect(analyse([deployment('checkout'), service('chekcout', [{ port: 80 }])]).findings()).toEqual([
      `warning ${RULE}`,
    ]);
    const workspace = analyse([deployment('checkout'), service('checkout', [{ port: 80 }]), monitor]);
    expect(workspace.fixes(RULE)).toEqual(['Label the Service']);
  });
});

describe('without one', () => {
  test.each([
    ['an unrelated name', 'checkout', 'billing'],
    ['a numbered sibling', 'shard-1', 'shard-2'],
    ['a lettered sibling', 'worker-a', 'worker-b'],
  ])('only notes %s', (_, name, selected) => {
    expect(analyse([deployment(name), policy('p', { app: selected })]).findings('info')).toEqual([`info ${RULE}`]);
  });

  test('is silent on empty selectors and on the pods of the platform', () => {
    const ingress = [{ from: [pods({ 'app.kubernetes.io/name': 'prometheus' }, 'monitoring')] }];
    expect(analyse([defaultDeny(), policy('p', {}, { ingress, egress: [DNS_RULE] })]).findings('hint')).toEqual([]);
  });

  test('is silent when an unfamiliar kind may create the pods', () => {
    const rollout = object('argoproj.io/v1alpha1', 'Rollout', 'r', {
      spec: { template: template({ app: 'checkouts' }) },
    });
    expect(analyse([deployment('checkout'), rollout, policy('p', { app: 'checkouts' })]).findings('hint')).toEqual([]);
  });

  test('does not take a copy of a policy in another namespace for a misplaced one', () => {
    const files = [deployment('a/web'), policy('a/p', { app: 'web' }), policy('b/p', { app: 'web' })];
    expect(analyse(files).findings()).toEqual([]);
    expect(analyse([files[0], files[2]]).fixes(RULE)).toEqual(['Move the NetworkPolicy to namespace "a"']);
  });

  test('drops to a note when a workload in the namespace cannot be read', () => {
    const broken = 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: x, namespace: ml}\nspec: [\n';
    const workspace = analyse({
      'a.yaml': [deployment('checkout'), policy('p', { app: 'chekcout' })],
      'b.yaml': broken,
    });
    expect(workspace.findings('info')).toEqual([`info ${RULE}`, 'error yaml-syntax']);
  });
});
