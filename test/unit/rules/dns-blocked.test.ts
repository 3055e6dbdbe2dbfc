import { expect, test } from 'vitest';
import { deployment, DNS_RULE, env, inNamespace, pods, policy, rayCluster, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'dns-blocked';
const withEgress = (...egress: object[]) => [
  deployment('a'),
  deployment('b'),
  policy('p', {}, { policyTypes: ['Egress'], egress }),
];
const both = (port: number) => [{ protocol: 'UDP', port }, ...tcp(port)];

test('is one finding for all the pods of a policy, fixed in that policy', () => {
  const workspace = analyse(withEgress());
  expect(workspace.findings()).toEqual([`error ${RULE}`]);
  expect(workspace.finding(RULE).message).toContain('also affects 1 other resource');
  expect(
    workspace
      .fix(RULE)
      .text()
      .match(/kind: NetworkPolicy/g),
  ).toHaveLength(1);
  expect(workspace.reach('ml/Deployment/b', 'pod:kube-system:k8s-app=kube-dns', 53, 'UDP')).toBe('allowed');
  expect(workspace.reach('ml/Deployment/b', 'pod:kube-system', 53, 'UDP')).toBe('denied');
});

test('is an error without UDP, and a warning without TCP', () => {
  expect(analyse(withEgress({ ports: tcp(53) })).findings()).toEqual([`error ${RULE}`]);
  expect(analyse(withEgress({ ports: [{ protocol: 'UDP', port: 53 }] })).findings()).toEqual([`warning ${RULE}`]);
});

test.each([
  ['OpenShift', { to: [inNamespace('openshift-dns')], ports: both(5353) }],
  ['NodeLocal DNS', { to: [{ ipBlock: { cidr: '169.254.20.10/32' } }], ports: both(53) }],
  ['named ports', { ...DNS_RULE, ports: [{ protocol: 'UDP', port: 'dns' }, ...tcp('dns-tcp')] }],
])('accepts %s', (_, rule) => {
  expect(analyse(withEgress(rule)).findings()).toEqual([]);
});

test('knows that OpenShift does not listen on 53', () => {
  const workspace = analyse(withEgress({ to: [inNamespace('openshift-dns')], ports: both(53) }));
  expect(workspace.finding(RULE).message).toContain('5353');
  expect(workspace.fix(RULE).text()).toContain('port: 5353');
});

test('holds a policy to the platform that is configured', () => {
  const workspace = analyse({ '.jobnet.yaml': 'cluster: {dns: node-local}', 'a.yaml': withEgress(DNS_RULE) });
  expect(workspace.fix(RULE).text('a.yaml')).toContain('cidr: 169.254.20.10/32');
});

const block = (cidr: string) => [{ ipBlock: { cidr } }];
const TO_API_SERVER = { to: block('10.0.0.0/28'), ports: tcp(443, 6443) };

function severityOf(workload: object, egress: object[]) {
  return analyse([workload, policy('p', {}, { policyTypes: ['Egress'], egress })]).finding('dns-blocked').severity;
}

test.each([
  ['its private addresses', [TO_API_SERVER], 'info'],
  ['its port', [{ ports: tcp(6443) }], 'info'],
  ['its pods', [{ to: [pods({ app: 'apiserver' }, 'control')], ports: tcp(6443) }], 'info'],
  ['HTTPS anywhere', [{ to: block('0.0.0.0/0'), ports: tcp(443) }], 'error'],
  ['a database too', [TO_API_SERVER, { ports: tcp(5432) }], 'error'],
  ['nothing', [], 'error'],
])('a pod that names no host, with egress to the API server by %s', (_, egress, severity) => {
  expect(severityOf(deployment('census'), egress)).toBe(severity);
});

test.each([
  ['names a host', deployment('census', env({ API_URL: 'https://kubernetes.default.svc' }))],
  ['has peers to find', rayCluster('demo')],
])('a pod that %s needs DNS, wherever it may go', (_, workload) => {
  expect(severityOf(workload, [TO_API_SERVER])).toBe('error');
});
