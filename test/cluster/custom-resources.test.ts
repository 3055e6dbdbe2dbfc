import { afterAll, beforeAll, expect, test } from 'vitest';
import { jobnet } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { replicatedJob, trainingRuntime, trainJob } from '../support/jobs';
import { defaultDeny, deployment, namespace, object, rayCluster, template } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import type { Files } from '../support/workspace';
import { ControlPlane, START_LIMIT_MS } from './control-plane';
import { binding, documentedRoles } from './roles';

const TRAINER = 'trainer.kubeflow.org/v1alpha1';

/** Denies the pods of one namespace to those of `ml`. */
function denying(version: string, kind: string, from: string, spec: object = {}) {
  const named = (name: string) => ({ namespaces: { matchLabels: { 'kubernetes.io/metadata.name': name } } });
  return {
    apiVersion: `policy.networking.k8s.io/${version}`,
    kind,
    metadata: { name: `no-${from}` },
    spec: { priority: 10, subject: named('ml'), ingress: [{ action: 'Deny', from: [named(from)] }], ...spec },
  };
}

const ADMIN_POLICY = denying('v1alpha1', 'AdminNetworkPolicy', 'web');
const CLUSTER_POLICY = denying('v1alpha2', 'ClusterNetworkPolicy', 'etl', { tier: 'Admin' });
const BASELINE_POLICY = denying('v1alpha1', 'BaselineAdminNetworkPolicy', 'ads');

/** Each selects the pods of the Deployment that has its name. */
const PLUGIN_POLICIES = [
  ['cilium.io/v2', 'CiliumNetworkPolicy', 'Namespaced'] as const,
  ['cilium.io/v2', 'CiliumClusterwideNetworkPolicy', 'Cluster'] as const,
  ['crd.projectcalico.org/v1', 'NetworkPolicy', 'Namespaced'] as const,
  ['crd.projectcalico.org/v1', 'GlobalNetworkPolicy', 'Cluster'] as const,
].map(([apiVersion, kind, scope]) => {
  const name = kind.toLowerCase();
  const spec = kind.startsWith('Cilium')
    ? { endpointSelector: { matchLabels: { app: name } }, ingress: [{}] }
    : { selector: `app == '${name}'`, types: ['Ingress'] };
  const metadata = { name, namespace: scope === 'Namespaced' ? 'ml' : undefined };
  return { kind, scope, live: { apiVersion, kind, metadata, spec } };
});

const labelled = (name: string, team: string) =>
  trainingRuntime(name, [replicatedJob('node', 'trainer', template({ team }))]);
/** It has the name of a built-in runtime, whose pods lack the label. */
const SHARED_RUNTIME = labelled('torch-distributed', 'everyone');
const OWN_RUNTIME = object(TRAINER, 'TrainingRuntime', 'tuned', { spec: labelled('tuned', 'nlp').spec });

describeWithPrograms('a real API server with CRDs', ['etcd', 'kube-apiserver'], (programs) => {
  let plane: ControlPlane;

  function run(files: Files, ...args: string[]) {
    return jobnet(temporaryFolder(files), args, { env: { ...process.env, KUBECONFIG: plane.kubeconfig } });
  }
  const json = (objects: object[], ...args: string[]) =>
    JSON.parse(run({ 'all.yaml': objects }, ...args, '--format', 'json').stdout);

  beforeAll(async () => {
    plane = new ControlPlane();
    await plane.start(programs, ['platform', 'tenant']);
    const clusterWide = [ADMIN_POLICY, CLUSTER_POLICY, BASELINE_POLICY, SHARED_RUNTIME];
    await Promise.all([
      plane.create(namespace('ml')),
      plane.define(TRAINER, 'TrainingRuntime', 'Namespaced'),
      ...clusterWide.map(({ apiVersion, kind }) => plane.define(apiVersion, kind, 'Cluster')),
      ...PLUGIN_POLICIES.map(({ live, scope }) => plane.define(live.apiVersion, live.kind, scope)),
    ]);
    await plane.create(
      ...documentedRoles('platform', ['ml']),
      binding('Role', 'tenant', 'ml'),
      ...clusterWide,
      ...PLUGIN_POLICIES.map(({ live }) => live),
      OWN_RUNTIME,
    );
  }, 2 * START_LIMIT_MS);
  afterAll(() => plane.stop());

  test.each([
    ['web', ADMIN_POLICY],
    ['etl', CLUSTER_POLICY],
    ['ads', BASELINE_POLICY],
  ])('a cluster-wide policy denies %s, until the workspace replaces it', (from, live) => {
    const question = ['reach', '--from', `pod:${from}`, '--to', 'ml/Deployment/api', '--port', '80'];
    const verdict = (objects: object[], ...args: string[]) =>
      json([deployment('api'), ...objects], ...question, ...args).verdict;
    const emptied = { ...live, spec: { ...live.spec, ingress: [] } };
    expect(verdict([])).toBe('allowed');
    expect(verdict([], '--cluster')).toBe('denied');
    expect(verdict([emptied], '--cluster')).toBe('allowed');
    expect(json([deployment('api'), emptied], 'compare').policies).toContainEqual(
      expect.objectContaining({ policy: `${live.kind}/no-${from}`, state: 'changed', fields: ['spec.ingress'] }),
    );
  });

  test.each(PLUGIN_POLICIES)('a live $kind isolates the pods that it selects, and no others', ({ kind, live }) => {
    const reach = (name: string) =>
      json(
        [deployment(name)],
        'reach',
        '--from',
        'pod:ml',
        '--to',
        `ml/Deployment/${name}`,
        '--port',
        '80',
        '--cluster',
      );
    const { verdict, explanation } = reach(live.metadata.name);
    expect(verdict).toBe('denied');
    expect(explanation.join('\n')).toContain(`${kind} "${live.metadata.name}" isolates the pods`);
    expect(reach('api').verdict).toBe('allowed');
  });

  test('cluster-wide policies that an account may not list leave verdicts unknown, and findings in doubt', () => {
    const objects = [rayCluster('demo'), defaultDeny()];
    const [from, to] = ['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers'];
    const seenBy = (account: string) => ({
      ...json(objects, 'reach', '--from', from, '--to', to, '--port', '80', '--context', account),
      finding: json(objects, 'check', '--context', account).findings.find(
        ({ rule }: { rule: string }) => rule === 'job-traffic-blocked',
      ),
    });
    expect(seenBy('platform')).toMatchObject({ verdict: 'denied', finding: { severity: 'error' } });
    const { verdict, explanation, finding } = seenBy('tenant');
    expect(verdict).toBe('unknown');
    expect(explanation).toContain(`Ingress to ${to} is denied, going by the policies that could be read.`);
    expect(finding).toMatchObject({ severity: 'warning', fixes: expect.arrayContaining([expect.any(String)]) });
    expect(finding.message).toMatch(/Any AdminNetworkPolicy, .* or Calico policy could decide otherwise/);
  });

  test.each([
    ['everyone', { name: 'torch-distributed' }],
    ['nlp', { name: 'tuned', kind: 'TrainingRuntime' }],
  ])('a live runtime gives the pods of a TrainJob its label %s', (team, runtime) => {
    const teamOf = (...args: string[]) =>
      json([trainJob('demo', runtime)], 'pods', ...args).pods.find(
        ({ id }: { id: string }) => id === 'ml/TrainJob/demo/node',
      ).labels.team;
    expect(teamOf()).toBeUndefined();
    expect(teamOf('--cluster')).toBe(team);
  });

  test('a finding names the live runtime, and its fix needs no edit there', () => {
    const { findings } = json([trainJob('demo', 'torch-distributed'), defaultDeny()], 'check', '--cluster');
    const blocked = findings.find(({ severity }: { severity: string }) => severity === 'error');
    expect(blocked).toMatchObject({ rule: 'job-traffic-blocked', file: 'all.yaml' });
    expect(blocked.message).toMatch(/From the cluster "platform": .*ClusterTrainingRuntime "torch-distributed"/);
    expect(blocked.fixes).not.toEqual([]);
  });

  test('compare leaves out the pods that a runtime only stands for', () => {
    const unchanged = { opened: [], closed: [], broken: [], mended: [] };
    expect(json([deployment('api'), labelled('new', 'vision')], 'compare')).toEqual(
      json([deployment('api')], 'compare'),
    );
    expect(json([labelled('new', 'vision')], 'compare')).toMatchObject(unchanged);
    const submitted = json([trainJob('demo', 'torch-distributed'), defaultDeny()], 'compare');
    expect(submitted.broken).not.toEqual([]);
    expect(JSON.stringify(submitted)).not.toContain('TrainingRuntime/');
  });

  test('a kind without a CRD is named, though its group is there', () => {
    const { stderr } = run({ 'all.yaml': [trainJob('demo', 'torch-distributed'), OWN_RUNTIME] }, 'pods', '--cluster');
    expect(stderr).toContain('The cluster has no CRD for TrainJob.trainer.kubeflow.org.');
  });
});
