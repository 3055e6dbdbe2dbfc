import { expect, test } from 'vitest';
import { gate, INJECTED, peerAuthentication, written } from '../../support/admission';
import { namespace, object, webhookConfiguration } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'mesh-blocks-webhook';
const WEBHOOK = webhookConfiguration('ops/gate');
const MESHED = [namespace('ops', INJECTED.metadata.labels), ...gate(), WEBHOOK];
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
  expect(analyse(files).findings()).toEqual([`error ${RULE}`]);
  const { annotations } = written(analyse(files).fix(RULE), 'Deployment').spec.template.metadata;
  expect(annotations).toEqual({ 'traffic.sidecar.istio.io/excludeInboundPorts': '9443' });
  expect(analyse(files).fix(RULE, 'strict mutual TLS').text()).toMatch(/["']?9443["']?:\s+mode: PERMISSIVE/);
});

test.each([
  ['nothing is strict', MESHED],
  ['there is no sidecar', [...gate(), WEBHOOK, STRICT]],
  ['another namespace is strict', [...MESHED, peerAuthentication('ml/default', 'STRICT')]],
  ['the workload is permissive', [...MESHED, STRICT, peerAuthentication('ops/own', 'PERMISSIVE', { selector })]],
])('is silent when %s', (_, files) => {
  expect(analyse(files).findings('info')).toEqual([]);
});

const authorization = (id: string, spec: object) => object('security.istio.io/v1', 'AuthorizationPolicy', id, { spec });
const NOTHING = authorization('istio-system/nothing', {});
const onPort = (port: string) => ({ to: [{ operation: { ports: [port] } }] });

test.each<[string | undefined, object]>([
  ['warning', { rules: [{ from: [{ source: { namespaces: ['ops'] } }] }] }],
  ['warning', { rules: [onPort('443')] }],
  ['warning', { selector: { matchLabels: { app: 'other' } }, rules: [{}] }],
  ['error', { action: 'DENY', rules: [{ from: [{ source: { notPrincipals: ['*'] } }] }] }],
  ['warning', { rules: [{ when: [{ key: 'source.namespace', values: ['ops'] }] }] }],
  [undefined, { rules: [{}] }],
  [undefined, { rules: [{ from: [{ source: { principals: [], notNamespaces: ['shop'] } }] }] }],
  [undefined, { rules: [{ when: [{ key: 'source.ip', values: ['10.0.0.0/8'] }] }] }],
  [undefined, { rules: [onPort('9443')] }],
  [undefined, { rules: [{ from: [{ source: { ipBlocks: ['10.0.0.0/8'] } }] }] }],
])('gives %s where the mesh allows nothing but %j', (severity, spec) => {
  const analysed = analyse([...MESHED, NOTHING, authorization('ops/own', spec)]);
  expect(analysed.findings()).toEqual(severity ? [`${severity} ${RULE}`] : []);
});

test('is silent about a policy that only denies other ports, or belongs to another namespace', () => {
  const others = [authorization('ops/own', { action: 'DENY', rules: [onPort('80')] }), authorization('ml/own', {})];
  expect(analyse([...MESHED, ...others]).findings()).toEqual([]);
});

test.each(['from the sidecar', 'in an AuthorizationPolicy'])('is mended by the fix "%s"', (title) => {
  expect(
    analyse([...MESHED, NOTHING])
      .fix(RULE, title)
      .findings(),
  ).toEqual([]);
});
