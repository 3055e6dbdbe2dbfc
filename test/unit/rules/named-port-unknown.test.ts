import { expect, test } from 'vitest';
import { deployment, policy, service, tcp, webhookConfiguration } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const API = [
  deployment('api', { ports: [{ name: 'http', containerPort: 8080 }] }),
  service('api', [{ name: 'web', port: 80, targetPort: 'http' }]),
];
const opening = (ports: object[], app = 'api') => policy('p', { app }, { ingress: [{ ports }] });

test('offers the near miss and the number', () => {
  const workspace = analyse([...API, opening(tcp('htpt'))]);
  expect(workspace.findings()).toEqual(['warning named-port-unknown']);
  expect(workspace.fixes('named-port-unknown')).toEqual(['Change to "http"', 'Use the number 8080']);
});

test('takes the place of the flow that it denies, whose port it then uses', () => {
  const server = [deployment('gate'), service('gate', [{ port: 443, targetPort: 8443 }]), webhookConfiguration('gate')];
  const workspace = analyse([...server, opening(tcp('webhook'), 'gate')]);
  expect(workspace.findings()).toEqual(['error named-port-unknown']);
  expect(workspace.fixes('named-port-unknown')).toEqual(['Use the number 8443']);
});

test('only notes a name that pods outside the workspace may have', () => {
  const workspace = analyse([...API, policy('p', {}, { ingress: [{ ports: tcp('grpc') }] })]);
  expect(workspace.findings('info')).toEqual(['info named-port-unknown']);
});
