import { expect, test } from 'vitest';
import { defaultDeny, pods, policy, rayCluster } from '../../support/manifests';
import { analyse, type Files } from '../../support/workspace';

const DEMO = { 'ray.io/cluster': 'demo' };
const allowDemo = policy('demo', DEMO, { ingress: [{ from: [pods(DEMO)] }] });

function root(objects: object[], folder = 'deploy/app'): Files {
  return { [`${folder}/kustomization.yaml`]: { resources: ['all.yaml'] }, [`${folder}/all.yaml`]: objects };
}

const app = { ...root([rayCluster('demo'), defaultDeny()], 'app'), 'app/allow.yaml': allowDemo };

test('is reported beside the flow that the policy would admit, and one fix mends both', () => {
  const files = analyse(app);
  expect(files.findings().sort()).toEqual(['error job-traffic-blocked', 'warning not-deployed']);
  expect(files.fix('not-deployed').findings()).toEqual([]);
  expect(files.text('app/kustomization.yaml')).toContain('allow.yaml');
});

test('is reported in a folder of policies below a kustomization, while that builds others', () => {
  const files = analyse({ ...root([rayCluster('demo'), defaultDeny()], 'app'), 'app/policies/a.yaml': allowDemo });
  expect(files.findings().sort()).toEqual(['error job-traffic-blocked', 'warning not-deployed']);
  expect(files.write('app/all.yaml', rayCluster('demo')).findings()).toEqual([]);
});

test('is reported if only another overlay builds a policy of that name', () => {
  expect(analyse({ ...app, ...root([allowDemo], 'dev') }).finding('not-deployed').path).toBe('app/allow.yaml');
  const twice = analyse({ ...app, 'app/all.yaml': [rayCluster('demo'), allowDemo], ...root([allowDemo], 'dev') });
  expect(twice.findings()).toEqual([]);
  expect(twice.write('app/all.yaml', rayCluster('demo')).findings()).toEqual(['warning not-deployed']);
});

test.for<[string, Files]>([
  ['commented out', { 'app/kustomization.yaml': 'resources:\n  - all.yaml\n  # - allow.yaml\n' }],
  ['listed by an overlay', { 'prod/kustomization.yaml': { resources: ['../app', '../app/allow.yaml'] } }],
  ['beside a job that is applied by hand', { 'app/sample.yaml': rayCluster('sample') }],
  ['given to an environment', { '.jobnet.yaml': { environments: { own: { manifests: ['app/allow.yaml'] } } } }],
])('is not reported for a policy that is %s', ([, more]) => {
  expect(
    analyse({ ...app, ...more })
      .findings('info')
      .join(),
  ).not.toContain('not-deployed');
});
