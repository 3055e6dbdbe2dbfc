import { describe, expect, test } from 'vitest';
import { measureCoverage } from '../../../server/src/analysis/coverage/coverage';
import { describeGap } from '../../../server/src/analysis/coverage/wording';
import { runToEnd } from '../../../server/src/util/steps';
import { INJECTED } from '../../support/admission';
import { defaultDeny, deployment, env, object, policy, rayCluster, template, yaml } from '../../support/manifests';
import { rayJob } from '../../support/ray';
import { analyse, ROOT, type Analysed, type Files } from '../../support/workspace';

const coverageOf = ({ workspace }: Analysed) => runToEnd(measureCoverage(workspace, workspace.listEnvironments()));
const gapsOf = (analysed: Analysed) => coverageOf(analysed).gaps.map(describeGap);
const saying = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

const BLOCKED = [rayCluster('demo'), defaultDeny()];
const templated = (each: object) => `${yaml(each)}{{ include "more" . }}\n`;
const tooDeep = (each: object) => `${yaml(each)}deep: ${'['.repeat(300)}${']'.repeat(300)}\n`;

test('what overlays share counts once, also under other names', () => {
  const base = {
    'base/kustomization.yaml': { resources: ['ray.yaml', 'own.yaml'] },
    'base/ray.yaml': BLOCKED,
    'base/own.yaml': templated(policy('own', {})),
    'dev/kustomization.yaml': { resources: ['../base'], namePrefix: 'dev-' },
  };
  const one = coverageOf(analyse(base));
  const two = coverageOf(analyse({ ...base, 'prod/kustomization.yaml': { resources: ['../base'], namePrefix: 'p-' } }));
  expect(one).toMatchObject({ objects: 3, environments: 1, gaps: [{ flows: one.uncheckedFlows }] });
  expect(one.uncheckedFlows).toBeGreaterThan(0);
  expect(two).toMatchObject({ ...one, environments: 2, gaps: [{ flows: one.uncheckedFlows }] });
});

test('counting pauses for requests, however large the workspace', () => {
  const { workspace } = analyse(Array.from({ length: 1000 }, (_, at) => object('v1', 'ConfigMap', `a-${at}`)));
  expect([...measureCoverage(workspace, workspace.listEnvironments())].length).toBeGreaterThanOrEqual(5);
});

test('a job that is past a limit is one gap, which fails the check', () => {
  const workerGroupSpecs = Array.from({ length: 101 }, (_, at) => ({ groupName: `g${at}`, template: template() }));
  expect(coverageOf(analyse([rayCluster('demo', { workerGroupSpecs })])).gaps).toMatchObject([
    { lostKinds: ['RayCluster'], remedy: expect.stringContaining('exclude: ["/all.yaml"]') },
  ]);
});

test('a broken policy is one gap, with the flows that it leaves unchecked', () => {
  const analysed = analyse({ 'ray.yaml': BLOCKED, 'own.yaml': `${yaml(policy('own', {}))}oops: [\n` });
  expect(gapsOf(analysed)).toEqual([expect.stringMatching(/own.yaml .* not valid YAML. That leaves \d+ flows/)]);
});

test('the objects of an unfamiliar kind that runs pods are one gap', () => {
  const model = (name: string) => object('example.com/v1', 'ModelServer', name, { spec: template() });
  expect(gapsOf(analyse([model('a'), model('b')]))).toEqual(saying('ModelServer "a" and ModelServer "b"'));
});

test.each<[string, Files]>([
  ['a Certificate', { 'a.yaml': object('cert-manager.io/v1', 'Certificate', 'a') }],
  ['a watched image', { 'a.yaml': object('image.toolkit.fluxcd.io/v1', 'ImageRepository', 'a', { image: 'a' }) }],
  ['a policy about containers', { 'a.yaml': object('kyverno.io/v1', 'ClusterPolicy', 'a', { spec: template() }) }],
  ['a templated Role', { 'a.yaml': templated(object('rbac.authorization.k8s.io/v1', 'Role', 'a')) }],
  ['an application with a templated image', { 'a.yaml': deployment('api', { image: '${IMAGE}' }) }],
  ['an operator with a templated tag', { 'a.yaml': deployment('kuberay-operator', { image: '${HUB}/ray-op:${TAG}' }) }],
  ['the missing file of a Secret', { 'kustomization.yaml': { secretGenerator: [{ name: 'a', envs: ['.env'] }] } }],
  ['an excluded template', { 'a.yaml': templated(deployment('api')), '.jobnet.yaml': { exclude: ['a.yaml'] } }],
])('%s is no gap', (_, files) => {
  expect(gapsOf(analyse(files))).toEqual([]);
});

describe('a file that was not read', () => {
  test.each([
    ['a policy of that namespace', policy('ml/own', {}), []],
    ['a cluster-wide policy', object('cilium.io/v2', 'CiliumClusterwideNetworkPolicy', 'own'), []],
    ['a policy of another namespace', policy('web/own', {}), ['error job-traffic-blocked']],
    ['a workload', deployment('api'), ['error job-traffic-blocked']],
  ])('and shows %s', (_, held, findings) => {
    const analysed = analyse({ 'ray.yaml': BLOCKED, 'deep.yaml': tooDeep(held) });
    expect(analysed.findings()).toEqual(findings);
    expect(coverageOf(analysed)).toMatchObject({ objects: 2, gaps: [{ cause: saying('deep.yaml was not')[0] }] });
  });

  test('leaves every flow unchecked if it cannot be opened, until it can', () => {
    const analysed = analyse(BLOCKED);
    analysed.workspace.setUnreadable(`${ROOT}/closed.yaml`, 'permission is denied');
    expect(analysed.findings()).toEqual([]);
    expect(gapsOf(analysed)).toEqual([expect.stringMatching(/permission is denied. That leaves \d+ flows/)]);
    expect(analysed.write('closed.yaml', '').findings()).toEqual(['error job-traffic-blocked']);
  });

  test('counts in the build that lists it, and in no other', () => {
    const analysed = analyse({
      'base/kustomization.yaml': { resources: ['ray.yaml'] },
      'base/ray.yaml': BLOCKED,
      'dev/kustomization.yaml': { resources: ['../base'] },
      'prod/kustomization.yaml': { resources: ['../base', 'own.yaml'], namespace: 'ml' },
      'prod/own.yaml': tooDeep(policy('web/own', {})),
    });
    expect(analysed.finding('job-traffic-blocked').environments).toEqual(['dev']);
  });

  test('may hold the pods that a selector misses', () => {
    const files = { 'a.yaml': [deployment('trainer'), policy('own', { app: 'traner' })] };
    expect(analyse(files).findings()).toEqual(['warning selector-matches-nothing']);
    expect(analyse({ ...files, 'b.yaml': tooDeep(deployment('traner')) }).findings()).toEqual([]);
  });
});

describe('a workload whose image is a template', () => {
  const admitting = (app: string) =>
    policy('jobs', {}, { ingress: [{ from: [{ namespaceSelector: {}, podSelector: { matchLabels: { app } } }] }] });

  test.each([
    ['ray-operator', 'ray-operator', [], ['may run an operator']],
    ['ray-operator', 'other', ['warning operator-traffic-blocked'], []],
    ['kuberay-operator', 'other', ['warning operator-traffic-blocked'], ['may run the KubeRay operator']],
    ['notebook', 'notebook', ['warning operator-traffic-blocked'], []],
  ])('named %s, under a policy that admits %s', (name, admitted, findings, gaps) => {
    const workloads = [deployment(`ray/${name}`, { image: '${IMAGE}' }), deployment('ray/other')];
    const analysed = analyse([rayJob('etl'), admitting(admitted), ...workloads]);
    expect(analysed.findings().filter((each) => each.includes('operator'))).toEqual(findings);
    expect(gapsOf(analysed)).toEqual(saying(...gaps));
  });

  test('may add the policies that a job lacks', () => {
    const client = deployment('notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc.ml:10001' }));
    const analysed = analyse([...BLOCKED, client, deployment('odh/codeflare-operator', { image: '${IMAGE}' })]);
    expect(analysed.findings()).toEqual([]);
    expect(gapsOf(analysed)).toEqual(saying('may run the CodeFlare operator'));
  });
});

test.each([
  ['runner', [], ['RoleBinding "grant" may apply to ServiceAccount "runner"']],
  ['other', ['warning pod-security-rejects-pod'], []],
])('a binding of %s in a templated namespace', (name, findings, gaps) => {
  const rbac = 'rbac.authorization.k8s.io/v1';
  const analysed = analyse([
    INJECTED,
    deployment('api', {}, { serviceAccountName: 'runner' }),
    object('policy/v1beta1', 'PodSecurityPolicy', 'mesh', { spec: { allowedCapabilities: ['*'] } }),
    object(rbac, 'Role', 'use-psp', {
      rules: [{ apiGroups: ['policy'], resources: ['podsecuritypolicies'], verbs: ['use'], resourceNames: ['mesh'] }],
    }),
    object(rbac, 'RoleBinding', '${NAMESPACE}/grant', {
      roleRef: { kind: 'Role', name: 'use-psp' },
      subjects: [{ kind: 'ServiceAccount', name }],
    }),
  ]);
  expect(analysed.findings()).toEqual(findings);
  expect(gapsOf(analysed)).toEqual(saying(...gaps));
});
