import { expect, test } from 'vitest';
import { measureCoverage } from '../../../server/src/analysis/coverage/coverage';
import { runToEnd } from '../../../server/src/util/steps';
import { defaultDeny, rayCluster, yaml } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';

const BLOCKED = [rayCluster('demo'), defaultDeny()];
const [CILIUM, CALICO] = ['cilium.io/v2 CiliumNetworkPolicy', 'projectcalico.org/v3 NetworkPolicy'];
const written = (type: string, body: string) =>
  `apiVersion: ${type.replace(' ', '\nkind: ')}\nmetadata: { name: p, namespace: ml }\n${body}\n`;
const gapsOf = ({ workspace }: Analysed) =>
  runToEnd(measureCoverage(workspace, workspace.listEnvironments())).gaps.map(({ cause }) => cause);
const without = (key: string, each: object) => yaml(each).replace(new RegExp(`^${key}:.*\n`, 'm'), '');

test.each(['apiVersion', 'kind'])('a job or a policy with no %s is reported, and read as meant', (key) => {
  for (const [slipped, whole] of [BLOCKED, BLOCKED.toReversed()]) {
    const analysed = analyse({ 'a.yaml': without(key, slipped), 'b.yaml': whole });
    expect(analysed.findings().sort()).toEqual(['error invalid-manifest', 'error job-traffic-blocked']);
  }
});

test.each([
  { 'values.yaml': `${without('apiVersion', rayCluster('demo'))}replicas: 1\n` },
  { 'a.yaml': written('cilium.io/v1alpha1 TracingPolicy', 'spec: {}') },
  { 'ci.yaml': 'kind: Job\nmetadata: { name: a }\nspec: { steps: [] }\n' },
  {
    'kustomization.yaml': { resources: ['a.yaml'], patches: [{ path: 'b.yaml', target: { kind: 'RayCluster' } }] },
    'a.yaml': rayCluster('demo'),
    'b.yaml': without('apiVersion', rayCluster('demo')),
  },
])('a header that is no slip gets no finding: %#', (files) => {
  expect(analyse(files).findings().join()).not.toContain('invalid-manifest');
});

test.each([
  written('cilium.io/v1 CiliumNetworkPolicy', 'spec: { endpointSelector: {}, ingress: [{}] }'),
  written('projectcalico.org/v1 NetworkPolicy', 'spec: { ingress: [{ action: Allow }] }'),
  yaml({ ...rayCluster('demo'), apiVersion: 'ray.io/v2' }),
])('an unknown version is a warning and a gap: %#', (text) => {
  const analysed = analyse({ 'a.yaml': text });
  expect(analysed.findings()).toContain('warning invalid-manifest');
  expect(gapsOf(analysed)).toEqual([expect.stringContaining('JobNet knows no version')]);
});

test.each([
  ['cilium.io/v2 NetworkPolicy', 'spec: { podSelector: {} }', 'networking.k8s.io/v1'],
  ['cilium.io/v2 NetworkPolicy', 'spec: { endpointSelector: {} }', 'CiliumNetworkPolicy'],
  ['calico.org/v3 NetworkPolicy', 'spec: { selector: all() }', 'projectcalico.org'],
  [CILIUM, 'endpointSelector: {}', 'belongs under "spec"'],
  [CILIUM, 'spec: { endpointSelector: {}, egress: [{}] }\ningress: [{}]', 'belongs under "spec"'],
  [CILIUM, 'Spec: { endpointSelector: {}, egress: [{}] }', '"spec" is probably meant'],
  [CILIUM, 'spec: { endpointSelector: {}, ingress: [{ fromPods: [{}] }] }', '"fromEndpoints" is probably meant'],
  [CALICO, 'selector: all()', 'belongs under "spec"'],
])('%s with %j is refused', (type, body, text) => {
  expect(analyse({ 'a.yaml': written(type, body) }).finding('invalid-manifest').message).toContain(text);
});

test.each([
  ['egressDeny: [{ toCIDR: [10.0.0.0/33] }]', true],
  ['egress: [{ toCIDR: [10.0.0.0/8], toEntities: [world] }]', true],
  ['ingressDeny: [{ fromCIDR: [10.0.0.0/33] }]', true],
  ['ingress: [{ fromCIDR: [10.0.0.0/33] }]', false],
  ['egress: [{}], ingres: [{ fromEndpoints: [{}] }]', false],
])('whether blocked ingress stays an error beside an invalid policy with %s', (rules, stays) => {
  const analysed = analyse({
    'a.yaml': BLOCKED,
    'b.yaml': written(CILIUM, `spec: { endpointSelector: {}, ${rules} }`),
  });
  expect(analysed.findings()).toContain('error invalid-manifest');
  expect(analysed.findings().includes('error job-traffic-blocked')).toBe(stays);
});

test('a rule that is off leaves a gap only if it hides a blocked flow', () => {
  const settings = { '.jobnet.yaml': 'rules: { job-traffic-blocked: off }' };
  expect(gapsOf(analyse({ ...settings, 'a.yaml': BLOCKED }))).toEqual([expect.stringContaining('is off')]);
  expect(gapsOf(analyse({ ...settings, 'a.yaml': rayCluster('demo') }))).toEqual([]);
});
