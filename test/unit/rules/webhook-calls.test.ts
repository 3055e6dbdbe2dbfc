import { describe, expect, test } from 'vitest';
import { API_SERVER, gate, peerAuthentication, written } from '../../support/admission';
import {
  defaultDeny,
  deployment,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  service,
  tcp,
  template,
  webhookConfiguration,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const BLOCKED = 'webhook-port-blocked';
const UNRESOLVED = 'webhook-service-unresolved';
const MESH = 'mesh-blocks-webhook';

const WEBHOOK = webhookConfiguration('ops/gate');
const REFERENCE = { name: 'gate', namespace: 'ops' };
const [SERVER, SERVICE] = gate();

describe(BLOCKED, () => {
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
});

describe(UNRESOLVED, () => {
  const calling = (reference: object, rest: object = {}) =>
    webhookConfiguration('ops/gate', { clientConfig: { service: { ...REFERENCE, ...reference } }, ...rest });
  const withPort = (port: object) => [SERVER, service('ops/gate', [port]), WEBHOOK];

  test.each([
    ['the default port', withPort({ port: 9443 }), 'error', { port: 9443 }],
    ["the pod's port", [...gate(), calling({ port: 9443 })], 'error', { port: 443 }],
    [
      'a missing port, failing open',
      [...gate(), calling({ port: 1 }, { failurePolicy: 'Ignore' })],
      'warning',
      { port: 443 },
    ],
    ['the wrong namespace', [...gate(), calling({ namespace: 'system' })], 'warning', REFERENCE],
    ['a misspelt name', [...gate(), calling({ name: 'gaet' })], 'warning', REFERENCE],
  ])('corrects a call to %s', (_, files, severity, fixed) => {
    const analysed = analyse(files);
    expect(analysed.findings()).toEqual([`${severity} ${UNRESOLVED}`]);
    const [{ clientConfig }] = written(analysed.fix(UNRESOLVED), 'ValidatingWebhookConfiguration').webhooks;
    expect(clientConfig.service).toMatchObject(fixed);
  });

  test.each([
    [{ port: 443, targetPort: 'webhooks' }, 'error', 'webhook'],
    [{ port: 443, targetPort: 'https' }, 'error', 9443],
    [{ port: 443 }, 'warning', 9443],
  ])('corrects the target of %j', (port, severity, target) => {
    const analysed = analyse(withPort(port));
    expect(analysed.findings()).toEqual([`${severity} ${UNRESOLVED}`]);
    expect(written(analysed.fix(UNRESOLVED), 'Service').spec.ports[0].targetPort).toBe(target);
  });

  test.each([{ app: 'gaet' }, { 'control-plane': 'manager' }])('is the one finding for the selector %j', (selector) => {
    const analysed = analyse([SERVER, service('ops/gate', SERVICE.spec.ports, { selector }), WEBHOOK]);
    expect(analysed.findings('info')).toEqual([`warning ${UNRESOLVED}`]);
    expect(written(analysed.fix(UNRESOLVED), 'Service').spec.selector).toEqual({ app: 'gate' });
  });

  test('narrows a selector that also takes pods which do not serve the port', () => {
    const workload = (role: string, container: object) => {
      const labels = { app: 'gate', role };
      const spec = { selector: { matchLabels: labels }, template: template(labels, container) };
      return object('apps/v1', 'Deployment', `ops/${role}`, { spec });
    };
    const files = [workload('hook', { args: ['--port=9443'] }), workload('controller', {}), WEBHOOK];
    const analysed = analyse([...files, SERVICE]);
    expect(analysed.findings()).toEqual([`warning ${UNRESOLVED}`]);
    expect(written(analysed.fix(UNRESOLVED), 'Service').spec.selector).toEqual({ app: 'gate', role: 'hook' });
  });

  test.each([
    ['a Service that is elsewhere', [WEBHOOK]],
    ['pods that are elsewhere', [SERVICE, WEBHOOK]],
    [
      'a port that is not declared',
      [deployment('ops/gate', { ports: [{ name: 'https', containerPort: 8443 }] }), SERVICE, WEBHOOK],
    ],
    ['an ExternalName', [service('ops/gate', [], { type: 'ExternalName', selector: undefined }), WEBHOOK]],
  ])('raises no alarm for %s', (_, files) => {
    expect(analyse(files).findings()).toEqual([]);
  });
});

describe(MESH, () => {
  const MESHED = [namespace('ops', { 'istio-injection': 'enabled' }), ...gate(), WEBHOOK];
  const STRICT = peerAuthentication('ops/default', 'STRICT');
  const selector = { matchLabels: { app: 'gate' } };

  test.each([
    ['the namespace', [STRICT]],
    ['the mesh', [peerAuthentication('istio-system/default', 'STRICT'), peerAuthentication('ops/default', 'UNSET')]],
    [
      'all but the Service port',
      [peerAuthentication('ops/own', 'STRICT', { selector, portLevelMtls: { 443: { mode: 'DISABLE' } } })],
    ],
  ])('exempts the port when %s is strict', (_, policies) => {
    const files = [...MESHED, ...policies];
    expect(analyse(files).findings()).toEqual([`error ${MESH}`]);
    const { annotations } = written(analyse(files).fix(MESH), 'Deployment').spec.template.metadata;
    expect(annotations).toEqual({ 'traffic.sidecar.istio.io/excludeInboundPorts': '9443' });
    expect(analyse(files).fix(MESH, 'strict mutual TLS').text()).toMatch(/["']?9443["']?:\s+mode: PERMISSIVE/);
  });

  test.each([
    ['nothing is strict', MESHED],
    ['there is no sidecar', [...gate(), WEBHOOK, STRICT]],
    ['another namespace is strict', [...MESHED, peerAuthentication('ml/default', 'STRICT')]],
    ['the workload is permissive', [...MESHED, STRICT, peerAuthentication('ops/own', 'PERMISSIVE', { selector })]],
  ])('is silent when %s', (_, files) => {
    expect(analyse(files).findings('info')).toEqual([]);
  });
});
