/** The Services that KubeRay creates, and the traffic that they let in from outside. */
import { APP_NAME_LABEL } from '../../kubernetes/labels';
import { Field, type Unknown } from '../../manifests/field';
import { derivedNode } from '../../manifests/nodes';
import { isUnknown } from '../../manifests/unknown';
import { envValue } from '../../model/containers';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import {
  derivedService,
  readServicePorts,
  unknownServicePorts,
  type Service,
  type ServicePort,
} from '../../model/services';
import type { Entrance } from '../ingress/controllers';
import { loadBalancerFlows } from '../ingress/load-balancers';
import { readPublication } from '../ingress/publication';
import { routedFlows } from '../ingress/routes';
import type { Version } from '../installation';
import { closedGate } from './operator';
import { defaultLabels } from './pods';
import { headServicePorts } from './ports';
import { serviceName } from './releases';
import {
  CLUSTER_LABEL,
  hasServeService,
  isMultiHost,
  isRayService,
  NODE_TYPE_LABEL,
  SERVE_LABEL,
  type Cluster,
} from './spec';

const UPGRADES_INCREMENTALLY_BY_DEFAULT: Version = [1, 7, 0];

export interface ClusterServices {
  readonly head: Service;
  readonly serve: Service | undefined;
  readonly all: readonly Service[];
}

/** @param owner The RayJob or RayService, which gets a head Service under its own, stable name. */
export function clusterServices(cluster: Cluster, owner: string | undefined): ClusterServices {
  const { resource, name, head: node } = cluster;
  const selector = { [CLUSTER_LABEL]: name, [NODE_TYPE_LABEL]: 'head', ...defaultLabels(cluster, 'head') };
  const custom = node.field.get('headService');
  const shape = {
    ports: [...readServicePorts(custom.get('spec', 'ports')), ...headServicePorts(cluster)],
    headless: isHeadless(cluster),
    publication: readPublication(
      resource,
      custom,
      node.field.get('serviceType'),
      node.field.parent?.get('headServiceAnnotations'),
    ),
  };
  const renamed = node.field.get('template', 'metadata', 'labels', APP_NAME_LABEL).text();
  const head = derivedService(
    resource,
    custom.get('metadata', 'name').text() ?? serviceName(cluster, `${name}-head-svc`),
    renamed === undefined ? selector : { ...selector, [APP_NAME_LABEL]: renamed },
    shape,
  );
  const serve = hasServeService(cluster) ? serveService(cluster) : undefined;
  const all = serve ? [head, serve] : [head];
  if (owner !== undefined)
    all.push(derivedService(resource, serviceName(cluster, `${owner}-head-svc`), selector, shape));
  if (cluster.workers.some((worker) => isMultiHost(cluster, worker) !== 'no')) {
    const workers = { [CLUSTER_LABEL]: name, [NODE_TYPE_LABEL]: 'worker' };
    all.push(derivedService(resource, `${name}-headless`, workers, { headless: true }));
  }
  return { head, serve, all };
}

/** The operator and the submitter find the dashboard by this name alone. */
export function dashboardPort({ ports }: Service): ServicePort | undefined {
  return ports.find(({ name }) => name === 'dashboard');
}

export function outsideFlows(cluster: Cluster, { head, serve }: ClusterServices, model: Model): Flow[] {
  const { resource, head: node, codeFlare } = cluster;
  const routed = (service: Service, port: ServicePort | undefined, entrance: Omit<Entrance, 'resource'>): Flow[] =>
    port ? routedFlows({ ...entrance, resource }, service, port, model) : [];
  const [headSpec, serveSpec] = [node.field.get('headService', 'spec'), customServeService(cluster).get('spec')];
  const serviceType = node.field.get('serviceType');
  const flows = loadBalancerFlows(head, headSpec, model, serviceType);
  if (serve) flows.push(...loadBalancerFlows(serve, serveSpec, model, serviceType));

  const ingress = node.field.get('enableIngress');
  if (ingress.boolean() === true) {
    const className = resource.root.get('metadata', 'annotations', 'kubernetes.io/ingress.class').text();
    const id = 'the Ingress that KubeRay creates';
    flows.push(...routed(head, dashboardPort(head), { id, evidence: ingress.keySpan, className }));
  }
  if (codeFlare?.ingressDomain && codeFlare.oauth === false) {
    // On OpenShift it creates none, and the files do not show the platform.
    const entrance = { id: 'the Ingress that CodeFlare creates', evidence: node.field.keySpan, isUncertain: true };
    flows.push(...routed(head, dashboardPort(head), entrance));
  }
  if (serve && upgradesIncrementally(cluster)) {
    const className = resource.root.get('spec', 'upgradeStrategy', 'clusterUpgradeOptions', 'gatewayClassName');
    const gateway = { name: `${resource.name}-gateway`, namespace: resource.namespace };
    const entrance = { id: 'the HTTPRoute that KubeRay creates', evidence: className.span, gateway };
    const port = serve.ports.find(({ name }) => name === 'serve');
    flows.push(...routed(serve, port, { ...entrance, className: className.text() }));
  }
  return flows;
}

/** The settings that decide which traffic comes in through the Services, where a template fills them in. */
export function unknownEntrances(cluster: Cluster): Unknown[] {
  const { field } = cluster.head;
  const ports = [field.get('headService'), customServeService(cluster)].map((service) => service.get('spec', 'ports'));
  return [field.get('enableIngress').boolean(), ...ports.flatMap(unknownServicePorts)].filter(isUnknown);
}

function isHeadless({ head, operator }: Cluster): boolean {
  if (head.field.get('headService').exists) return head.field.get('headService', 'spec', 'clusterIP').text() === 'None';
  const wantsAddress = operator && envValue(operator.container, 'ENABLE_RAY_HEAD_CLUSTER_IP_SERVICE') === 'true';
  return !wantsAddress && (head.field.get('serviceType').text() || 'ClusterIP') === 'ClusterIP';
}

function serveService(cluster: Cluster): Service {
  const { resource, name } = cluster;
  const members = headServicePorts(cluster).filter((port) => /^serve(-|$)/.test(port.name ?? ''));
  const selector = { [CLUSTER_LABEL]: name };
  if (!isRayService(cluster))
    return derivedService(resource, serviceName(cluster, `${name}-serve-svc`), selector, { ports: members });
  const custom = customServeService(cluster);
  const written = readServicePorts(custom.get('spec', 'ports'));
  const ports = members.map((member) => written.find((port) => port.name === member.name) ?? member);
  const stem = upgradesIncrementally(cluster) ? name : resource.name;
  return derivedService(
    resource,
    custom.get('metadata', 'name').text() ?? serviceName(cluster, `${stem}-serve-svc`),
    { ...selector, [SERVE_LABEL]: 'true' },
    { ports: ports.length > 0 ? ports : written },
  );
}

/** An incremental upgrade gives each cluster a Service of its own, and ignores this one. */
function customServeService(cluster: Cluster): Field {
  const custom = cluster.resource.root.get('spec', 'serveService');
  return custom.exists && upgradesIncrementally(cluster) ? Field.root(derivedNode({}, custom.span)) : custom;
}

/** With its gate off, KubeRay accepts the strategy and upgrades in the usual way. */
function upgradesIncrementally({ resource, operator }: Cluster): boolean {
  return (
    resource.root.get('spec', 'upgradeStrategy', 'type').text() === 'NewClusterWithIncrementalUpgrade' &&
    !closedGate(operator, 'RayServiceIncrementalUpgrade', UPGRADES_INCREMENTALLY_BY_DEFAULT)
  );
}
