/** Ingresses, OpenShift Routes, Gateway API routes and Istio's VirtualServices. */
import { readLabels, toLabelMap } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource, type Resource } from '../../manifests/resource';
import { doubtUnknowns } from '../../manifests/unknown';
import { markInferred, type Flow } from '../../model/flows';
import type { Model, Prediction } from '../../model/model';
import type { Service, ServicePort } from '../../model/services';
import { listExposedBackends, makeExposureNeed } from '../../traffic/backends';
import { findRouteClass } from '../../traffic/platform-signs';
import { capitalise } from '../../util/words';
import type { Adapter, System } from '../system';
import { getProxiesFor, INGRESS, type Entrance } from './controllers';
import { CONTROLLER_IMAGE } from './usual-proxies';

/** The host of a Service. Istio completes a name with no dot, and takes any other as it is. */
const SERVICE_HOST = /^([^.]+)(?:\.([^.]+)\.svc\..+)?$/;

/** The flows from the proxies behind an entrance to one port of a Service. */
export function predictRoutedFlows(entrance: Entrance, service: Service, port: ServicePort, model: Model): Flow[] {
  const { id, resource, evidence, isUncertain } = entrance;
  return listExposedBackends(service, port, model).flatMap(({ group: to, ports }) => {
    const { callers, others, admitAs, isAssumed } = getProxiesFor(entrance, to, model);
    const advice = isAssumed ? ' Its proxy is assumed: name it under peers.ingress in .jobnet.yaml.' : '';
    const usual = makeExposureNeed(id, `${capitalise(id)} leads here.${advice}`);
    const need = isUncertain ? markInferred(usual) : usual;
    return callers.map((from) => {
      const alternatives = [...callers, ...others].filter((other) => other !== from);
      const connections = alternatives.map((other) => ({ from: other, to, ports }));
      return { from, to, ports, need, resource, evidence, route: id, admitAs, alternatives: connections };
    });
  });
}

interface RouteBackend {
  readonly name: Field;
  /** The name of the Service, where the field holds more than that. */
  readonly service?: string;
  readonly namespace?: string | undefined;
  /** The field that chooses the port. */
  readonly port: Field;
  readonly isPort: (port: ServicePort, at: number) => boolean;
}

type Routing = Pick<Entrance, 'className' | 'gateway' | 'proxyLabels' | 'isUncertain'>;

function predictRoute(backends: readonly RouteBackend[], resource: Resource, routings: readonly Routing[]): Prediction {
  const unknowns = backends.map(({ port }) => port.unknown);
  return {
    doubts: doubtUnknowns(unknowns, resource),
    flows: (model) => routings.flatMap((routing) => predictFlowsTo(backends, resource, routing, model)),
  };
}

function predictFlowsTo(backends: readonly RouteBackend[], resource: Resource, routing: Routing, model: Model): Flow[] {
  const protocol = resource.kind === 'UDPRoute' ? 'UDP' : 'TCP';
  return backends.flatMap(({ name, service: named = name.text() ?? '', namespace = resource.namespace, isPort }) => {
    const service = model.service(resource, namespace, named);
    const port = service?.ports.filter((each) => each.protocol === protocol).find(isPort);
    const entrance = { id: describeResource(resource), resource, evidence: name.span, ...routing };
    return service && port ? predictRoutedFlows(entrance, service, port, model) : [];
  });
}

const predictIngress: Adapter = (resource) => {
  const spec = resource.root.get('spec');
  const paths = spec
    .get('rules')
    .items()
    .flatMap((rule) => rule.get('http', 'paths').items());
  const backends = [spec.get('defaultBackend'), ...paths.map((path) => path.get('backend'))].map(
    (backend): RouteBackend => {
      const [number, name] = [backend.get('service', 'port', 'number'), backend.get('service', 'port', 'name')];
      return {
        name: backend.get('service', 'name'),
        port: name.exists ? name : number,
        isPort: (port) => (name.exists ? port.name === name.text() : port.port === number.integer()),
      };
    },
  );
  return predictRoute(backends, resource, [{ className: findRouteClass(resource) }]);
};

const predictOpenShiftRoute: Adapter = (resource) => {
  const spec = resource.root.get('spec');
  const wanted = spec.get('port', 'targetPort');
  // A Route names a port of the endpoints: by the name of the Service's port, or by the number on the pods.
  const isPort: RouteBackend['isPort'] = ({ name, port, target }, at) =>
    wanted.exists
      ? name === wanted.text() || (typeof target === 'number' ? target : port) === wanted.integer()
      : at === 0;
  const targets = [spec.get('to'), ...spec.get('alternateBackends').items()].map((backend) => ({
    name: backend.get('name'),
    port: wanted,
    isPort,
  }));
  return predictRoute(targets, resource, [{ className: 'openshift' }]);
};

const predictGatewayRoute: Adapter = (resource, { objects }) => {
  const spec = resource.root.get('spec');
  const backends = spec
    .get('rules')
    .items()
    .flatMap((rule) => filterByKind(rule.get('backendRefs'), 'Service'))
    .map((backend): RouteBackend => ({
      name: backend.get('name'),
      namespace: backend.get('namespace').text(),
      port: backend.get('port'),
      isPort: ({ port }) => port === backend.get('port').integer(),
    }));
  const routings = filterByKind(spec.get('parentRefs'), 'Gateway').map((parent): Routing => {
    const [name, namespace] = [parent.get('name').text() ?? '', parent.get('namespace').text() ?? resource.namespace];
    const declared = objects.resolve(resource, 'Gateway.gateway.networking.k8s.io', namespace, name);
    return { gateway: { name, namespace }, className: declared?.root.get('spec', 'gatewayClassName').text() };
  });
  return predictRoute(backends, resource, routings);
};

/**
 * A VirtualService with no gateway only steers calls within the mesh. The flows of the others are uncertain, as
 * platforms ship some that their policies close on purpose.
 */
const predictVirtualService: Adapter = (resource, { objects }) => {
  const spec = resource.root.get('spec');
  const routings = spec
    .get('gateways')
    .texts()
    .filter((gateway) => gateway !== 'mesh')
    .map((gateway): Routing => {
      const [name = '', namespace = resource.namespace] = gateway.split('/').reverse();
      const declared = objects.resolve(resource, 'Gateway.networking.istio.io', namespace, name);
      const labels = declared ? readLabels(declared.root.get('spec', 'selector')) : [];
      const isKnown = labels.length > 0 && labels.every(({ key, value }) => isLiteral(key + value));
      return { className: 'istio', proxyLabels: isKnown ? toLabelMap(labels) : undefined, isUncertain: true };
    });
  const backends = ['http', 'tls', 'tcp']
    .flatMap((protocol) => spec.get(protocol).items())
    .flatMap((rule) => rule.get('route').items())
    .flatMap((route): RouteBackend | [] => {
      const [host, port] = [route.get('destination', 'host'), route.get('destination', 'port', 'number')];
      const [, service, namespace] = SERVICE_HOST.exec(host.text() ?? '') ?? [];
      const isPort: RouteBackend['isPort'] = (each) => !port.exists || each.port === port.integer();
      return service === undefined ? [] : { name: host, service, namespace, port, isPort };
    });
  return routings.length > 0 ? predictRoute(backends, resource, routings) : {};
};

/** The references of one kind, including those that name no kind. */
function filterByKind(references: Field, kind: string): Field[] {
  return references.items().filter((reference) => (reference.get('kind').text() ?? kind) === kind);
}

export const routes: System = {
  id: INGRESS,
  name: 'ingress',
  operator: { image: CONTROLLER_IMAGE },
  kinds: {
    'Ingress.networking.k8s.io': predictIngress,
    'Route.route.openshift.io': predictOpenShiftRoute,
    'VirtualService.networking.istio.io': predictVirtualService,
    'HTTPRoute.gateway.networking.k8s.io': predictGatewayRoute,
    'GRPCRoute.gateway.networking.k8s.io': predictGatewayRoute,
    'TCPRoute.gateway.networking.k8s.io': predictGatewayRoute,
    'UDPRoute.gateway.networking.k8s.io': predictGatewayRoute,
    'TLSRoute.gateway.networking.k8s.io': predictGatewayRoute,
  },
};
