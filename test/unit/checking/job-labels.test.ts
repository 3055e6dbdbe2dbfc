/** Labels that people expect on the pods of a job, and that its operator puts elsewhere. */
import { expect, test } from 'vitest';
import { trainJob } from '../../support/jobs';
import { object, pods, policy, rayClusterSpec, tcp, template } from '../../support/manifests';
import { rayJob, rayService, workload } from '../../support/ray';
import { analyse } from '../../support/workspace';

const ORIGIN = 'ray.io/originated-from-cr-name';
const NOTHING = 'selector-matches-nothing';

test('the origin of a RayService stays on its RayCluster', () => {
  const analysed = analyse([rayService('llm'), policy('p', { [ORIGIN]: 'llm' })]);
  expect(analysed.findings()).toEqual(['warning label-not-on-pod']);
  expect(analysed.finding('label-not-on-pod').message).toContain('is on the RayCluster of RayService "llm"');
});

test('the origin of a RayJob does select its submitter', () => {
  const ingress = [{ from: [pods({ [ORIGIN]: 'etl' })], ports: tcp(80) }];
  expect(analyse([rayJob('etl'), policy('p', { [ORIGIN]: 'etl' }, { ingress })]).findings()).toEqual([]);
});

test('job-name is that of a batch Job, not of its TrainJob', () => {
  const analysed = analyse([trainJob('llm', 'torch-distributed'), policy('p', { 'job-name': 'llm' })]);
  expect(analysed.findings()).toEqual([`warning ${NOTHING}`]);
  expect(analysed.fix(NOTHING).reach('pod:ml', 'ml/TrainJob/llm/node', 80)).toBe('denied');
});

test('the role of an MPIJob pod is under another key, which only matters to a selector for that job', () => {
  const replicas = { Launcher: { template: template() }, Worker: { template: template() } };
  const job = object('kubeflow.org/v2beta1', 'MPIJob', 'pi', { spec: { mpiReplicaSpecs: replicas } });
  const workers = { 'training.kubeflow.org/replica-type': 'worker' };
  const analysed = analyse([job, policy('p', { ...workers, 'training.kubeflow.org/job-name': 'pi' })]);
  expect(analysed.finding(NOTHING)).toMatchObject({
    severity: 'warning',
    message: expect.stringContaining('training.kubeflow.org/job-role=worker'),
  });
  expect(analyse([job, policy('p', workers)]).findings()).toEqual([]);
});

test.each([
  { matchLabels: { 'ray.io/cluster': 'etl' } },
  { matchExpressions: [{ key: 'ray.io/cluster', operator: 'In', values: ['etl'] }] },
])('the generated name in %j gives way to all the labels that single out the job', (podSelector) => {
  const analysed = analyse([
    rayJob('etl', {}, rayClusterSpec({ team: 'a', tier: 'batch' })),
    workload('same-team', { team: 'a' }, {}),
    workload('same-tier', { tier: 'batch' }, {}),
    policy('p', {}, { podSelector, ingress: [{ from: [{ podSelector: {} }] }] }),
  ]);
  expect(analysed.fixes(NOTHING)).toEqual(['Select team=a, tier=batch']);
  analysed.fix(NOTHING);
  const selected = ['ml/RayJob/etl/head', 'ml/Deployment/same-team'];
  expect(selected.map((to) => analysed.reach('pod:lab', to, 80))).toEqual(['denied', 'allowed']);
});
