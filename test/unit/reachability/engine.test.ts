import { describe, expect, test } from 'vitest';
import { listEndpointsNamed } from '../../../server/src/analysis/connections';
import { PortSet } from '../../../server/src/kubernetes/ports';
import { explainAccess } from '../../../server/src/reachability/explain';
import { defaultDeny, deployment, object, pods, policy, rayCluster, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const [WEB, API] = ['ml/Deployment/web', 'ml/Deployment/api'];
const APPS = [deployment('web'), deployment('api')];
const verdict = (...more: object[]) => analyse([...APPS, ...more]).reach(WEB, API, 80);
const from = (...peers: object[]) => policy('p', { app: 'api' }, { ingress: [{ from: peers }] });

describe('what depends on the network plugin', () => {
  test('an ipBlock may match a pod, unless it holds no pod address', () => {
    expect(verdict(from({ ipBlock: { cidr: '0.0.0.0/0' } }))).toBe('unknown');
    expect(verdict(from({ ipBlock: { cidr: '203.0.113.0/24' } }))).toBe('denied');
  });

  test('pods on the host network may be neither isolated nor selected', () => {
    const onHost = (name: string) => deployment(name, {}, { hostNetwork: true });
    expect(analyse([APPS[0], onHost('api'), defaultDeny()]).reach(WEB, API, 80)).toBe('unknown');
    expect(analyse([onHost('web'), APPS[1], from(pods({ app: 'web' }))]).reach(WEB, API, 80)).toBe('unknown');
  });

  test('the port name of a native sidecar may not resolve', () => {
    const sidecar = { name: 'proxy', restartPolicy: 'Always', ports: [{ name: 'http', containerPort: 80 }] };
    const files = [
      APPS[0],
      deployment('api', {}, { initContainers: [sidecar] }),
      policy('p', {}, { ingress: [{ ports: tcp('http') }] }),
    ];
    expect(analyse(files).reach(WEB, API, 80)).toBe('unknown');
  });
});

describe('AdminNetworkPolicy', () => {
  const tiered = (kind: string, name: string, action: string, priority?: number, rule: object = {}) =>
    object('policy.networking.k8s.io/v1alpha1', kind, name, {
      spec: { priority, subject: { namespaces: {} }, ingress: [{ action, from: [{ namespaces: {} }], ...rule }] },
    });
  const admin = (action: string, priority = 1, rule?: object) =>
    tiered('AdminNetworkPolicy', `a${action}`, action, priority, rule);
  const baselineDeny = tiered('BaselineAdminNetworkPolicy', 'default', 'Deny');

  test('decides before NetworkPolicy, which decides before the baseline', () => {
    expect(verdict(admin('Allow'), defaultDeny())).toBe('allowed');
    expect(verdict(admin('Deny'), from(pods({ app: 'web' })))).toBe('denied');
    expect(verdict(admin('Pass'), admin('Deny', 2), from(pods({ app: 'web' })), baselineDeny)).toBe('allowed');
    expect(verdict(admin('Pass'), baselineDeny)).toBe('denied');
    expect(verdict(admin('Deny', 1, { ports: [{ portRange: { protocol: 'TCP', start: 81, end: 90 } }] }))).toBe(
      'allowed',
    );
  });

  test('leaves a tie of priorities unknown', () => {
    expect(verdict(admin('Allow'), admin('Deny'))).toBe('unknown');
  });

  test('is named as the cause of a blocked flow', () => {
    const finding = analyse([rayCluster('demo'), admin('Deny')]).finding('job-traffic-blocked');
    expect(finding.message).toContain('AdminNetworkPolicy "aDeny" denies it');
  });
});

describe('policies that are not evaluated', () => {
  test.each([
    ['is rejected by the API server', [policy('p', { app: 'api' }, { ingress: [{ ports: tcp('80') }] })], 'unknown'],
  ])('one that %s', (_, policies, expected) => {
    expect(verdict(...policies)).toBe(expected);
  });
});

test('an explanation names the policies that isolate and the rule that came nearest', () => {
  const { model } = analyse([
    ...APPS,
    policy('p', { app: 'api' }, { ingress: [{ from: [pods({ app: 'web' })], ports: tcp(443) }] }),
  ]);
  const [[source], [destination]] = [listEndpointsNamed(WEB, model), listEndpointsNamed(API, model)];
  const { sides } = explainAccess(model, { from: source, to: destination, ports: PortSet.of(80) });
  expect(sides.map(({ summary, reasons }) => [summary, ...reasons.map(({ text }) => text)])).toEqual([
    [`Egress from ${WEB} is allowed.`, 'No policy isolates the pods for egress.'],
    [
      `Ingress to ${API} is denied.`,
      'NetworkPolicy "p" isolates the pods.',
      `Rule 1 of NetworkPolicy "p" came nearest: it admits ${WEB}, but only on port 443.`,
    ],
  ]);
});

test.each([
  [{ namespaceSelector: { matchLabels: { team: 'a' } } }, 443, `it may admit ${WEB}, but only on port 443.`],
  [pods({ app: 'web' }), 'undeclared', `it admits ${WEB}, but its port names stand for no port of the destination.`],
])('the nearest rule is not said to admit more than it does: %j on %s', (peer, port, text) => {
  const analysed = analyse([...APPS, policy('p', { app: 'api' }, { ingress: [{ from: [peer], ports: tcp(port) }] })]);
  const connection = { from: analysed.group(WEB), to: analysed.group(API), ports: PortSet.of(80) };
  expect(explainAccess(analysed.model, connection).sides[1].reasons.at(-1)?.text).toContain(text);
});
