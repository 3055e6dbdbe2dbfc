import { describe, expect, test } from 'vitest';
import { measureCoverage } from '../../../server/src/analysis/coverage/coverage';
import { LiveCluster } from '../../../server/src/analysis/live/cluster';
import type { LiveObject, Snapshot } from '../../../server/src/analysis/live/snapshot';
import { trimObject } from '../../../server/src/analysis/live/trim';
import { compareWithCluster, formatClusterText, hasDifferences } from '../../../server/src/features/cluster/compare';
import { PortSet } from '../../../server/src/kubernetes/ports';
import { explainAccess } from '../../../server/src/reachability/explain';
import { runToEnd } from '../../../server/src/util/steps';
import { CALLERS, replica, runningPod, TEAM_NAMESPACES, TEAM_POLICY } from '../../support/live';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  object,
  pods,
  policy,
  rayCluster,
  rayClusterSpec,
  service,
  tcp,
  webhookConfiguration,
} from '../../support/manifests';
import { analyse, type Files } from '../../support/workspace';

function connected(files: Files | object[], objects: object[], more: Partial<Snapshot> = {}) {
  const analysed = analyse(files);
  const live = new LiveCluster({
    context: 'test',
    namespaces: ['ml'],
    objects: (objects as LiveObject[]).map(trimObject),
    apiServer: undefined,
    dnsPods: undefined,
    unread: [],
    notes: [],
    ...more,
  });
  analysed.workspace.setCluster(live);
  return Object.assign(analysed, {
    live,
    compare: () => compareWithCluster(analysed.workspace.listEnvironments(), live, ({ file }) => file.path),
  });
}

function rayPods(cluster: string) {
  const pod = (name: string, type: string, group: string) =>
    runningPod(
      name,
      { 'ray.io/cluster': cluster, 'ray.io/node-type': type, 'ray.io/group': group },
      `ray.io/v1 RayCluster ${cluster}`,
    );
  return [pod('h', 'head', 'headgroup'), pod('w1', 'worker', 'workers'), pod('w2', 'worker', 'workers')];
}

describe('running pods', () => {
  test('are grouped by owner and role, whatever tells replicas apart', () => {
    const member = (at: number) =>
      runningPod(`db-${at}`, { app: 'db', 'statefulset.kubernetes.io/pod-name': `db-${at}` }, 'apps/v1 StatefulSet db');
    const analysed = connected([], [replica('api', 1), replica('api', 2), member(0), member(1), ...rayPods('demo')]);
    expect(analysed.podIds().sort()).toEqual([
      'ml/Deployment/api',
      'ml/RayCluster/demo/head',
      'ml/RayCluster/demo/worker',
      'ml/StatefulSet/db',
    ]);
    expect(analysed.labels('ml/StatefulSet/db')).toEqual({ app: 'db', 'statefulset.kubernetes.io/pod-name': '‹any›' });
  });

  test('do not double the predicted ones, even under an owner with a generated name', () => {
    const files = [
      deployment('api'),
      rayCluster('demo'),
      object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec() } }),
    ];
    const running = [replica('api', 1), ...rayPods('demo'), ...rayPods('etl-x7k2p')];
    expect(connected(files, running).podIds()).toEqual(analyse(files).podIds());
  });

  test('of another workload stay, though they carry the same labels', () => {
    const canary = replica('canary', 1, { app: 'api' });
    expect(
      connected([deployment('api')], [canary])
        .podIds()
        .sort(),
    ).toEqual(['ml/Deployment/api', 'ml/Deployment/canary']);
  });

  test('keep no credential', () => {
    const container = {
      ...env({ TOKEN: 'hunter2' }),
      args: ['--password=hunter2', '--api-key', 'hunter2', 'db://me:hunter2@host', '--port=80'],
    };
    const [{ resource }] = connected([], [runningPod('a', { status: 'up', env: 'prod' }, undefined, container)]).live
      .entries;
    expect(resource.file.text).not.toContain('hunter2');
    for (const kept of ['--port=80', 'status: up', 'env: prod']) expect(resource.file.text).toContain(kept);
  });
});

describe('live objects', () => {
  const reach = (analysed: ReturnType<typeof analyse>) =>
    analysed.reach('web/Deployment/shop', 'ml/Deployment/api', 8080);

  test('give way to a workspace object of the same name, and come back when it goes', () => {
    const analysed = connected(CALLERS, [...TEAM_NAMESPACES, TEAM_POLICY]);
    expect(reach(analysed)).toBe('denied');
    expect(reach(analysed.write('policy.yaml', policy('teams', { app: 'loader' })))).toBe('allowed');
    expect(reach(analysed.write('policy.yaml', policy('other', { app: 'loader' })))).toBe('denied');
    analysed.workspace.setCluster(undefined);
    expect(analysed.findings().filter((finding) => finding.includes('blocked'))).toEqual([]);
  });

  test('are left out when an operator made them for a resource of the workspace', () => {
    const deny = defaultDeny();
    const made = {
      ...deny,
      metadata: { ...deny.metadata, ownerReferences: [{ apiVersion: 'ray.io/v1', kind: 'RayCluster', name: 'demo' }] },
    };
    expect(connected([rayCluster('demo')], [made]).findings()).toEqual([]);
    expect(connected([rayCluster('other')], [made]).findings()).toContain('error job-traffic-blocked');
  });

  test('join every environment', () => {
    const files = { 'prod/kustomization.yaml': 'resources: [ray.yaml]\n', 'prod/ray.yaml': rayCluster('demo') };
    expect(connected(files, [defaultDeny()]).finding('job-traffic-blocked').environments).toEqual(['prod']);
  });

  test('have no findings of their own', () => {
    const faulty = [replica('api', 1), policy('typo', { app: 'apii' }), defaultDeny('ml', ['Ingress', 'Egress'])];
    const webhook = [service('api', [{ port: 443 }]), webhookConfiguration('api')];
    expect(connected([deployment('web/shop')], [...faulty, ...webhook]).findings('hint')).toEqual([]);
  });

  test('show what a policy of the workspace would cut off', () => {
    const analysed = connected(
      [defaultDeny()],
      [replica('api', 1), service('api', [{ port: 443 }]), webhookConfiguration('api')],
    );
    expect(analysed.finding('webhook-port-blocked')).toMatchObject({
      path: 'all.yaml',
      message: expect.stringContaining('From the cluster "test"'),
    });
  });

  test('are never edited: the fix adds a policy to the workspace', () => {
    const analysed = connected(CALLERS, [...TEAM_NAMESPACES, TEAM_POLICY]);
    expect(analysed.fix('service-traffic-blocked').findings()).toEqual([]);
    expect(
      Object.keys(CALLERS)
        .map((path) => analysed.text(path))
        .join(),
    ).toContain('kind: NetworkPolicy');
  });

  test('that were forbidden are unknown', () => {
    const unread = (type: string) => ({ unread: [{ type, namespace: 'ml' }] });
    expect(reach(connected(CALLERS, [], unread('NetworkPolicy.networking.k8s.io')))).toBe('unknown');
    const typo = [deployment('frontend'), policy('p', { app: 'frontned' })];
    expect(connected(typo, []).findings()).toEqual(['warning selector-matches-nothing']);
    expect(connected(typo, [], unread('Pod')).findings()).toEqual([]);
  });

  test.each([
    ['AdminNetworkPolicy.policy.networking.k8s.io', '', 'unknown', 'warning'],
    ['GlobalNetworkPolicy.projectcalico.org', '', 'unknown', 'warning'],
    ['CiliumNetworkPolicy.cilium.io', 'ml', 'unknown', 'warning'],
    ['CiliumNetworkPolicy.cilium.io', 'other', 'denied', 'error'],
    ['BaselineAdminNetworkPolicy.policy.networking.k8s.io', '', 'denied', 'error'],
  ])('of the kind %s, forbidden in "%s", leave a denial %s', (type, namespace, verdict, severity) => {
    const analysed = connected([rayCluster('demo'), defaultDeny()], [], { unread: [{ type, namespace }] });
    const [from, to] = analysed.model.listAllPods();
    expect(explainAccess(analysed.model, { from, to, ports: PortSet.of(80) }).verdict).toBe(verdict);
    expect(analysed.findings()).toContain(`${severity} job-traffic-blocked`);
  });

  test('of a kind of policy that was forbidden may protect a job, and explain no misspelt label', () => {
    const unread = [{ type: 'CiliumNetworkPolicy.cilium.io', namespace: 'ml' }];
    const objects = [rayCluster('demo'), deployment('frontend'), policy('p', { app: 'frontned' })];
    const { workspace, model } = connected(objects, [], { unread });
    expect(workspace.listFindings()).toMatchObject([
      { rule: 'job-unprotected', message: expect.stringContaining('Any CiliumNetworkPolicy could decide otherwise') },
      { rule: 'selector-matches-nothing', severity: 'warning' },
    ]);
    const [from, to] = model.listAllPods();
    expect(explainAccess(model, { from, to, ports: PortSet.of(80) }).verdict).toBe('unknown');
    const { gaps } = runToEnd(measureCoverage(workspace, workspace.listEnvironments()));
    expect(gaps).toMatchObject([{ cause: expect.stringContaining('Any CiliumNetworkPolicy') }]);
  });

  test('decide which DNS rule works', () => {
    const files = [deployment('api'), policy('egress', {}, { policyTypes: ['Egress'], egress: [DNS_RULE] })];
    const dns = (name: string) => ({ dnsPods: [replica('kube-system/dns', 1, { 'k8s-app': name })] as LiveObject[] });
    expect(connected(files, [], dns('kube-dns')).findings()).toEqual([]);
    expect(connected(files, [], dns('coredns')).finding('dns-blocked').message).toContain('the DNS pods');
  });
});

describe('a comparison', () => {
  const admitting = (...ports: number[]) =>
    policy('api', { app: 'api' }, { ingress: [{ from: [pods({ app: 'web' })], ports: tcp(...ports) }] });
  const running = [replica('api', 1), replica('web', 1)];

  test('finds nothing once the workspace is applied', () => {
    const report = connected(
      [deployment('api'), deployment('web'), admitting(80, 81)],
      [...running, admitting(81, 80)],
    ).compare();
    expect(formatClusterText(report)).toEqual(['Applying the workspace to "test"', '', 'No connection changes.']);
    expect(hasDifferences(report)).toBe(false);
  });

  test('tells changed, new and foreign policies apart', () => {
    const { policies, sections } = connected(
      [admitting(80, 81), defaultDeny('web')],
      [...running, admitting(80), defaultDeny()],
    ).compare();
    expect(policies.map(({ policy, state }) => `${policy} ${state}`)).toEqual([
      'ml/NetworkPolicy/api changed',
      'web/NetworkPolicy/default-deny not-applied',
      'ml/NetworkPolicy/default-deny only-in-cluster',
    ]);
    expect(sections[0].opened.map(({ from, to, ports }) => `${from} ${to} ${ports}`)).toEqual([
      'ml/Deployment/web ml/Deployment/api port 81',
    ]);
  });

  test('does not call a policy new when it could not look', () => {
    const unread = [{ type: 'NetworkPolicy.networking.k8s.io', namespace: 'ml' }];
    expect(connected([admitting(80)], running, { unread }).compare().policies).toEqual([]);
  });

  test('pairs the pods of a job by role, and blames only new breaks on the workspace', () => {
    const before = connected([rayCluster('demo')], [...rayPods('demo'), defaultDeny()]).compare();
    expect(before.pods.map(({ id }) => id)).toEqual(['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers']);
    expect(before.sections).toMatchObject([{ broken: [], opened: [], closed: [] }]);
    expect(connected([rayCluster('demo'), defaultDeny()], rayPods('demo')).compare().sections[0].broken).not.toEqual(
      [],
    );
  });
});
