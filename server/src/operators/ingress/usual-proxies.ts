/** The proxies that carry traffic from outside, as each controller and each platform usually runs them. */
import { parseCidrs } from '../../kubernetes/cidr';
import { APP_NAME_LABEL, Labels, makeAddedLabels, NAMESPACE_NAME_LABEL, type LabelMap } from '../../kubernetes/labels';
import { ANY } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { Endpoint, Pods } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { makeAddress, makeStandIn, NODES } from '../../model/platform';
import { makeNamespaceSpec, makeSelectorSpec, type PeerSpec } from '../../policy/specs';
import { findPlatforms, isPlainlyOnOpenShift } from '../../traffic/platform-signs';

export interface UsualProxies {
  readonly callers: readonly Endpoint[];
  readonly admitAs?: readonly PeerSpec[] | undefined;
}

export interface GatewayName {
  readonly name: string;
  readonly namespace: string;
}

interface Controller {
  /** Matches the usual names of the controller's classes, and their usual `controller` values. */
  readonly className: RegExp;
  readonly image: RegExp;
  /** The values of `app.kubernetes.io/name` that the controller's charts use. */
  readonly names: readonly string[];
}

export const GATEWAY_LABEL = 'gateway.networking.k8s.io/gateway-name';
export const ENVOY_GATEWAY_LABEL = 'gateway.envoyproxy.io/owning-gateway-name';
export const ISTIO_GATEWAY = { istio: 'ingressgateway' };

export const CONTROLLERS: readonly Controller[] = [
  { className: /nginx/, image: /ingress-nginx\/controller|nginx-ingress/, names: ['ingress-nginx', 'nginx-ingress'] },
  { className: /traefik/, image: /(^|\/)traefik(:|@|$)/, names: ['traefik'] },
  {
    className: /haproxy/,
    image: /haproxy-ingress|kubernetes-ingress/,
    names: ['haproxy-ingress', 'kubernetes-ingress'],
  },
  { className: /openshift/, image: /haproxy-router/, names: [] },
];

export const CONTROLLER_IMAGE = new RegExp(CONTROLLERS.map(({ image }) => image.source).join('|'));

/** The classes of cloud load balancers, which call pods from the network of the nodes or from Google's front ends. */
const CLOUD_CLASS = /(^|[^a-z])(alb|gce|gke|azure)([^a-z]|$)/;
const GOOGLE = parseCidrs(['130.211.0.0/22', '35.191.0.0/16']);

/** The namespace of an assumed proxy. No real one has this name, so only a peer that looks beyond its own can match. */
export const ELSEWHERE = `ingress-${ANY}`;

/** OpenShift gives both of these labels to the namespaces of its routers. The second is the older. */
const ROUTER_GROUP = { 'policy-group.network.openshift.io/ingress': '' };
const ROUTER_LABELS = { ...ROUTER_GROUP, 'network.openshift.io/policy-group': 'ingress' };

const ROUTER: Pods = {
  ...imagineProxy('the OpenShift router', {}, 'openshift-ingress'),
  namespaceLabels: Labels.UNKNOWN.with(
    makeAddedLabels('the platform', { ...ROUTER_LABELS, [NAMESPACE_NAME_LABEL]: 'openshift-ingress' }),
  ),
};

/** OpenShift counts whatever comes from the host network as a pod of this namespace, and not of the router's own. */
const HOST_ROUTER: Pods = {
  ...imagineProxy('the OpenShift router on the host network', {}, 'openshift-host-network'),
  namespaceLabels: Labels.NONE.with(
    makeAddedLabels('the platform', {
      ...ROUTER_LABELS,
      'policy-group.network.openshift.io/host-network': '',
      [NAMESPACE_NAME_LABEL]: 'openshift-host-network',
    }),
  ),
};

/** The router on the host network, if the files show that no other kind of router can serve a route. */
export function findHostRouter(route: Resource, objects: Objects): UsualProxies | undefined {
  const controllers = objects
    .ofType('IngressController.operator.openshift.io')
    .filter((controller) => objects.areTogether(route, controller));
  const isOnHost = ({ root }: Resource): boolean =>
    root.get('spec', 'endpointPublishingStrategy', 'type').text() === 'HostNetwork';
  // Every cluster has the `default` controller, so nothing is certain unless a file shows that one too.
  if (!controllers.some(({ name }) => name === 'default') || !controllers.every(isOnHost)) return undefined;
  return { callers: [HOST_ROUTER], admitAs: [{ namespaceSelector: makeSelectorSpec(ROUTER_GROUP) }] };
}

/** The proxies for an Ingress with no class: the platform's own controller, or another that was made the default. */
export function assumeDefaultProxies(route: Resource, objects: Objects): UsualProxies {
  if (isPlainlyOnOpenShift(route, objects)) return assumeProxies('openshift');
  const platforms = findPlatforms(objects);
  const classes = ['', ...platforms.filter((platform) => platform === 'openshift' || platform === 'gke')];
  const all = classes.map((className) => assumeProxies(className));
  return {
    callers: all.flatMap(({ callers }) => callers),
    admitAs: all.flatMap(
      ({ callers, admitAs }) => admitAs ?? callers.flatMap((end) => (end.kind === 'address' ? end.admittedAs : [])),
    ),
  };
}

export function assumeProxies(
  className: string,
  gateway?: GatewayName,
  istioLabels: LabelMap = ISTIO_GATEWAY,
): UsualProxies {
  if (className.includes('webapprouting'))
    return { callers: [imagineProxy('the application routing add-on', {}, 'app-routing-system')] };
  if (CLOUD_CLASS.test(className)) {
    const ranges = /gce|gke/.test(className) ? [...NODES.ranges, ...GOOGLE] : NODES.ranges;
    return { callers: ranges.map((range) => makeAddress('the load balancer', [range])) };
  }
  if (gateway && !className.includes('traefik')) {
    const labels = { [GATEWAY_LABEL]: gateway.name };
    const admitAs = [
      { namespaceSelector: makeNamespaceSpec(gateway.namespace), podSelector: makeSelectorSpec(labels) },
      { namespaceSelector: {}, podSelector: makeSelectorSpec({ [ENVOY_GATEWAY_LABEL]: gateway.name }) },
    ];
    return { callers: [imagineProxy(`Gateway "${gateway.name}"`, labels, gateway.namespace)], admitAs };
  }
  if (className.includes('openshift')) {
    const namespaces = [makeSelectorSpec(ROUTER_GROUP), makeNamespaceSpec(ROUTER.namespace)];
    return { callers: [ROUTER], admitAs: namespaces.map((namespaceSelector) => ({ namespaceSelector })) };
  }
  if (className.includes('istio')) return { callers: [imagineProxy('the Istio gateway', istioLabels)] };
  const known = CONTROLLERS.filter((controller) => controller.className.test(className));
  const values = (known.length > 0 ? known : CONTROLLERS).flatMap(({ names }) => names);
  return {
    callers: [imagineProxy('the ingress controller', { [APP_NAME_LABEL]: values[0] ?? ANY })],
    admitAs: [
      { namespaceSelector: {}, podSelector: { matchExpressions: [{ key: APP_NAME_LABEL, operator: 'In', values }] } },
    ],
  };
}

export function imagineProxy(id: string, labels: LabelMap, namespace = ELSEWHERE): Pods {
  return makeStandIn(id, namespace, Labels.NONE.with(makeAddedLabels('the platform', labels)));
}
