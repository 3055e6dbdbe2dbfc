import { expect, test } from 'vitest';
import { deployment, DNS_RULE, pods, policy, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const limitedTo = (...egress: object[]) => policy('p', {}, { policyTypes: ['Egress'], egress: [DNS_RULE, ...egress] });

const RULE = 'api-server-blocked';
const controller = deployment('manager', { args: ['--leader-elect'] });

test('is an error when both ports are closed, and a note when one is', () => {
  expect(analyse([controller, limitedTo()]).findings()).toEqual([`error ${RULE}`]);
  expect(analyse([controller, limitedTo({ ports: tcp(443) })]).findings('info')).toEqual([`info ${RULE}`]);
  expect(analyse([controller, limitedTo({ ports: tcp(443, 6443) })]).findings('info')).toEqual([]);
});

test('is not satisfied by a selector, since the API server is no pod', () => {
  expect(analyse([controller, limitedTo({ to: [{ namespaceSelector: {} }] })]).findings()).toEqual([`error ${RULE}`]);
});

test('opens only the configured address and port', () => {
  const config = 'cluster: {apiServer: {addresses: [10.0.0.1], ports: [6443]}}';
  const workspace = analyse({ '.jobnet.yaml': config, 'all.yaml': [controller, limitedTo()] }).fix(RULE);
  expect(workspace.reach('ml/Deployment/manager', 'ip:10.0.0.1', 6443)).toBe('allowed');
  expect(workspace.reach('ml/Deployment/manager', 'ip:10.0.0.2', 6443)).toBe('denied');
});

test.each([
  ['openshift-kube-apiserver', 6443, 'info'],
  ['openshift-kube-apiserver', 8080, 'error'],
  ['kube-system', 6443, 'error'],
])('a rule for the pods of the API server in %s on port %i', (namespace, port, severity) => {
  const egress = [DNS_RULE, { to: [pods({ app: 'apiserver' }, namespace)], ports: tcp(port) }];
  const analysed = analyse([deployment('manager', { args: ['--leader-elect'] }), policy('p', {}, { egress })]);
  expect(analysed.finding('api-server-blocked').severity).toBe(severity);
});
