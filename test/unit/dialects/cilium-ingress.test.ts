import { expect, test } from 'vitest';
import { generatePolicies, printPolicies } from '../../../server/src/generate/generate';
import { ciliumPolicy, toPorts } from '../../support/cilium';
import { object, rayCluster } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const ENTITY = { fromEntities: ['ingress'], toPorts: toPorts(8265) };

function route(ingressClassName: string | undefined, ...rules: object[]) {
  const defaultBackend = { service: { name: 'demo-head-svc', port: { number: 8265 } } };
  return analyse([
    rayCluster('demo'),
    object('networking.k8s.io/v1', 'Ingress', 'dashboard', { spec: { ingressClassName, defaultBackend } }),
    ciliumPolicy('in', {}, { ingress: [{ fromEndpoints: [{}] }, ...rules] }),
  ]);
}

const isBlocked = (analysed: ReturnType<typeof route>) =>
  analysed.findings('info').some((finding) => finding.endsWith('-blocked'));

test.each([
  ['cilium', false],
  [undefined, false],
  ['nginx', true],
])('the entity ingress, for the class %s', (className, blocked) => {
  expect(isBlocked(route(className, ENTITY))).toBe(blocked);
});

test('no range admits the proxy of Cilium', () => {
  expect(isBlocked(route('cilium', { fromCIDR: ['10.0.0.0/8'], toPorts: toPorts(8265) }))).toBe(true);
});

test('the fix for the class cilium admits the entity', () => {
  const analysed = route('cilium');
  const rule = analysed.findings().find((finding) => finding.endsWith('-blocked'))!;
  const text = analysed.fix(rule.split(' ')[1]).text();
  expect(text).toMatch(/fromEntities:\W+ingress/);
  expect(text).not.toContain('nginx');
  expect(isBlocked(analysed)).toBe(false);
});

test('a rule that lists no port is said to open none', () => {
  const policy = ciliumPolicy('in', {}, { ingress: [{ fromEndpoints: [{}], toPorts: [{}] }] });
  expect(analyse([rayCluster('demo'), policy]).finding('job-traffic-blocked').message).toContain('opens no port');
});

test('a denied port that the job never picks is not said to stop it', () => {
  const spec = { ingress: [{ fromEndpoints: [{}] }], ingressDeny: [{ fromEndpoints: [{}], toPorts: toPorts(22) }] };
  const { message } = analyse([rayCluster('demo'), ciliumPolicy('in', {}, spec)]).finding('job-traffic-blocked');
  expect(message).toContain('on port 22, which they are not known to use');
});

test('generated NetworkPolicies open no range for a proxy that they cannot name', () => {
  const { model } = route('cilium');
  const { policies } = generatePolicies(model.listAllPods()[0].resource, model, { egress: false, internet: false });
  expect(printPolicies(policies)).toContain('NetworkPolicy');
  expect(printPolicies(policies)).not.toContain('ipBlock');
});
