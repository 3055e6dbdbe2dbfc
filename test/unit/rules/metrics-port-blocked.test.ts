import { expect, test } from 'vitest';
import { defaultDeny, deployment, inNamespace, object, policy, service, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const API = [
  deployment('api', { ports: [{ name: 'http', containerPort: 8080 }] }),
  service('api', [{ name: 'web', port: 80, targetPort: 'http' }]),
];

const RULE = 'metrics-port-blocked';
const monitor = (kind: string, spec: object) =>
  object('monitoring.coreos.com/v1', kind, 'm', { spec: { selector: { matchLabels: { app: 'api' } }, ...spec } });
const podMonitor = monitor('PodMonitor', { podMetricsEndpoints: [{ port: 'http' }] });
const metricsService = service('api', [{ name: 'metrics', port: 9090, targetPort: 8080 }]);
const labelledService = { ...API[1], metadata: { name: 'api', namespace: 'ml', labels: { app: 'api' } } };

test.each([
  ['a PodMonitor', [API[0], podMonitor]],
  ['a ServiceMonitor', [API[0], labelledService, monitor('ServiceMonitor', { endpoints: [{ port: 'web' }] })]],
  ['a Service', [API[0], metricsService, deployment('monitoring/agent')]],
])('admits the monitoring namespace to a port that %s exposes', (_, files) => {
  const workspace = analyse([...files, defaultDeny()]);
  expect(workspace.findings()).toEqual([`warning ${RULE}`]);
  expect(workspace.fix(RULE).reach('pod:monitoring', 'ml/Deployment/api', 8080)).toBe('allowed');
  expect(workspace.reach('pod:ml', 'ml/Deployment/api', 8080)).toBe('denied');
});

test.each([
  ['a default deny', defaultDeny(), 'info'],
  ['ports for the whole namespace', policy('p', {}, { ingress: [{ ports: tcp(80) }] }), 'info'],
  ['a policy for these pods', policy('p', { app: 'api' }), 'info'],
  ['other ports for these pods', policy('p', { app: 'api' }, { ingress: [{ ports: tcp(81) }] }), 'warning'],
])('with no scraper in sight and %s', (_, blocking, severity) => {
  expect(analyse([API[0], metricsService, blocking]).finding(RULE).severity).toBe(severity);
});

test('only notes a rule for another namespace, until the scraper is known', () => {
  const files = [
    API[0],
    podMonitor,
    policy('p', {}, { ingress: [{ from: [inNamespace('platform')], ports: tcp(8080) }] }),
  ];
  expect(analyse(files).findings('info')).toEqual([`info ${RULE}`]);
  expect(analyse([...files, deployment('platform/prometheus')]).findings('info')).toEqual([]);
  expect(analyse([...files, deployment('insight/prometheus')]).findings()).toEqual([`warning ${RULE}`]);
});
