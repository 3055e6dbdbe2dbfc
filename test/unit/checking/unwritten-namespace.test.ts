import { expect, test } from 'vitest';
import { expression, gate, NAME, podWebhook } from '../../support/admission';
import {
  defaultDeny,
  deployment,
  env,
  inNamespace,
  object,
  pods,
  policy,
  rayCluster,
  service,
  webhookConfiguration,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const JOB = { 'ray.io/cluster': 'demo' };

function unplaced<T extends { metadata: object }>(manifest: T) {
  return { ...manifest, metadata: { ...manifest.metadata, namespace: undefined } };
}

const job = unplaced(rayCluster('demo'));
const admitting = (peer: object) => policy('own', JOB, { ingress: [{ from: [peer] }] });
const monitor = object('monitoring.coreos.com/v1', 'PodMonitor', 'm', { spec: { selector: { matchLabels: JOB } } });
const caller = deployment('web', env({ DB_URL: 'http://db.ml.svc:5432' }));
const database = [deployment('db'), service('db', [{ port: 5432 }])];

test.each([
  ['a peer names the namespace and the pods', [job, unplaced(admitting(pods(JOB, 'ml')))]],
  ['a peer names only the namespace', [job, unplaced(admitting(inNamespace('ml')))]],
  ['only the policy has a namespace', [job, admitting(pods(JOB))]],
  ['only the job has a namespace', [rayCluster('demo'), unplaced(admitting(pods(JOB)))]],
  ['only the monitor has a namespace', [job, monitor]],
  ['only the pods of a Service have a namespace', [deployment('db'), unplaced(service('db', [{ port: 80 }]))]],
  ['only the caller has none', [unplaced(caller), ...database, policy('p', {}, { ingress: [{ from: [pods({})] }] })]],
  [
    'a webhook lists the namespace that the job is meant for',
    [job, webhookConfiguration('ops/gate', { namespaceSelector: expression(NAME, 'In', 'ml') })],
  ],
])('where %s, there is an alarm only once the default is stated', (_, objects) => {
  expect(analyse(objects).findings()).toEqual([]);
  expect(analyse({ 'all.yaml': objects, '.jobnet.yaml': { defaultNamespace: 'default' } }).findings()).not.toEqual([]);
});

test('the server of a webhook is no bystander of it', () => {
  expect(analyse([...gate().map(unplaced), podWebhook()]).findings()).toEqual([]);
});

test.each([
  ['a default deny', defaultDeny()],
  ['a rule for the monitoring namespace', admitting(inNamespace('monitoring'))],
  ['a rule for other pods', admitting(pods({ app: 'notebook' }, 'ml'))],
])('objects without a namespace share one, so %s still blocks a job', (_, blocking) => {
  const analysed = analyse([job, unplaced(blocking)]);
  expect(analysed.findings()).toContain('error job-traffic-blocked');
  expect(analysed.podIds()[0]).toMatch(/^default\//);
});
