import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../../server/src/manifests/limits';
import { exercise } from '../../support/exercise';
import { replicatedJob, trainingRuntime, trainJob, volcanoJob } from '../../support/jobs';
import { defaultDeny, deployment, object, policy, rayCluster, template, yaml } from '../../support/manifests';
import { mutants, SAMPLES } from '../../support/mutations';
import { analyse } from '../../support/workspace';

const numbered = <T>(count: number, value: T) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`n${at}`, value]));

test.each([
  ['manifests', SAMPLES, 50],
  ['settings', SAMPLES.filter((sample) => '.jobnet.yaml' in sample), 12],
])('mutated %s are analysed, fixed, generated for and shown without a failure', (_, samples, numRuns) => {
  const cursors = fc.array(fc.noBias(fc.nat()), { minLength: 5, maxLength: 5 });
  const property = fc.property(mutants(samples), cursors, (files, offsets) => {
    expect(exercise(analyse(files).workspace, offsets)).toEqual([]);
  });
  fc.assert(property, { seed: 9, numRuns });
});

describe('a resource past a limit is skipped by itself', () => {
  const parts = Object.keys(numbered(LIMITS.podParts + 1, 0));
  const groups = Object.keys(numbered(2000, 0)).map((groupName) => ({ groupName, template: template() }));
  test.each([
    ['worker groups', rayCluster('demo', { workerGroupSpecs: groups }), 'pod groups'],
    ['tasks', volcanoJob('demo', {}, numbered(LIMITS.podGroups + 1, 2)), 'pod groups'],
    [
      'labels',
      object('v1', 'Pod', 'demo', { metadata: { name: 'demo', labels: numbered(LIMITS.podParts + 1, 'a') } }),
      'labels',
    ],
    ['containers', deployment('demo', {}, { initContainers: parts.map((name) => ({ name })) }), 'containers'],
    ['ports', deployment('demo', { ports: parts.map((_, at) => ({ containerPort: at + 1 })) }), 'ports'],
  ])('%s', (_, resource, cause) => {
    const workspace = analyse([resource, deployment('api'), defaultDeny()]);
    expect(workspace.finding('input-skipped')).toMatchObject({
      marked: 'demo',
      message: expect.stringContaining(cause),
    });
    expect(workspace.findings()).toEqual([]);
    expect(workspace.podIds()).toEqual(['ml/Deployment/api']);
  });
});

test.each([{ filePodGroups: 8 }, { filePodPairs: 16 }])('a file is skipped while it is past %o', (lowered) => {
  const usual = { ...LIMITS };
  Object.assign(LIMITS, lowered);
  onTestFinished(() => void Object.assign(LIMITS, usual));
  const jobs = (count: number) => Object.keys(numbered(count, 0)).map((name) => trainJob(name, 'own'));
  const runtime = (count: number) =>
    trainingRuntime(
      'own',
      Object.keys(numbered(count, 0)).map((name) => replicatedJob(name)),
    );
  const workspace = analyse({ 'api.yaml': deployment('api'), 'jobs.yaml': jobs(4), 'runtime.yaml': runtime(2) });
  const outcome = () => ({
    skips: workspace.findings('info').filter((finding) => finding === 'info input-skipped').length,
    groups: workspace.podIds().filter((id) => id.startsWith('ml/')).length,
  });
  const [analysed, skipped] = [
    { skips: 0, groups: 9 },
    { skips: 1, groups: 1 },
  ];
  expect(outcome()).toEqual(analysed);
  for (const [path, tooMuch, enough] of [
    ['jobs.yaml', jobs(20), jobs(4)],
    ['runtime.yaml', runtime(3), runtime(2)],
  ] as const) {
    workspace.write(path, tooMuch);
    expect(outcome()).toEqual(skipped);
    expect(workspace.finding('input-skipped').path).toBe('jobs.yaml');
    workspace.write(path, enough);
    expect(outcome()).toEqual(analysed);
  }
});

test('no fix takes a file past a limit, which would only hide its finding', () => {
  const text = yaml(rayCluster('demo'));
  const fixes = (comments: number) => analyse({ 'a.yaml': '#\n'.repeat(comments) + text }).fixes('job-unprotected');
  const { lines } = LIMITS;
  Object.assign(LIMITS, { lines: 200 });
  onTestFinished(() => void Object.assign(LIMITS, { lines }));
  expect(fixes(0)).toHaveLength(1);
  expect(fixes(195 - text.split('\n').length)).toEqual([]);
});

test.each(['__proto__', 'constructor', 'toString'])('%s is an ordinary name, label, kind and plugin', (word) => {
  const workspace = analyse([
    volcanoJob(`${word}/${word}`, { svc: [], [word]: [] }, { [word]: 1e9, worker: 1e9 }),
    object('v1', word, word),
    policy(`${word}/${word}`, { [word]: word }),
    defaultDeny(word, ['Ingress', 'Egress']),
  ]);
  expect(exercise(workspace.workspace, [60, 120, 180])).toEqual([]);
  expect(workspace.podIds()).toContain(`${word}/Job/${word}/${word}`);
});

test('a kind named like a property of every object is no policy', () => {
  const broken = 'apiVersion: v1\nkind: constructor\nmetadata:\n  name: a\n  namespace: ml\nspec: [';
  const workspace = analyse({ 'a.yaml': broken, 'b.yaml': [deployment('api'), defaultDeny()] });
  expect(workspace.reach('pod:ml', 'ml/Deployment/api', 80)).toBe('denied');
});

test.each([
  ['thousands of wrong keys', numbered(3000, 1)],
  ['thousands of wrong values', { exclude: Array.from({ length: 3000 }, () => ({})) }],
  ['a list', '- a'],
  ['merge conflict markers', '<<<<<<< ours\nrules: {}\n=======\n>>>>>>> theirs\n'],
  ['an alias cycle', 'cluster: &a {istio: *a}'],
  ['deep nesting', `exclude: ${'['.repeat(1000)}`],
  ['an inherited key', 'constructor: {prototype: 1}'],
])('settings with %s get one error, and the manifests are analysed', (_, settings) => {
  const files = { '.jobnet.yaml': settings, 'a.yaml': [deployment('checkout'), policy('p', { app: 'chekcout' })] };
  expect(analyse(files).findings()).toEqual(['error invalid-config', 'warning selector-matches-nothing']);
});
