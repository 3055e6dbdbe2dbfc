/** The Services that KubeRay creates, and the traffic that they let in from outside. */
import { APP_NAME_LABEL } from '../../kubernetes/labels';
import { Field, type Unknown } from '../../manifests/field';
import { deriveNode } from '../../manifests/nodes';
import { isUnknown } from '../../manifests/unknown';
import { readEnvValue } from '../../model/containers';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import {
  listUnknownServicePorts,
  makeDerivedService,
  readServicePorts,
  type Service,
  type ServicePort,
} from '../../model/services';
import type { Entrance } from '../ingress/controllers';
import { predictLoadBalancerFlows } from '../ingress/load-balancers';
import { readPublication } from '../ingress/publication';
import { predictRoutedFlows } from '../ingress/routes';
import type { Version } from '../installation';
import { findClosedGate } from './operator';
import { getDefaultLabels } from './pods';
import { listHeadServicePorts } from './ports';
import { getServiceName } from './releases';
import {
  CLUSTER_LABEL,
  hasServeService,
  isMultiHost,
  isRayService,
  NODE_TYPE_LABEL,
  SERVE_LABEL,
  type RayCluster,
} from './spec';

const UPGRADES_INCREMENTALLY_BY_DEFAULT: Version = [1, 7, 0];

export interface ClusterServices {
  readonly head: Service;
  readonly serve: Service | undefined;
  readonly all: readonly Service[];
}

/** @param owner The RayJob or RayService, which gets a head Service under its own, stable name. */
export function predictClusterServices(cluster: RayCluster, owner: string | undefined): ClusterServices {
  const { resource, name, head: node } = cluster;
  const selector = { [CLUSTER_LABEL]: name, [NODE_TYPE_LABEL]: 'head', ...getDefaultLabels(cluster, 'head') };
  const custom = node.field.get('headService');
  const shape = {
    ports: [...readServicePorts(custom.get('spec', 'ports')), ...listHeadServicePorts(cluster)],
    headless: isHeadless(cluster),
    publication: readPublication(
      resource,
      custom,
      node.field.get('serviceType'),
      node.field.parent?.get('headServiceAnnotations'),
    ),
  };
  const renamed = node.field.get('template', 'metadata', 'labels', APP_NAME_LABEL).text();
  const head = makeDerivedService(
    resource,
    custom.get('metadata', 'name').text() ?? getServiceName(cluster, `${name}-head-svc`),
    renamed === undefined ? selector : { ...selector, [APP_NAME_LABEL]: renamed },
    shape,
  );
  const serve = hasServeService(cluster) ? predictServeService(cluster) : undefined;
  const all = serve ? [head, serve] : [head];
  if (owner !== undefined)
    all.push(makeDerivedService(resource, getServiceName(cluster, `${owner}-head-svc`), selector, shape));
  if (cluster.workers.some((worker) => isMultiHost(cluster, worker) !== 'no')) {
    const workers = { [CLUSTER_LABEL]: name, [NODE_TYPE_LABEL]: 'worker' };
    all.push(makeDerivedService(resource, `${name}-headless`, workers, { headless: true }));
  }
  return { head, serve, all };
}

/** The port named `dashboard`. The operator and the submitter find it by this name alone. */
export function findDashboardPort({ ports }: Service): ServicePort | undefined {
  return ports.find(({ name }) => name === 'dashboard');
}

export function predictOutsideFlows(cluster: RayCluster, { head, serve }: ClusterServices, model: Model): Flow[] {
  const { resource, head: node, codeFlare } = cluster;
  const routed = (service: Service, port: ServicePort | undefined, entrance: Omit<Entrance, 'resource'>): Flow[] =>
    port ? predictRoutedFlows({ ...entrance, resource }, service, port, model) : [];
  const [headSpec, serveSpec] = [node.field.get('headService', 'spec'), getCustomServeService(cluster).get('spec')];
  const serviceType = node.field.get('serviceType');
  const flows = predictLoadBalancerFlows(head, headSpec, model, serviceType);
  if (serve) flows.push(...predictLoadBalancerFlows(serve, serveSpec, model, serviceType));

  const ingress = node.field.get('enableIngress');
  if (ingress.boolean() === true) {
    const className = resource.root.get('metadata', 'annotations', 'kubernetes.io/ingress.class').text();
    const id = 'the Ingress that KubeRay creates';
    flows.push(...routed(head, findDashboardPort(head), { id, evidence: ingress.keySpan, className }));
  }
  if (codeFlare?.ingressDomain && codeFlare.oauth === false) {
    // On OpenShift CodeFlare creates no Ingress, and the files do not show the platform.
    const entrance = { id: 'the Ingress that CodeFlare creates', evidence: node.field.keySpan, isUncertain: true };
    flows.push(...routed(head, findDashboardPort(head), entrance));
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
export function listUnknownEntrances(cluster: RayCluster): Unknown[] {
  const { field } = cluster.head;
  const ports = [field.get('headService'), getCustomServeService(cluster)].map((service) =>
    service.get('spec', 'ports'),
  );
  return [field.get('enableIngress').boolean(), ...ports.flatMap(listUnknownServicePorts)].filter(isUnknown);
}

function isHeadless({ head, operator }: RayCluster): boolean {
  if (head.field.get('headService').exists) return head.field.get('headService', 'spec', 'clusterIP').text() === 'None';
  const wantsAddress = operator && readEnvValue(operator.container, 'ENABLE_RAY_HEAD_CLUSTER_IP_SERVICE') === 'true';
  return !wantsAddress && (head.field.get('serviceType').text() || 'ClusterIP') === 'ClusterIP';
}

function predictServeService(cluster: RayCluster): Service {
  const { resource, name } = cluster;
  const members = listHeadServicePorts(cluster).filter((port) => /^serve(-|$)/.test(port.name ?? ''));
  const selector = { [CLUSTER_LABEL]: name };
  if (!isRayService(cluster))
    return makeDerivedService(resource, getServiceName(cluster, `${name}-serve-svc`), selector, { ports: members });
  const custom = getCustomServeService(cluster);
  const written = readServicePorts(custom.get('spec', 'ports'));
  const ports = members.map((member) => written.find((port) => port.name === member.name) ?? member);
  const stem = upgradesIncrementally(cluster) ? name : resource.name;
  return makeDerivedService(
    resource,
    custom.get('metadata', 'name').text() ?? getServiceName(cluster, `${stem}-serve-svc`),
    { ...selector, [SERVE_LABEL]: 'true' },
    { ports: ports.length > 0 ? ports : written },
  );
}

/** The `serveService` field, or an empty one under an incremental upgrade, which gives each cluster its own Service. */
function getCustomServeService(cluster: RayCluster): Field {
  const custom = cluster.resource.root.get('spec', 'serveService');
  return custom.exists && upgradesIncrementally(cluster) ? Field.root(deriveNode({}, custom.span)) : custom;
}

/**
 * Whether a RayService upgrades incrementally. With the gate off, KubeRay accepts the strategy but does not follow it.
 */
function upgradesIncrementally({ resource, operator }: RayCluster): boolean {
  return (
    resource.root.get('spec', 'upgradeStrategy', 'type').text() === 'NewClusterWithIncrementalUpgrade' &&
    !findClosedGate(operator, 'RayServiceIncrementalUpgrade', UPGRADES_INCREMENTALLY_BY_DEFAULT)
  );
}
