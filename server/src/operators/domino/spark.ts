import { readLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Unknown } from '../../manifests/field';
import type { Listener, PodGroup } from '../../model/endpoints';
import {
  getContainerPortOn,
  listenOn,
  listServicePortsFor,
  readPortSetting,
  type PortSetting,
} from '../../model/ports';
import { makeDerivedService, type Service } from '../../model/services';
import type { Policy } from '../../policy/policy';
import { applySwitch } from '../../policy/unread';
import { predictFlowsBetween, predictFlowsOnPorts } from '../frameworks/job-traffic';
import {
  findLabelsIn,
  getPortAt,
  getRoleLabels,
  getStandardLabels,
  listOutsidePods,
  predictClientFlows,
  predictRolePods,
  type DominoCluster,
  type Predictor,
} from './cluster';
import {
  arePoliciesEnabled,
  makeDashboardPeer,
  makeOpenRule,
  makePeer,
  makeRule,
  predictClusterPolicy,
} from './policies';

interface MasterPorts {
  readonly main: PortSetting;
  readonly web: PortSetting;
}

export const predictSpark: Predictor = (cluster, context) => {
  const { spec } = cluster;
  const { main, web } = getMasterPorts(cluster);
  const group = (
    role: string,
    ports: Record<string, PortSetting>,
    listeners: (Listener | Unknown)[] = [],
  ): PodGroup => {
    // In a SparkCluster, `globalLabels` do not reach the pods.
    const labels = [spec.get(role, 'labels'), spec.get('envoyFilterLabels')].flatMap(readLabels);
    const declared = Object.entries(ports).map(([name, port]) => getContainerPortOn(name, port));
    return predictRolePods(cluster, { role, labels, ports: declared, listeners }, context);
  };
  const master = group('master', { cluster: main, http: web }, [
    ...listenOn(main, { name: 'the Spark master', purpose: 'client', scheme: 'spark', runsCode: true }),
    ...listenOn(web, { name: 'the Spark UI', purpose: 'serving' }),
  ]);
  const worker = group('worker', { http: getPortAt(cluster, 'workerWebPort', 8081) });
  return {
    pods: [master, worker],
    services: predictServices(cluster),
    policies: applySwitch(arePoliciesEnabled(cluster), predictPolicies(cluster)),
    flows(clients, model) {
      // The operator's policies only admit a driver that has the client labels as well.
      const selector = findLabelsIn(spec.get('driver', 'selector'));
      const selected = selector ? listOutsidePods(cluster, selector, 'the driver', model) : [];
      const drivers = selected.some(({ resource }) => resource) ? selected : clients;
      const running = { reason: 'The driver and its executors talk on random ports.', consequence: 'no task runs' };
      return [
        ...predictFlowsOnPorts([worker], [master], [main], {
          severity: 'error',
          reason: 'Workers register with the master.',
          consequence: 'no worker joins',
        }),
        ...predictFlowsBetween([worker], [worker], PortSet.ALL_TCP, {
          severity: 'warning',
          reason: 'Executors serve shuffle data on random ports.',
          consequence: 'shuffles fail',
        }),
        ...predictClientFlows(cluster, [drivers, [master]], main, {
          reason: 'The driver submits its application to the master.',
          consequence: 'no work can be submitted',
        }),
        ...predictClientFlows(cluster, [drivers, [worker]], PortSet.ALL_TCP, running),
        ...predictClientFlows(cluster, [[worker], drivers], PortSet.ALL_TCP, running),
      ];
    },
  };
};

function getMasterPorts(cluster: DominoCluster): MasterPorts {
  return { main: getPortAt(cluster, 'clusterPort', 7077), web: getPortAt(cluster, 'masterWebPort', 8080) };
}

function predictServices(cluster: DominoCluster): Service[] {
  const { resource, spec, prefix, labels } = cluster;
  const { main, web } = getMasterPorts(cluster);
  const ports = listServicePortsFor([getContainerPortOn('cluster', main), getContainerPortOn('http', web)]);
  const driver = findLabelsIn(spec.get('driver', 'selector'));
  return [
    makeDerivedService(resource, `${prefix}-master`, getRoleLabels(cluster, 'master'), { ports }),
    // The workers' Service selects the master too.
    makeDerivedService(resource, `${prefix}-worker`, labels, { headless: true }),
    ...(driver ? [makeDerivedService(resource, `${prefix}-driver`, driver, { headless: true })] : []),
  ];
}

function predictPolicies(cluster: DominoCluster): Policy[] {
  const { spec, labels, clientLabels } = cluster;
  const { main, web } = getMasterPorts(cluster);
  const [master, worker] = [getStandardLabels(cluster, 'master'), getStandardLabels(cluster, 'worker')];
  return [
    predictClusterPolicy(cluster, 'master', master, [
      makeRule([makePeer(worker), makePeer(clientLabels)], main),
      makeRule([makeDashboardPeer(cluster)], web),
    ]),
    predictClusterPolicy(cluster, 'worker', worker, [makeOpenRule([makePeer(labels), makePeer(clientLabels)])]),
    predictClusterPolicy(cluster, 'driver', clientLabels, [
      makeRule([makePeer(getRoleLabels(cluster, 'master'))], readPortSetting(spec.get('driver', 'uiPort'), 4040)),
      makeOpenRule([makePeer(getRoleLabels(cluster, 'worker'))]),
    ]),
  ];
}
