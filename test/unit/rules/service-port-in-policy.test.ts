import { expect, test } from 'vitest';
import { deployment, DNS_RULE, env, pods, policy, service, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const API = [
  deployment('api', { ports: [{ name: 'http', containerPort: 8080 }] }),
  service('api', [{ name: 'web', port: 80, targetPort: 'http' }]),
];
const opening = (ports: object[], app = 'api') => policy('p', { app }, { ingress: [{ ports }] });

const RULE = 'service-port-in-policy';

test.each([80, 'web'])("replaces the Service's port %s by the pod's", (port) => {
  const workspace = analyse([...API, opening(tcp(port))]);
  expect(workspace.findings()).toEqual([`warning ${RULE}`]);
  expect(workspace.fix(RULE).reach('pod:ml', 'ml/Deployment/api', 8080)).toBe('allowed');
});

test('checks egress rules against their destination', () => {
  const egress = [DNS_RULE, { to: [pods({ app: 'api' })], ports: tcp(80) }];
  const workspace = analyse([
    ...API,
    deployment('web', env({ API: 'http://api' })),
    policy('p', { app: 'web' }, { egress }),
  ]);
  expect(workspace.findings()).toEqual([`warning ${RULE}`]);
  expect(workspace.finding(RULE).message).toContain('As a result');
});

test('is silent when both ports are open, or when the policy is for the whole namespace', () => {
  expect(analyse([...API, opening(tcp(80, 8080))]).findings()).toEqual([]);
  expect(analyse([...API, policy('p', {}, { ingress: [{ ports: tcp(80) }] })]).findings()).toEqual([]);
});
