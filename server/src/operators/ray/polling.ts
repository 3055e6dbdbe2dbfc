/** The operator's own calls to a head. */
import { PortSet } from '../../kubernetes/ports';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { Pods } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { getApiServer } from '../../model/platform';
import { findTargetPortOn, type Service } from '../../model/services';
import { isDefined, unique } from '../../util/collections';
import { listOperatorPods } from '../operator-pods';
import { findInstallationFor, findSetting, KUBERAY } from './operator';
import { AGENT_PORT_NAME, findPort, USUAL_PORTS } from './ports';
import { findDashboardPort } from './services';
import type { RayCluster } from './spec';

export type PolledPort = Pick<Flow, 'to' | 'ports' | 'anyPort'>;

/**
 * The dashboard's port. If the one that is called and the one that listens differ, either will do until that is fixed.
 */
export function getDashboardPort(cluster: RayCluster, to: Pods, service: Service): PolledPort {
  const named = findDashboardPort(service);
  const known = unique([named && findTargetPortOn(to, named), findPort(cluster.head, 'dashboard-port')]);
  const ports = PortSet.ofEach(known.filter(isDefined));
  return { to, ports: ports.isEmpty ? PortSet.of(USUAL_PORTS.dashboard) : ports, anyPort: known.length > 1 };
}

export function listAgentPorts(to: Pods, service: Service): PolledPort[] {
  const named = service.ports.find(({ name }) => name === AGENT_PORT_NAME);
  const port = named && findTargetPortOn(to, named);
  return port === undefined ? [] : [{ to, ports: PortSet.of(port) }];
}

export function predictPollingFlows(
  resource: Resource,
  destination: PolledPort,
  need: Omit<Need, 'kind'>,
  model: Model,
): Flow[] {
  const operator = findInstallationFor(resource, model.objects);
  const isProxied = operator && findSetting(operator, 'use-kubernetes-proxy', 'useKubernetesProxy') === 'true';
  const callers = isProxied ? [getApiServer(model.config)] : listOperatorPods(KUBERAY, resource, model);
  const common = {
    need: { kind: 'operator', ...need },
    resource,
    evidence: getNameSpan(resource),
    ...destination,
  } as const;
  return callers.map((from) => ({ from, ...common }));
}
