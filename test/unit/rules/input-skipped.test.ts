import { describe, expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../../server/src/manifests/limits';
import { replicatedJob, trainingRuntime, trainJob, volcanoJob } from '../../support/jobs';
import { defaultDeny, deployment, object, rayCluster, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const numbered = <T>(count: number, value: T) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`n${at}`, value]));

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

test('places that share a cause and a file name are told apart by their folder', () => {
  const kustomization = 'helmCharts: [{name: db, repo: "https://charts.example.com", version: 1.0.0}]\n';
  const files = ['ads', 'search', 'vision'].map((folder) => [`apps/${folder}/kustomization.yaml`, kustomization]);
  expect(analyse(Object.fromEntries(files)).finding('input-skipped').related).toMatchObject([
    { message: 'This is left out too, in search/.' },
    { message: 'This is left out too, in vision/.' },
  ]);
});
