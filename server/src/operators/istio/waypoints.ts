/** The proxies through which ambient pods call a Service or a pod that asks for one. */
import { Labels, makeAddedLabels, readLabels } from '../../kubernetes/labels';
import { ANY } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { PodGroup, Pods } from '../../model/endpoints';
import type { Demand } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeStandIn } from '../../model/platform';
import { makeAddedPort } from '../../model/pod-groups';
import { findTargetPortOn, getServiceLabels } from '../../model/services';
import { GATEWAY_LABEL } from '../ingress/usual-proxies';
import type { Adapter } from '../system';
import { predictUnfamiliar } from '../unknown/objects';
import { ISTIO } from './installation';

export const GATEWAY = 'Gateway.gateway.networking.k8s.io';
const USE_WAYPOINT = 'istio.io/use-waypoint';
const WAYPOINT_CLASS = 'istio-waypoint';

export interface Waypoint {
  readonly pods: Pods;
  /** The files show the Gateway, and that it takes these calls. */
  readonly isCertain: boolean;
}

/** istiod makes a Deployment of a waypoint. Its pods get the Gateway's labels, unless `infrastructure` has some. */
export const predictGateway: Adapter = (resource, { pods }) => {
  if (!isWaypoint(resource)) return predictUnfamiliar(resource);
  const { root, name } = resource;
  const own = root.get('spec', 'infrastructure', 'labels');
  const owner = { [GATEWAY_LABEL]: name };
  const group = pods({
    role: 'waypoint',
    template: root.get('spec', 'template'),
    defaults: makeAddedLabels(ISTIO.name, {
      'sidecar.istio.io/inject': 'false',
      'istio.io/dataplane-mode': 'none',
      'service.istio.io/canonical-name': ANY,
      'service.istio.io/canonical-revision': 'latest',
    }),
    overrides: [
      ...readLabels(own.exists ? own : root.get('metadata', 'labels')),
      ...makeAddedLabels(ISTIO.name, {
        ...owner,
        'gateway.networking.k8s.io/gateway-class-name': WAYPOINT_CLASS,
        'gateway.istio.io/managed': 'istio.io-mesh-controller',
      }),
    ],
    labelsAt: null,
    identity: { owner },
    extraPorts: [
      makeAddedPort('metrics', 15020),
      makeAddedPort('status-port', 15021),
      makeAddedPort('http-envoy-prom', 15090),
    ],
    replicated: false,
  });
  return { pods: [group] };
};

export function isWaypoint({ kind, root }: Resource): boolean {
  return kind === 'Gateway' && root.get('spec', 'gatewayClassName').text() === WAYPOINT_CLASS;
}

/** Whether a demand calls pod addresses, as jobs and scrapers do. Other callers use the name of a Service. */
export function isByAddress({ need }: Demand): boolean {
  return need.kind === 'job' || need.kind === 'metrics';
}

export function findWaypointFor(demand: Demand, to: PodGroup, model: Model): Waypoint | undefined {
  const services = isByAddress(demand)
    ? []
    : model
        .listServices(to)
        .filter(({ ports }) => ports.some((port) => demand.ports.has(findTargetPortOn(to, port) ?? 0, port.protocol)));
  const balanced = services.filter(({ headless }) => !headless);
  const ofWorkload = balanced.length === 0 ? findWaypoint(to.labels, 'workload', to, model) : undefined;
  if (ofWorkload) return ofWorkload;
  const found = services.map((service) => findWaypoint(getServiceLabels(service), 'service', to, model));
  const first = found.find(Boolean);
  // The name of a headless Service leads straight to its pods, though an operator's setting may give it an address.
  const isOnlyWay = balanced.length === services.length && found.every((each) => each?.pods.id === first?.pods.id);
  return first && { ...first, isCertain: first.isCertain && isOnlyWay };
}

/** @param own The labels of the Service or the pods, which take precedence over those of their namespace. */
function findWaypoint(own: Labels, traffic: string, to: PodGroup, model: Model): Waypoint | undefined {
  const labels = own.get(USE_WAYPOINT) ? own : model.objects.getNamespaceLabels(to.namespace, to.resource);
  const name = labels.get(USE_WAYPOINT)?.value;
  if (name === undefined || name === 'none') return undefined;
  const namespace = labels.get(`${USE_WAYPOINT}-namespace`)?.value ?? to.namespace;
  const declared = model.objects.resolve(to.resource, GATEWAY, namespace, name);
  const serves = declared?.root.get('metadata', 'labels', 'istio.io/waypoint-for').text() ?? 'service';
  if (serves !== traffic && serves !== 'all') return undefined;
  const [pods] = declared ? model.listPods(declared) : [];
  if (pods) return { pods, isCertain: true };
  const known = makeAddedLabels(ISTIO.name, { [GATEWAY_LABEL]: name });
  return { pods: makeStandIn(`waypoint "${name}"`, namespace, Labels.UNKNOWN.with(known)), isCertain: false };
}
