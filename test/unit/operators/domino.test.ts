import { describe, expect, test } from 'vitest';
import { dominoCluster } from '../../support/jobs';
import { defaultDeny, deployment, env, object, policy, service, template } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';

const KINDS = ['RayCluster', 'SparkCluster', 'DaskCluster', 'MPICluster'];
const OFF = { networkPolicy: { enabled: false } };

const pod = (name: string, labels: Record<string, string>) =>
  object('v1', 'Pod', name, { metadata: { name, namespace: 'ml', labels }, spec: template().spec });

describe('labels', () => {
  test.each([
    ['RayCluster', 'global'],
    ['SparkCluster', 'own'],
    ['DaskCluster', 'own'],
    ['MPICluster', 'own'],
  ])('of a %s take the %s value of a key that is set twice', (kind, team) => {
    const spec = { globalLabels: { team: 'global', tier: 'a' }, worker: { labels: { team: 'own' } } };
    const labels = analyse([dominoCluster(kind, 'lab', spec)]).labels(`ml/${kind}/lab/worker`);
    expect(labels).toMatchObject({
      team,
      'app.kubernetes.io/instance': 'lab',
      'app.kubernetes.io/component': 'worker',
    });
    expect(labels.tier).toBe(kind === 'SparkCluster' ? undefined : 'a');
  });

  test('that replace the version take Spark pods out of their policies', () => {
    const cluster = dominoCluster('SparkCluster', 'lab', { worker: { labels: { 'app.kubernetes.io/version': 'x' } } });
    const analysed = analyse([cluster]);
    expect(analysed.reach('pod:ml', 'ml/SparkCluster/lab/worker', 80)).toBe('allowed');
    expect(analysed.findings()).toEqual(['error job-traffic-blocked']);
  });

  test('are not predicted for a Spark cluster that the operator ignores', () => {
    expect(analyse([dominoCluster('SparkCluster', 'lab', { worker: { workerMemoryLimit: '1g' } })]).podIds()).toEqual(
      [],
    );
  });
});

describe("the operator's policies", () => {
  test.each(KINDS)('admit all flows of a %s under a default deny', (kind) => {
    expect(analyse([dominoCluster(kind, 'lab'), defaultDeny()]).findings()).toEqual([]);
  });

  test.each(KINDS.slice(0, 3))('of a %s can be turned off', (kind) => {
    expect(analyse([dominoCluster(kind, 'lab', OFF)]).reach('pod:ml', `ml/${kind}/lab/worker`, 80)).toBe('allowed');
    expect(analyse([dominoCluster(kind, 'lab', OFF), defaultDeny()]).findings()).toContain('error job-traffic-blocked');
  });

  test('isolate client pods even when turned off', () => {
    const analysed = analyse([
      dominoCluster('RayCluster', 'lab', OFF),
      pod('notebook', { app: 'notebook', 'ray-client': 'true' }),
      service('notebook', [{ port: 8888 }]),
      deployment('proxy', env({ UPSTREAM: 'http://notebook:8888' })),
    ]);
    expect(analysed.findings()).toEqual(['warning service-traffic-blocked']);
    expect(analysed.reach('ml/RayCluster/lab/head', 'ml/Pod/notebook', 8899)).toBe('allowed');
  });

  test('open the target port of an additional client port', () => {
    const cluster = dominoCluster('DaskCluster', 'lab', { additionalClientPorts: [{ port: 80, targetPort: 9000 }] });
    const analysed = analyse([cluster, pod('notebook', { 'dask-client': 'true' })]);
    const verdicts = [9000, 80, 8899].map((port) =>
      analysed.reach('ml/DaskCluster/lab/worker', 'ml/Pod/notebook', port),
    );
    expect(verdicts).toEqual(['allowed', 'denied', 'denied']);
    expect(analysed.reach('ml/Pod/notebook', 'ml/DaskCluster/lab/worker', 3000)).toBe('denied');
  });

  test('of an MPICluster with no client labels isolate the whole namespace, and admit all of it', () => {
    const analysed = analyse([dominoCluster('MPICluster', 'lab', OFF), deployment('web')]);
    expect(analysed.reach('pod:ml', 'ml/Deployment/web', 80)).toBe('denied');
    expect(analysed.reach('pod:ml', 'ml/MPICluster/lab/worker', 2222)).toBe('allowed');
  });

  test('keep the default dashboard labels, in every namespace, when the client labels change', () => {
    const analysed = analyse([dominoCluster('RayCluster', 'lab', { networkPolicy: { clientLabels: { app: 'a' } } })]);
    const head = 'ml/RayCluster/lab/head';
    expect(analysed.reach('pod:other:ray-client=true', head, 8265)).toBe('allowed');
    expect(analysed.reach('pod:other:ray-client=true', head, 10001)).toBe('denied');
    expect(analysed.reach('pod:other:app=a', head, 10001)).toBe('allowed');
  });

  test('lock out a Spark driver that lacks the client labels', () => {
    const cluster = dominoCluster('SparkCluster', 'lab', { driver: { selector: { app: 'driver' } } });
    expect(analyse([cluster, pod('driver', { app: 'driver' })]).findings()).toContain('warning client-port-blocked');
    expect(analyse([cluster, pod('driver', { app: 'driver', 'spark-client': 'true' })]).findings()).toEqual([]);
  });

  test('are named in findings the same way, whatever was edited before', () => {
    const files = [dominoCluster('RayCluster', 'lab'), deployment('app', env({ GCS_URL: 'http://lab-ray-head:6379' }))];
    const edited = analyse([policy('gone', { 'app.kubernetes.io/component': 'head' })]);
    edited.findings();
    edited.write('lab.yaml', files).findings();
    edited.write('all.yaml', '');
    const messages = (analysed: Analysed) => analysed.workspace.listFindings().map(({ message }) => message);
    expect(messages(edited)).toEqual(messages(analyse({ 'lab.yaml': files })));
  });

  test('lock out an unlabelled pod that calls the client Service', () => {
    const client = deployment('app', env({ RAY_ADDRESS: 'ray://lab-ray-client:10001' }));
    expect(analyse([dominoCluster('RayCluster', 'lab'), client]).findings()).toEqual(['error client-port-blocked']);
  });
});
