import { expect, test } from 'vitest';
import { API_SERVER, gate } from '../../support/admission';
import {
  defaultDeny,
  deployment,
  inNamespace,
  object,
  pods,
  policy,
  service,
  tcp,
  webhookConfiguration,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const BLOCKED = 'webhook-port-blocked';

const WEBHOOK = webhookConfiguration('ops/gate');
const REFERENCE = { name: 'gate', namespace: 'ops' };

const admitting = (rule: object) =>
  analyse([...gate(), WEBHOOK, policy('ops/gate', { app: 'gate' }, { ingress: [rule] })]);
const definition = (...names: string[]) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'things.example.com', {
    spec: {
      versions: names.map((name) => ({ name, served: true })),
      conversion: { strategy: 'Webhook', webhook: { clientConfig: { service: REFERENCE } } },
    },
  });

test.each([
  ['an admission webhook', WEBHOOK, 'is rejected'],
  ['one that fails open', webhookConfiguration('ops/gate', { failurePolicy: 'Ignore' }), 'pass unchecked'],
  ['a conversion webhook', definition('v1', 'v2'), 'in another version'],
  [
    'an APIService',
    object('apiregistration.k8s.io/v1', 'APIService', 'v1.a.io', { spec: { service: REFERENCE } }),
    'discovery',
  ],
])('opens the target port of %s', (_, caller, consequence) => {
  const analysed = analyse([...gate(), caller, defaultDeny('ops')]);
  expect(analysed.findings()).toEqual([`error ${BLOCKED}`]);
  expect(analysed.finding(BLOCKED).message).toContain(consequence);
  analysed.fix(BLOCKED);
  expect([9443, 443].map((port) => analysed.reach(API_SERVER, 'ops/Deployment/gate', port))).toEqual([
    'allowed',
    'denied',
  ]);
});

test('is one finding for all configurations of a server, and none for a conversion that never happens', () => {
  const second = { ...WEBHOOK, metadata: { name: 'second' } };
  expect(analyse([...gate(), WEBHOOK, second, defaultDeny('ops')]).findings()).toEqual([`error ${BLOCKED}`]);
  expect(analyse([...gate(), definition('v1'), defaultDeny('ops')]).findings()).toEqual([]);
});

test.each([
  ['warning', { from: [{ namespaceSelector: {} }], ports: tcp(9443) }],
  ['warning', { from: [inNamespace('kube-system')] }],
  ['info', { from: [pods({ 'k8s-app': 'konnectivity-agent' }, 'kube-system')], ports: tcp(9443) }],
  ['warning', { from: [{ podSelector: {} }] }],
])('is a %s that explains konnectivity for %j', (severity, rule) => {
  expect(admitting(rule).findings('info')).toEqual([`${severity} ${BLOCKED}`]);
  expect(admitting(rule).finding(BLOCKED).message).toContain('konnectivity');
});

test("accepts OpenShift's host network, but only on the right port", () => {
  const from = [{ namespaceSelector: { matchLabels: { 'policy-group.network.openshift.io/host-network': '' } } }];
  expect(admitting({ from, ports: tcp(9443) }).findings('info')).toEqual([]);
  expect(admitting({ from, ports: tcp(8080) }).findings()).toEqual([`error ${BLOCKED}`]);
});

test('decides an ipBlock once the addresses of the API server are known', () => {
  const analysed = admitting({ from: [{ ipBlock: { cidr: '10.0.0.0/28' } }] });
  expect(analysed.findings()).toEqual([]);
  analysed.write('.jobnet.yaml', { cluster: { apiServer: { addresses: ['10.9.0.1'] } } });
  expect(analysed.findings()).toEqual([`error ${BLOCKED}`]);
});

test('keeps the narrow fix where another server has the same finding as the one that the fix exposes', () => {
  const metrics = { name: 'metrics', port: 8443 };
  const analysed = analyse({
    'a.yaml': [
      deployment('ops/gate'),
      service('ops/gate', [{ name: 'https', port: 443, targetPort: 9443 }, metrics]),
      WEBHOOK,
      defaultDeny('ops'),
    ],
    'z.yaml': [
      deployment('ops/other'),
      service('ops/other', [metrics]),
      policy('ops/other', { app: 'other' }, { ingress: [{ ports: tcp(80) }] }),
    ],
  });
  analysed.fix(BLOCKED);
  const servers = ['ops/Deployment/gate', 'ops/Deployment/other'];
  expect(servers.map((server) => analysed.reach(API_SERVER, server, 9443))).toEqual(['allowed', 'denied']);
});
