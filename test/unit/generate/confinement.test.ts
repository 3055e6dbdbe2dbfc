import { describe, expect, test } from 'vitest';
import { object, rayCluster } from '../../support/manifests';
import { rayService } from '../../support/ray';
import { generate } from './support';

const HEAD = 'ml/RayCluster/demo/head';
const EXPOSED = 'unauthenticated-port-exposed';
const NGINX = 'app.kubernetes.io/name=ingress-nginx';

const ingress = (ingressClassName?: string, name = 'demo-head-svc', number = 8265) =>
  object('networking.k8s.io/v1', 'Ingress', 'web', {
    spec: { ingressClassName, defaultBackend: { service: { name, port: { number } } } },
  });
const httpRoute = object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web', {
  spec: {
    parentRefs: [{ name: 'main', namespace: 'edge' }],
    rules: [{ backendRefs: [{ name: 'demo-head-svc', port: 8265 }] }],
  },
});

/** The route publishes the dashboard whatever the policies say, and no generated rule may add to that. */
function expectOnlyRouteNoted(after: ReturnType<typeof generate>['after']) {
  expect(after.findings('info').filter((finding) => finding.endsWith(EXPOSED))).toEqual([`info ${EXPOSED}`]);
  expect(after.finding(EXPOSED).message).toMatch(/^(Ingress|HTTPRoute) "web" publishes/);
}

describe.each([{}, { profile: 'native' }, { namespace: 'ml' }, { namespace: 'ml', any: 'RayCluster' }])(
  'with %j, a dashboard',
  (flags) => {
    test.each([
      ['NGINX', ingress('nginx'), NGINX, 'ingress-nginx'],
      ['any controller', ingress(), 'app.kubernetes.io/name=traefik', 'kube-system'],
      ['Istio', ingress('istio'), 'istio=ingressgateway', 'istio-system'],
      ['Envoy Gateway', httpRoute, 'gateway.envoyproxy.io/owning-gateway-name=main', 'envoy-gateway-system'],
    ])('behind %s is closed to a tenant with its label', (_, entrance, label, usual) => {
      const { after, remarks } = generate([rayCluster('demo'), entrance], flags);
      expect(after.reach(`pod:tenant:${label}`, HEAD, 8265)).toBe('denied');
      expect(after.reach(`pod:${usual}:${label}`, HEAD, 8265)).toBe('allowed');
      expect(after.findings()).toEqual([]);
      expectOnlyRouteNoted(after);
      expect(remarks).toContain('set peers.ingress.namespace');
    });
  },
);

test('a configured proxy without a namespace is not admitted from all of them', () => {
  const settings = { peers: { ingress: { labels: { app: 'edge' } } } };
  const { after } = generate({ 'all.yaml': [rayCluster('demo'), ingress()], '.jobnet.yaml': settings });
  expect(after.reach('pod:tenant:app=edge', HEAD, 8265)).toBe('denied');
  expect(after.reach('pod:ml:app=edge', HEAD, 8265)).toBe('allowed');
  expect(after.findings()).toEqual([]);
  expectOnlyRouteNoted(after);
});

test('a port that only serves admits the proxy from any namespace', () => {
  const { after } = generate([rayService('llm'), ingress('nginx', 'llm-serve-svc', 8000)]);
  expect(after.reach(`pod:edge:${NGINX}`, 'ml/RayService/llm/head', 8000)).toBe('allowed');
});
