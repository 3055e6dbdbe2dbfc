import { describe, expect, test } from 'vitest';
import { findFamily, listFamiliesIn, listLikelyFamilies } from '../../../server/src/operators/families';
import { flinkDeployment, JOB_FIXTURES } from '../../support/jobs';
import { defaultDeny, object, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';
import { generate } from './support';

const typeOf = ({ kind, apiVersion }: { kind: string; apiVersion: string }) => `${kind}.${apiVersion.split('/')[0]}`;
const DENY = defaultDeny('ml', ['Ingress', 'Egress']);

/** These need more than their kind says: a daemon, a data cache, or clients with labels of their own choice. */
const PARTICULAR = /Workflow|data cache|^Domino (Spark|MPI)/;

test.each(Object.entries(JOB_FIXTURES))('--any takes %s', (_, job) => {
  expect(findFamily(typeOf(job), listFamiliesIn({}))?.types).toContain(typeOf(job));
});

test('a name that two kinds share stands for the more usual', () => {
  const types = ['RayCluster', 'DaskCluster', 'Job', 'CronJob'].map(
    (kind) => findFamily(kind, listFamiliesIn({}))?.types[0],
  );
  expect(types).toEqual(['RayCluster.ray.io', 'DaskCluster.kubernetes.dask.org', 'Job.batch', 'Job.batch']);
});

describe.each(Object.entries(JOB_FIXTURES).filter(([name]) => !PARTICULAR.test(name)))('%s', (_, job) => {
  test('runs under a default deny with policies that were generated before it was written', () => {
    const { after } = generate([DENY], { namespace: 'ml', any: typeOf(job), egress: true, internet: true });
    expect(after.write('job.yaml', job).findings()).toEqual([]);
  });
});

test('any workflow reaches the API server, and other pods only where a workflow in the files calls a daemon', () => {
  const STEP = 'pod:ml:workflows.argoproj.io/workflow=x';
  const reaches = (objects: object[]) => {
    const { after } = generate(objects, { namespace: 'ml', any: 'CronWorkflow', egress: true });
    return [after.reach(STEP, 'ip:10.0.0.1', 443), after.reach(STEP, STEP, 80)];
  };
  expect(reaches([DENY])).toEqual(['allowed', 'denied']);
  expect(reaches([DENY, JOB_FIXTURES.Workflow])).toEqual(['allowed', 'allowed']);
});

test('of any Flink cluster, only a native JobManager reaches the API server', () => {
  const { after } = generate([DENY], { namespace: 'ml', any: 'FlinkDeployment', egress: true });
  const reach = (mode: string, role: string) =>
    after.reach(`pod:ml:app=x,type=flink-${mode}-kubernetes,component=${role}`, 'ip:10.0.0.1', 443);
  expect([reach('native', 'jobmanager'), reach('native', 'taskmanager'), reach('standalone', 'jobmanager')]).toEqual([
    'allowed',
    'denied',
    'denied',
  ]);
  expect(after.reach('pod:ml:app=web', 'pod:ml:app=x,type=flink-native-kubernetes,component=taskmanager', 6122)).toBe(
    'denied',
  );
});

describe('a described kind', () => {
  const settings = (labels: object) => ({
    operators: {
      acme: {
        kind: 'Run.example.com',
        labels,
        pods: { lead: { template: 'spec.template', labels: { part: 'lead' } }, crew: { template: 'spec.template' } },
        flows: [{ from: 'lead', to: 'api-server' }],
        traffic: [{ shape: 'collective' }],
      },
    },
  });

  test('is taken too', () => {
    const files = { '.jobnet.yaml': settings({ 'example.com/run': '$(name)' }), 'deny.yaml': DENY };
    const { after } = generate(files, { namespace: 'ml', any: 'run', egress: true });
    after.write('run.yaml', object('example.com/v1', 'Run', 'a', { spec: { template: template() } }));
    expect(after.findings()).toEqual([]);
    expect(after.reach('ml/Run/a/crew', 'ip:10.0.0.1', 443)).toBe('denied');
  });

  test('is not if its pods share no label', () => {
    expect(
      findFamily('Run', listFamiliesIn(analyse({ '.jobnet.yaml': settings({}), 'deny.yaml': DENY }).model.config)),
    ).toBeUndefined();
  });

  test('gets a note if its label is one that other pods have too', () => {
    const files = { '.jobnet.yaml': settings({ app: '$(name)' }), 'deny.yaml': DENY };
    expect(generate(files, { namespace: 'ml', any: 'Run' }).remarks).toContain('every pod with the label app');
  });
});

test('the editor offers the kinds that SDKs submit, and those that the workspace shows', () => {
  const kinds = listLikelyFamilies(analyse([flinkDeployment('a')]).model).map(({ kind }) => kind);
  expect(kinds).toEqual(['RayCluster', 'TrainJob', 'FlinkDeployment']);
});
