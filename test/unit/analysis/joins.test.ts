import { describe, expect, test } from 'vitest';
import { measureCoverage } from '../../../server/src/analysis/coverage/coverage';
import { runToEnd } from '../../../server/src/util/steps';
import { application, withoutNamespace } from '../../support/argo';
import { cluster as fluxCluster, kustomization } from '../../support/flux';
import {
  defaultDeny,
  deployment,
  env,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
} from '../../support/manifests';
import { analyse, ROOT, type Analysed, type Files } from '../../support/workspace';

const DEMO = { 'ray.io/cluster': 'demo' };
const allowDemo = policy('demo', DEMO, { ingress: [{ from: [pods(DEMO)] }] });
const admitting = (peer: object) => policy('api', { app: 'api' }, { ingress: [{ from: [peer] }] });
const clusterScoped = (apiVersion: string, kind: string, name: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});

function root(objects: object[], folder = 'deploy/app'): Files {
  return { [`${folder}/kustomization.yaml`]: { resources: ['all.yaml'] }, [`${folder}/all.yaml`]: objects };
}

function names({ workspace }: Analysed, path: string) {
  return workspace.listEnvironmentsOf(`${ROOT}/${path}`).map(({ name }) => name);
}

const joins = (built: object[], loose: object) =>
  names(analyse({ ...root(built), 'far/away/loose.yaml': loose }), 'far/away/loose.yaml').includes('deploy/app');

describe('a loose object', () => {
  const api = deployment('api');
  const denyAll = clusterScoped('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', 'deny', {
    priority: 1,
    subject: { namespaces: {} },
    ingress: [{ action: 'Deny', from: [{ namespaces: {} }] }],
  });
  const trainJob = object('trainer.kubeflow.org/v1alpha1', 'TrainJob', 'tune', {
    spec: { runtimeRef: { name: 'own' } },
  });

  test.for<[string, object[], object]>([
    ['shares its namespace', [api], defaultDeny()],
    ['is in a namespace that a policy there admits', [api, admitting(inNamespace('web'))], deployment('web/shop')],
    ['calls a Service there', [api, service('api', [{ port: 80 }])], deployment('web/shop', env({ A: 'api.ml.svc' }))],
    [
      'gives a namespace its labels',
      [api, admitting({ namespaceSelector: { matchLabels: { a: 'b' } } })],
      namespace('x'),
    ],
    ['is a policy for the whole cluster', [api], denyAll],
    ['falls under such a policy there', [denyAll], deployment('web/shop')],
    ['is a policy for the platform', [api], defaultDeny('kube-system')],
    [
      'is a runtime of a job there',
      [trainJob],
      clusterScoped(trainJob.apiVersion, 'ClusterTrainingRuntime', 'own', {}),
    ],
    [
      'needs the operator there',
      [deployment('ops/gate', { image: 'quay.io/kuberay/operator:v1.4.0' })],
      rayCluster('demo'),
    ],
    ['selects pods there, and names no namespace', [rayCluster('demo')], withoutNamespace(allowDemo)],
  ])('joins a root if it %s', ([, built, loose]) => {
    expect(joins(built, loose)).toBe(true);
  });

  test.for<[string, object[], object]>([
    ['is in another namespace', [api, defaultDeny()], rayCluster('web/demo')],
    ['only has a label that the root has itself', [rayCluster('demo'), allowDemo], rayCluster('web/demo')],
    ['only lacks a namespace too', [withoutNamespace(rayCluster('demo'))], withoutNamespace(defaultDeny())],
    [
      'is defined there as well',
      [api, defaultDeny()],
      [defaultDeny(), ...['a', 'b'].map((id) => deployment(`x/${id}`))],
    ],
  ])('joins no root if it %s', ([, built, loose]) => {
    expect(joins(built, loose)).toBe(false);
  });

  test('brings the policies of its namespace, so that no flow seems blocked', () => {
    const files = analyse({
      ...root([deployment('ops/gate', { image: 'quay.io/kuberay/operator:v1.4.0' })]),
      'jobs/job.yaml': [rayCluster('demo'), defaultDeny()],
      'policies/allow.yaml': allowDemo,
    });
    expect([names(files, 'policies/allow.yaml'), files.findings()]).toEqual([['workspace', 'deploy/app'], []]);
  });

  test('is not judged without the root that it is deployed with', () => {
    const loose = { 'job.yaml': [rayCluster('demo'), defaultDeny()] };
    expect(analyse({ ...loose, ...root([allowDemo]) }).findings()).toEqual([]);
    const two = analyse({ ...loose, ...root([allowDemo], 'dev'), ...root([namespace('ml')], 'prod') });
    expect(two.finding('job-traffic-blocked').environments).toEqual(['prod', 'workspace']);
  });

  test('joins and leaves as it is edited', () => {
    const files = analyse({ ...root([rayCluster('demo')]), 'deny.yaml': defaultDeny('web') });
    expect(files.findings()).toEqual([]);
    expect(files.write('deny.yaml', defaultDeny()).findings()).toEqual(['error job-traffic-blocked']);
    expect(files.write('deny.yaml', defaultDeny('web')).findings()).toEqual([]);
  });

  test('is analysed once beside any number of unrelated roots', () => {
    const roots = ['a', 'b', 'c'].map((name) => root([deployment(`${name}/api`)], name));
    const { workspace } = analyse(Object.assign({ 'job.yaml': [rayCluster('demo'), allowDemo] }, ...roots));
    expect(workspace.listEnvironments().map((each) => each.listSubjects().length)).toEqual([2, 1, 1, 1]);
  });
});

describe('a committed build', () => {
  const api = (port: number) => [deployment('api', { ports: [{ containerPort: port }] }), service('api', [{ port }])];
  const standard = [...api(80), policy('api', { app: 'api' }, { ingress: [{ ports: tcp(80) }] })];
  const overlays = { ...root(standard, 'standard'), ...root(api(81), 'light') };

  test('meets no overlay, and no other build of them', () => {
    const files = analyse({ ...overlays, 'install.yaml': standard, 'light.yaml': api(81) });
    expect(['install.yaml', 'light.yaml'].map((path) => names(files, path))).toEqual([
      ['install.yaml'],
      ['light.yaml'],
    ]);
  });

  test('that is split over files is one environment, and is still checked', () => {
    const built = [rayCluster('demo'), defaultDeny()];
    const files = analyse({ ...root([...built, allowDemo]), 'out/job.yaml': built[0], 'out/deny.yaml': built[1] });
    expect(files.finding('job-traffic-blocked').environments).toEqual(['out']);
    expect(files.write('out/allow.yaml', allowDemo).findings()).toEqual([]);
  });

  test('is not what a job is that only shares its account with a build', () => {
    const account = object('v1', 'ServiceAccount', 'trainer', {});
    const files = analyse({ ...root([account, defaultDeny()]), 'jobs/job.yaml': [account, rayCluster('demo')] });
    expect(files.findings()).toEqual(['error job-traffic-blocked']);
  });

  test('of one policy is not blamed for the pods that it is kept from', () => {
    expect(analyse({ ...overlays, 'docs/policy.yaml': standard[2] }).findings('info')).toEqual([]);
  });
});

describe('a cluster of entry points', () => {
  const cluster = { 'argo/app.yaml': application('app', 'app'), 'app/all.yaml': [rayCluster('demo'), defaultDeny()] };

  test('is not mended by a policy that nothing deploys', () => {
    const files = analyse({ ...cluster, 'drafts/allow.yaml': allowDemo });
    expect(files.findings()).toEqual(['error job-traffic-blocked']);
    expect(files.finding('not-deployed')).toMatchObject({ severity: 'info', path: 'drafts/allow.yaml' });
  });

  test('takes a job that is submitted by hand, with the policy beside it', () => {
    const files = analyse({ ...cluster, 'app/all.yaml': defaultDeny(), 'jobs/job.yaml': rayCluster('demo') });
    expect(files.findings()).toEqual(['error job-traffic-blocked']);
    expect(files.write('jobs/allow.yaml', allowDemo).findings()).toEqual([]);
  });

  test('passes over an overlay, whose faults are then only notes', () => {
    const files = analyse({
      ...fluxCluster([kustomization('apps', './apps/prod')]),
      ...root([rayCluster('demo'), defaultDeny()], 'apps/base'),
      'apps/prod/kustomization.yaml': { resources: ['../base', 'allow.yaml'] },
      'apps/prod/allow.yaml': allowDemo,
      'apps/old/kustomization.yaml': { resources: ['../base'] },
      ...root([rayCluster('web/demo'), defaultDeny('web')], 'apps/by-hand'),
    });
    const blocked = files.workspace.listFindings().filter(({ rule }) => rule === 'job-traffic-blocked');
    expect(blocked.map(({ severity, environments }) => `${severity} ${environments.join()}`).sort()).toEqual([
      'error apps/by-hand',
      'info apps/old',
    ]);
  });

  test('does not take an entry point that is commented out, whose faults are only notes', () => {
    const files = analyse({
      'root.yaml': application('root', 'argo'),
      'argo/kustomization.yaml': 'resources:\n  - app.yaml\n  # - old.yaml\n',
      'argo/app.yaml': application('app', 'app'),
      'argo/old.yaml': application('old', 'old'),
      'app/all.yaml': rayCluster('demo'),
      'old/all.yaml': [rayCluster('old'), defaultDeny()],
    });
    expect(files.findings()).toEqual([]);
    expect(files.finding('job-traffic-blocked').message).toContain('No cluster of this repository deploys it.');
  });
});

test('one cause gives one note and one gap, however many builds it stops', () => {
  const broken = (resource: (name: string) => string) =>
    analyse(
      Object.fromEntries([...'abcde'].map((name) => [`${name}/kustomization.yaml`, { resources: [resource(name)] }])),
    );
  const gapsOf = ({ workspace }: Analysed) =>
    runToEnd(measureCoverage(workspace, workspace.listEnvironments())).gaps.map(({ cause }) => cause);
  const [local, remote] = [broken(() => '../gone'), broken((name) => `https://example.com/${name}.git`)];
  expect([local.findings('info'), remote.findings('info')]).toEqual([['info input-skipped'], ['info input-skipped']]);
  expect(gapsOf(local)).toEqual([expect.stringMatching(/^5 sources .* in a, b, c and 2 more: "..\/gone" is neither/)]);
  expect(gapsOf(remote)).toEqual(['5 remote sources have not been fetched, in a, b, c and 2 more.']);
  expect(gapsOf(broken((name) => `${name}.yaml`))).toHaveLength(5);
});

test('a selector with a placeholder is one gap, however many pod groups it may select', () => {
  const { workspace } = analyse({ 'all.yaml': [rayCluster('demo'), policy('demo', { 'ray.io/cluster': '__NAME__' })] });
  expect(runToEnd(measureCoverage(workspace, workspace.listEnvironments())).gaps).toHaveLength(1);
});

test('a kustomization that was moved away from what it lists is one gap', () => {
  const { workspace } = analyse({ 'old/kustomization.yaml': { resources: ['../a', '../b', '../c'] } });
  expect(runToEnd(measureCoverage(workspace, workspace.listEnvironments())).gaps.map(({ cause }) => cause)).toEqual([
    expect.stringMatching(/"..\/a" is neither .* 2 other entries of it fail too\.$/),
  ]);
});

test('a stray that does not build fails no run', () => {
  const app = { 'old/kustomization.yaml': { resources: ['deny.yaml', 'gone.yaml'] }, 'old/deny.yaml': defaultDeny() };
  const lostKinds = (list: string) => {
    const { workspace } = analyse({
      ...app,
      'argo/kustomization.yaml': list,
      'argo/old.yaml': application('old', 'old'),
    });
    return runToEnd(measureCoverage(workspace, workspace.listEnvironments())).gaps.map((gap) => gap.lostKinds);
  };
  expect([lostKinds('resources:\n- old.yaml\n'), lostKinds('resources:\n#- old.yaml\n')]).toEqual([
    [['NetworkPolicy']],
    [[]],
  ]);
});

describe('nothing is lost by keeping files apart', () => {
  test('a slip in a loose policy for a built job', () => {
    const files = analyse({
      ...root([rayCluster('demo')]),
      'policy.yaml': policy('demo', { 'ray.io/cluster': 'dmeo' }),
    });
    expect(files.finding('selector-matches-nothing')).toMatchObject({ severity: 'warning', marked: 'dmeo' });
  });

  test('a job in one file with a copy of a built one', () => {
    const files = analyse({
      ...root([rayCluster('demo'), allowDemo, defaultDeny()]),
      'jobs.yaml': [rayCluster('demo'), rayCluster('own')],
    });
    expect(files.finding('job-traffic-blocked').message).toContain('"own"');
  });

  test('a loose policy with the name of a built one', () => {
    const files = analyse({ ...root([rayCluster('demo'), allowDemo]), 'old.yaml': policy('demo', DEMO) });
    expect(files.finding('not-deployed')).toMatchObject({ severity: 'info', path: 'old.yaml' });
  });

  test('the policies of a job that is applied by hand, in a folder of their own', () => {
    const cluster = (built: object) => ({
      'argo/app.yaml': application('app', 'app'),
      'app/all.yaml': built,
      'manual/jobs/job.yaml': rayCluster('demo'),
    });
    expect(analyse({ ...cluster(defaultDeny()), 'manual/policies/allow.yaml': allowDemo }).findings()).toEqual([]);
    expect(analyse({ ...cluster(namespace('ml')), 'manual/policies/deny.yaml': defaultDeny() }).findings()).toEqual([
      'error job-traffic-blocked',
    ]);
  });
});

test('$(name) in a selector is filled in later', () => {
  const later = policy(
    'demo',
    { 'ray.io/cluster': '$(JOB)' },
    { ingress: [{ from: [pods({ 'ray.io/cluster': '$(JOB)' })] }] },
  );
  expect(analyse([rayCluster('demo'), defaultDeny(), later]).findings()).toEqual([]);
});
