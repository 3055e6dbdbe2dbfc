import { expect, test } from 'vitest';
import { deployment, inNamespace, object, pods, policy, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'status-server-exposed';
const MANAGER = 'kubeflow/Deployment/manager';
const JOBSET_NAME = 'jobset.sigs.k8s.io/jobset-name';
const JOB_PODS = { podSelector: { matchExpressions: [{ key: JOBSET_NAME, operator: 'Exists' }] } };

const admitting = (rule: object, isOn = true) =>
  analyse([
    deployment('kubeflow/manager', {
      image: 'ghcr.io/kubeflow/trainer/trainer-controller-manager:v2.2.0',
      args: [`--feature-gates=TrainJobStatus=${isOn}`],
    }),
    deployment('shop/web'),
    policy('kubeflow/manager', { app: 'manager' }, { ingress: [rule] }),
  ]);

test.each([
  ['everyone', undefined, true],
  ['addresses', [{ ipBlock: { cidr: '10.0.0.0/8' } }], true],
  ['a whole namespace', [inNamespace('ml')], true],
  ['another workload', [pods({ app: 'web' }, 'shop')], true],
  ['a namespace or job pods', [{ namespaceSelector: {} }, JOB_PODS], true],
  ['job pods', [{ namespaceSelector: {}, ...JOB_PODS }], false],
  ['one job', [pods({ [JOBSET_NAME]: 'llm' }, 'ml')], false],
  ['pods that are not here', [pods({ role: 'training' }, 'ml')], false],
])('a rule for %s, with no TrainJob in the workspace', (_, from, isReported) => {
  expect(
    admitting({ from, ports: tcp(10443) })
      .findings()
      .includes(`warning ${RULE}`),
  ).toBe(isReported);
});

test.each([
  ['Allow', { from: [JOB_PODS] }, true],
  ['Deny', { from: [{ namespaceSelector: {} }] }, false],
])('an admin policy with %s for every namespace decides first', (action, rule, isReported) => {
  const admin = object('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', 'admin', {
    spec: { priority: 1, subject: { namespaces: {} }, ingress: [{ action, from: [{ namespaces: {} }] }] },
  });
  expect(admitting(rule).write('admin.yaml', admin).findings().includes(`warning ${RULE}`)).toBe(isReported);
});

test('a server whose gate is off gets a note', () => {
  expect(admitting({ ports: tcp(10443) }, false).finding(RULE).severity).toBe('info');
});

test('a rule for another port is left alone', () => {
  expect(admitting({ ports: tcp(9443) }).findings()).toEqual(['warning status-port-blocked']);
});

test('the fix admits training pods and keeps the other ports', () => {
  const analysed = admitting({ ports: tcp(9443, 10443) }).fix(RULE);
  expect(analysed.reach(`pod:ml:${JOBSET_NAME}=llm`, MANAGER, 10443)).toBe('allowed');
  expect([9443, 10443].map((port) => analysed.reach('pod:ml', MANAGER, port))).toEqual(['allowed', 'denied']);
});

test('the fix admits no namespace that the rule left out', () => {
  const analysed = admitting({ from: [inNamespace('ml')], ports: tcp(10443) }).fix(RULE);
  const reach = (namespace: string) => analysed.reach(`pod:${namespace}:${JOBSET_NAME}=llm`, MANAGER, 10443);
  expect(['ml', 'other'].map(reach)).toEqual(['allowed', 'denied']);
});
