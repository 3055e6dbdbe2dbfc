import { describe, expect, test } from 'vitest';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  object,
  policy,
  service,
  tcp,
  template,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const API = [
  deployment('api', { ports: [{ name: 'http', containerPort: 8080 }] }),
  service('api', [{ name: 'web', port: 80, targetPort: 'http' }]),
];

describe('service-traffic-blocked', () => {
  const RULE = 'service-traffic-blocked';
  const withCaller = (container: object, ...more: object[]) =>
    analyse([...API, defaultDeny(), deployment('web', container), ...more]);

  test.each([
    env({ API: 'http://api/v1' }),
    env({ API: 'api.ml.svc.cluster.local:80' }),
    env({ API_HOST: 'api', API_PORT: '80' }),
    { args: ['--upstream=api.ml:80'] },
    { command: ['sh', '-c', 'curl -s http://user:secret@api.ml.svc/health'] },
  ])('admits just the caller that has %j', (container) => {
    const workspace = withCaller(container);
    expect(workspace.findings()).toEqual([`warning ${RULE}`]);
    workspace.fix(RULE);
    expect(workspace.reach('ml/Deployment/web', 'ml/Deployment/api', 8080)).toBe('allowed');
    expect(workspace.reach('pod:ml', 'ml/Deployment/api', 8080)).toBe('denied');
    expect(workspace.reach('ml/Deployment/web', 'pod:ml', 8080)).toBe('denied');
  });

  test('reads the ConfigMaps that a container takes its environment from', () => {
    const settings = object('v1', 'ConfigMap', 'settings', { data: { API_URL: 'http://api' } });
    expect(withCaller({ envFrom: [{ configMapRef: { name: 'settings' } }] }, settings).findings()).toEqual([
      `warning ${RULE}`,
    ]);
  });

  test.each([
    env({ MODE: 'api' }),
    env({ NO_PROXY: 'api.ml.svc' }),
    env({ API: 'https://api.example.com' }),
    env({ OTEL_SERVICE_NAME: 'api' }),
    { args: ['serve', 'api'] },
  ])('does not take %j for a call', (container) => {
    expect(withCaller(container).findings()).toEqual([]);
  });

  test('opens both sides when both are closed', () => {
    const files = [
      ...API,
      deployment('web', env({ API: 'http://api' })),
      defaultDeny(),
      policy('dns', {}, { egress: [DNS_RULE] }),
    ];
    expect(analyse(files).fix(RULE).reach('ml/Deployment/web', 'ml/Deployment/api', 8080)).toBe('allowed');
  });
});

const RULE = 'service-traffic-blocked';

test('a server with no policy of its own is one finding for all its callers, and one fix admits them', () => {
  const callers = ['cart', 'pay'].map((name) => deployment(name, env({ TRACE_URL: 'http://collector:4317' })));
  const analysed = analyse([
    ...callers,
    deployment('collector'),
    service('collector', [{ port: 4317 }]),
    defaultDeny(),
  ]);
  expect(analysed.findings()).toEqual([`warning ${RULE}`]);
  expect(analysed.finding(RULE).marked).toBe('collector');
  expect(analysed.fix(RULE).findings()).toEqual([]);
});

test.each([
  ['names one pod of a StatefulSet', 'http://db-0.peers:2379'],
  ['has a namespace that is filled in later', 'http://db-0.peers.$(NAMESPACE).svc:2379'],
  ['has a port that is filled in later', 'http://db-0.peers:$(PORT)'],
])('an address that %s needs only the port of those pods', (_, url) => {
  const member = (name: string) =>
    object('apps/v1', 'StatefulSet', name, {
      spec: {
        serviceName: 'peers',
        selector: { matchLabels: { app: name } },
        template: template({ app: name, part: 'store' }),
      },
    });
  const withPort = (port: number) =>
    analyse([
      deployment('client', env({ STORE_URL: url })),
      member('db'),
      member('worker'),
      service('peers', [{ port: 2379 }], { clusterIP: 'None', selector: { part: 'store' } }),
      policy('db', { app: 'db' }, { ingress: [{ ports: tcp(port) }] }),
      defaultDeny(),
    ]).findings();
  expect([withPort(2379), withPort(80)]).toEqual([[], [`warning ${RULE}`]]);
});
