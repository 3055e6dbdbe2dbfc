import { expect, test } from 'vitest';
import { listVitalKinds } from '../../../server/src/analysis/files/contents';
import { doubtsOf } from '../../support/flows';
import { argo } from '../../support/jobs';
import { object, rayCluster, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const OPERATORS = {
  acme: { kind: 'Run.example.com', versions: ['v2'], pods: { main: { template: 'spec.template' } } },
};

test("the labels in an operator's templates are checked as the API server would", () => {
  const headGroupSpec = { template: { ...template(), metadata: { labels: { a: 1 } } } };
  const analysed = analyse([rayCluster('a', { headGroupSpec })]);
  expect(analysed.findings()).toEqual(['error invalid-manifest']);
  expect(analysed.fix('invalid-manifest').findings()).toEqual([]);
});

test('a version that a description does not list is a warning and a doubt', () => {
  const run = (version: string) =>
    analyse({
      '.jobnet.yaml': { operators: OPERATORS },
      'run.yaml': object(`example.com/${version}`, 'Run', 'a', { spec: { template: template() } }),
    });
  expect(run('v2').findings()).toEqual([]);
  expect(run('v1').findings()).toEqual(['warning invalid-manifest']);
  expect(doubtsOf(run('v1'))).toEqual([expect.stringContaining('no version "v1"')]);
});

test('a cluster-scoped kind is in no namespace, whatever its manifest says', () => {
  const spec = { entrypoint: 'main', templates: [{ name: 'main', container: { image: 'a' } }] };
  expect(analyse([argo('ClusterWorkflowTemplate', 'ml/a', spec)]).podIds()).toEqual([
    '*/ClusterWorkflowTemplate/a/main',
  ]);
});

test('the kinds that must not go unread are those of the systems and the descriptions', () => {
  const jobs = ['RayService', 'TrainingRuntime', 'AppWrapper', 'CronWorkflow', 'FlinkDeployment', 'Run'];
  expect(listVitalKinds([...jobs, 'Deployment', 'Certificate'], { operators: OPERATORS })).toEqual(jobs);
});
