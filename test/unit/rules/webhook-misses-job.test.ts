import { expect, test } from 'vitest';
import { expression, gate, NAME, podWebhook, rule, VOLCANO_SERVER, volcanoJob, written } from '../../support/admission';
import { deployment, namespace, object, rayCluster, webhookConfiguration } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';

const MISSES = 'webhook-misses-job';

const webhookOf = (analysed: Analysed) => written(analysed, 'ValidatingWebhookConfiguration').webhooks[0];
const only = (...names: string[]) => ({ namespaceSelector: expression(NAME, 'In', ...names) });
const SERVING = deployment('serving', {}, { schedulerName: 'volcano' });

const onJobs = (webhook: object) => podWebhook({ rules: [rule('batch.volcano.sh', 'jobs')], ...webhook });

test.each([
  [only('other'), expression(NAME, 'In', 'other', 'ml')],
  [{ namespaceSelector: { matchLabels: { [NAME]: 'other' } } }, expression(NAME, 'In', 'other', 'ml')],
  [{ namespaceSelector: expression(NAME, 'NotIn', 'ml', 'ops') }, expression(NAME, 'NotIn', 'ops')],
])('is one finding for a namespace, and admits it', (webhook, fixed) => {
  const analysed = analyse([...VOLCANO_SERVER, onJobs(webhook), volcanoJob('a'), volcanoJob('b')]);
  expect(analysed.findings()).toEqual([`warning ${MISSES}`]);
  expect(webhookOf(analysed.fix(MISSES)).namespaceSelector).toEqual(fixed);
});

test('labels a Namespace, and is silent when its labels are not known', () => {
  const files = [...VOLCANO_SERVER, onJobs({ namespaceSelector: { matchLabels: { batch: 'here' } } }), volcanoJob('a')];
  expect(analyse(files).findings('info')).toEqual([]);
  const analysed = analyse([...files, namespace('ml')]).fix(MISSES);
  expect(written(analysed, 'Namespace').metadata.labels).toEqual({ batch: 'here' });
});

test('replaces the job label with the scheduler', () => {
  const webhook = podWebhook({ objectSelector: expression('volcano.sh/job-name', 'Exists') });
  const analysed = analyse([...VOLCANO_SERVER, webhook, SERVING, deployment('plain')]);
  expect(analysed.findings()).toEqual([`warning ${MISSES}`]);
  const { objectSelector, matchConditions } = webhookOf(analysed.fix(MISSES, 'scheduler'));
  expect([objectSelector, matchConditions[0].expression]).toEqual([
    undefined,
    "object.spec.schedulerName == 'volcano'",
  ]);
});

test('is silent for the webhook of another system, and when a twin takes the job', () => {
  expect(analyse([...gate(), podWebhook(only('other')), SERVING]).findings('info')).toEqual([]);
  const twin = { ...onJobs(only('ml')), metadata: { name: 'twin' } };
  expect(analyse([...VOLCANO_SERVER, onJobs(only('other')), twin, volcanoJob('a')]).findings('info')).toEqual([]);
});

test('weighs a custom resource by whose webhook it is', () => {
  const findings = (webhook: object) =>
    analyse([webhookConfiguration('ops/gate', webhook), rayCluster('demo')]).findings('info');
  const rules = [rule('ray.io', 'rayclusters'), rule('kubeflow.org', 'pytorchjobs')];
  expect(findings(only('other'))).toEqual([`warning ${MISSES}`]);
  expect(findings({ ...only('other'), rules })).toEqual([`info ${MISSES}`]);
  expect(findings({ namespaceSelector: expression(NAME, 'NotIn', 'ml') })).toEqual([]);
  expect(findings({ objectSelector: expression('opt-in', 'Exists') })).toEqual([]);
  const oldVersion = [rule('ray.io', 'rayclusters', { apiVersions: ['v1alpha1'] })];
  expect(findings({ ...only('other'), rules: oldVersion, matchPolicy: 'Exact' })).toEqual([]);
});

test('warns of a Spark application only if it has settings that need the webhook', () => {
  const webhook = podWebhook({ ...only('other'), name: 'pods.sparkoperator.k8s.io' });
  const findings = (driver: object) =>
    analyse([webhook, object('sparkoperator.k8s.io/v1beta2', 'SparkApplication', 'pi', { spec: { driver } })]).findings(
      'info',
    );
  expect(findings({ tolerations: [{ operator: 'Exists' }] })).toEqual([`warning ${MISSES}`]);
  expect(findings({ cores: 1 })).toEqual([`info ${MISSES}`]);
});

test('reports a workload that names a queue outside the namespaces of Kueue', () => {
  const webhook = podWebhook({ ...only('other'), rules: [rule('apps', 'deployments')] });
  const files = [...gate({ image: 'registry.k8s.io/kueue/kueue:v0.13.2' }), webhook];
  const metadata = { name: 'api', namespace: 'ml', labels: { 'kueue.x-k8s.io/queue-name': 'gpu' } };
  expect(analyse([...files, { ...deployment('api'), metadata }]).findings()).toEqual([`warning ${MISSES}`]);
  expect(analyse([...files, deployment('api')]).findings('info')).toEqual([]);
});
