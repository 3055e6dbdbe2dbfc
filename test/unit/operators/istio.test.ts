import { describe, expect, test } from 'vitest';
import { PortSet } from '../../../server/src/kubernetes/ports';
import { explainAccess } from '../../../server/src/reachability/explain';
import { AMBIENT, INJECTED, job } from '../../support/admission';
import { expectLeastPrivilege, withGeneratedPolicies } from '../../support/generated';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'mesh-traffic-blocked';
const INJECT = 'sidecar.istio.io/inject';
const ISTIOD = 'pod:istio-system:app=istiod';

describe('enrolment', () => {
  const enabled = { 'istio-injection': 'enabled' };
  const ambient = { 'istio.io/dataplane-mode': 'ambient' };

  test.each([
    [enabled, {}, 'sidecar'],
    [{ 'istio.io/rev': 'canary' }, {}, 'sidecar'],
    [{}, { labels: { [INJECT]: 'true' } }, 'sidecar'],
    [{}, { labels: { 'istio.io/rev': 'canary' } }, 'sidecar'],
    [{}, { annotations: { [INJECT]: 'true' } }, 'none'],
    [{ 'istio-injection': 'true' }, { labels: { [INJECT]: 'true' } }, 'none'],
    [enabled, { labels: { [INJECT]: 'false' } }, 'none'],
    [enabled, { annotations: { [INJECT]: 'false' } }, 'none'],
    [enabled, { labels: { [INJECT]: 'true' }, annotations: { [INJECT]: 'false' } }, 'sidecar'],
    [ambient, {}, 'ambient'],
    [{}, { labels: ambient }, 'ambient'],
    [ambient, { labels: { 'istio.io/dataplane-mode': 'none' } }, 'none'],
    [{ ...ambient, ...enabled }, {}, 'sidecar'],
  ])('namespace %j and pod %j give %s', (labels, metadata, mode) => {
    const { mesh } = analyse([namespace('ml', labels), job({}, metadata)]).group('ml/Job/once');
    expect(mesh ? (mesh.sidecar ? 'sidecar' : 'ambient') : 'none').toBe(mode);
  });

  test('leaves out the host network', () => {
    expect(analyse([INJECTED, job({}, {}, { hostNetwork: true })]).group('ml/Job/once').mesh).toBeUndefined();
  });

  test('adds the labels of injection', () => {
    expect(analyse([INJECTED, deployment('api')]).labels('ml/Deployment/api')).toMatchObject({
      'security.istio.io/tlsMode': 'istio',
      'service.istio.io/canonical-name': 'api',
      'service.istio.io/canonical-revision': 'latest',
    });
  });
});

describe('the control plane', () => {
  const limited = (...egress: object[]) =>
    policy('egress', {}, { policyTypes: ['Egress'], egress: [DNS_RULE, ...egress] });

  test('is one finding for all pods, and the fix opens one port', () => {
    const analysed = analyse([INJECTED, deployment('a'), deployment('b'), limited({ to: [{ podSelector: {} }] })]);
    expect(analysed.findings()).toEqual([`error ${RULE}`]);
    analysed.fix(RULE);
    expect([15012, 15010].map((port) => analysed.reach('ml/Deployment/b', ISTIOD, port))).toEqual([
      'allowed',
      'denied',
    ]);
  });

  test.each([
    { to: [inNamespace('istio-system')] },
    { to: [pods({ istio: 'pilot' }, 'istio-system')], ports: tcp(15012) },
    { to: [inNamespace('aks-istio-system')], ports: tcp(15012) },
  ])('is reached through %j', (rule) => {
    expect(analyse([INJECTED, deployment('a'), limited(rule)]).findings()).toEqual([]);
  });

  test('can be closed at istiod', () => {
    const files = [INJECTED, deployment('a'), deployment('mesh/istiod'), defaultDeny('mesh')];
    expect(analyse(files).findings()).toEqual([`error ${RULE}`]);
  });

  test('is in generated policies', () => {
    const analysed = expectLeastPrivilege([INJECTED, rayCluster('demo')], 'RayCluster/demo');
    expect(analysed.reach('ml/RayCluster/demo/workers', ISTIOD, 15012)).toBe('allowed');
  });
});

describe('ambient mode', () => {
  const API = [deployment('api'), service('api', [{ port: 8080 }])];
  const CALLER = deployment('web', env({ API_URL: 'http://api:8080' }));
  const admitting = (...ports: number[]) =>
    policy('api', { app: 'api' }, { ingress: [{ from: [pods({ app: 'web' })], ports: tcp(...ports) }] });

  test.each([
    ['a flow', CALLER],
    ['only the rule', deployment('web')],
  ])('needs the tunnel port where %s shows the call', (_, caller) => {
    const analysed = analyse([AMBIENT, ...API, caller, admitting(8080)]);
    expect(analysed.findings()).toEqual([`warning ${RULE}`]);
    expect(analysed.fix(RULE).reach('ml/Deployment/web', 'ml/Deployment/api', 15008)).toBe('allowed');
    expect(analysed.reach('pod:ml', 'ml/Deployment/api', 15008)).toBe('denied');
  });

  test('is content with the tunnel alone, and not needed between sidecars', () => {
    expect(analyse([AMBIENT, ...API, CALLER, admitting(15008)]).findings()).toEqual([]);
    expect(analyse([INJECTED, ...API, CALLER, admitting(8080)]).findings()).toEqual([]);
  });

  test('gives one finding when both ports are closed, whose fix opens both', () => {
    const analysed = analyse([AMBIENT, ...API, CALLER, defaultDeny()]);
    expect(analysed.findings()).toEqual(['warning service-traffic-blocked']);
    expect(analysed.fix('service-traffic-blocked').reach('ml/Deployment/web', 'ml/Deployment/api', 15008)).toBe(
      'allowed',
    );
  });

  test('points out that probes come from a link-local address', () => {
    const analysed = analyse([
      AMBIENT,
      deployment('api', { readinessProbe: { httpGet: { port: 81 } } }),
      defaultDeny(),
    ]);
    expect(analysed.findings('info')).toEqual([`info ${RULE}`]);
    expect(analysed.fix(RULE).reach('ip:169.254.7.127', 'ml/Deployment/api', 81)).toBe('allowed');
  });

  test.each([{}, env({ RAY_ADDRESS: 'ray://demo-head-svc:10001' })])(
    'lets clients into generated policies',
    (client) => {
      const analysed = withGeneratedPolicies(
        [AMBIENT, rayCluster('demo'), deployment('notebook', client)],
        'RayCluster/demo',
      );
      expect(analysed.findings()).toEqual([]);
      expect(analysed.reach('ml/Deployment/notebook', 'ml/RayCluster/demo/head', 15008)).toBe('allowed');
    },
  );
});

test.each([
  ['ml/own', { selector: { matchLabels: { app: 'api' } } }, true],
  ['istio-system/all', {}, true],
  ['ml/other', { selector: { matchLabels: { app: 'web' } } }, false],
  ['shop/all', {}, false],
])('an explanation names AuthorizationPolicy %s if it selects the destination', (id, spec, isNamed) => {
  const authorization = object('security.istio.io/v1', 'AuthorizationPolicy', id, { spec });
  const analysed = analyse([deployment('api'), deployment('web'), authorization]);
  const [from, to] = ['web', 'api'].map((name) => analysed.group(`ml/Deployment/${name}`));
  const { verdict, sides } = explainAccess(analysed.model, { from, to, ports: PortSet.of(80) });
  const texts = sides.flatMap(({ reasons }) => reasons.map(({ text }) => text));
  expect([verdict, texts.some((text) => /^AuthorizationPolicy .* not evaluated/.test(text))]).toEqual([
    'allowed',
    isNamed,
  ]);
});
