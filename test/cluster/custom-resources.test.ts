import { afterAll, beforeAll, expect, test } from 'vitest';
import { jobnet } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { replicatedJob, trainingRuntime, trainJob } from '../support/jobs';
import { defaultDeny, deployment, namespace, object, template } from '../support/manifests';
import { describeWithPrograms } from '../support/programs';
import type { Files } from '../support/workspace';
import { ControlPlane, START_LIMIT_MS } from './control-plane';
import { documentedRoles } from './roles';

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
    await plane.start(programs, ['platform']);
    const clusterWide = [ADMIN_POLICY, CLUSTER_POLICY, SHARED_RUNTIME];
    await Promise.all([
      plane.create(namespace('ml')),
      plane.define(TRAINER, 'TrainingRuntime', 'Namespaced'),
      ...clusterWide.map(({ apiVersion, kind }) => plane.define(apiVersion, kind, 'Cluster')),
    ]);
    await plane.create(...documentedRoles('platform', ['ml']), ...clusterWide, OWN_RUNTIME);
  }, 2 * START_LIMIT_MS);
  afterAll(() => plane.stop());

  test.each([
    ['web', ADMIN_POLICY],
    ['etl', CLUSTER_POLICY],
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
