import { expect, test } from 'vitest';
import { deployment, env, object, pods, policy, rayCluster, service, tcp, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const DATABASE = [deployment('db'), service('db', [{ port: 5432 }])];
const CALLS_DATABASE = env({ DB_HOST: 'db.ml.svc' });
const admitting = (...from: object[]) => policy('db', { app: 'db' }, { ingress: [{ from, ports: tcp(5432) }] });

const RULE = 'label-not-on-pod';
const cronJob = (container: object = {}) =>
  object('batch/v1', 'CronJob', 'backup', {
    spec: {
      jobTemplate: { metadata: { labels: { access: 'db' } }, spec: { template: template(undefined, container) } },
    },
  });

test('finds a label that stops at the Job template, and puts it on the pods', () => {
  const workspace = analyse([...DATABASE, cronJob(CALLS_DATABASE), admitting(pods({ access: 'db' }))]);
  expect(workspace.findings()).toEqual([`warning ${RULE}`]);
  expect(workspace.finding(RULE)).toMatchObject({
    marked: 'access: db',
    message: expect.stringContaining('Job template'),
  });
  expect(workspace.fix(RULE).reach('ml/CronJob/backup', 'ml/Deployment/db', 5432)).toBe('allowed');
});

test('where other pods do have the label, speaks only if a flow is denied', () => {
  const labelled = object('v1', 'Pod', 'tool', template({ access: 'db' }));
  labelled.metadata = { ...labelled.metadata, name: 'tool', namespace: 'ml' };
  const rest = [...DATABASE, labelled, admitting(pods({ access: 'db' }))];
  expect(analyse([...rest, cronJob()]).findings()).toEqual([]);
  expect(analyse([...rest, cronJob(CALLS_DATABASE)]).findings()).toEqual([`warning ${RULE}`]);
});

test("offers an operator's label in place of one on the custom resource", () => {
  const cluster = { ...rayCluster('demo'), metadata: { name: 'demo', namespace: 'ml', labels: { team: 'vision' } } };
  const workspace = analyse([
    cluster,
    policy('p', { team: 'vision' }, { ingress: [{ from: [pods({ team: 'vision' })] }] }),
  ]);
  expect(workspace.findings()).toEqual([`warning ${RULE}`]);
  expect(workspace.fixes(RULE)).toEqual(['Put team on the pod templates', 'Select ray.io/cluster=demo instead']);
  expect(workspace.fix(RULE, 'instead').reach('pod:ml', 'ml/RayCluster/demo/head', 6379)).toBe('denied');
});

test('where the pods have another value of the same key, selects that, and not every pod', () => {
  const web = { ...deployment('web'), metadata: { name: 'web', namespace: 'ml', labels: { app: 'site' } } };
  const fixed = analyse([web, deployment('other'), policy('p', { app: 'site' })]).fix(RULE, 'Select app=web instead');
  expect(['web', 'other'].map((name) => fixed.reach('pod:ml', `ml/Deployment/${name}`, 80))).toEqual([
    'denied',
    'allowed',
  ]);
});
