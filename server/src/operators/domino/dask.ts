import type { Unknown } from '../../manifests/field';
import type { Listener, PodGroup } from '../../model/endpoints';
import { getContainerPortOn, listenOn, type PortSetting } from '../../model/ports';
import type { Policy } from '../../policy/policy';
import { applySwitch } from '../../policy/unread';
import { predictFlowsOnPorts } from '../frameworks/job-traffic';
import {
  getPortAt,
  getRoleLabels,
  listGlobalThenOwnLabels,
  predictClientFlows,
  predictRolePods,
  predictRoleService,
  type DominoCluster,
  type Predictor,
} from './cluster';
import { arePoliciesEnabled, makeDashboardPeer, makePeer, makeRule, predictClusterPolicy } from './policies';

type Ports = Readonly<Record<'serve' | 'dashboard' | 'worker' | 'nanny', PortSetting>>;

export const predictDask: Predictor = (cluster, context) => {
  const ports: Ports = {
    serve: getPortAt(cluster, 'schedulerPort', 8786),
    dashboard: getPortAt(cluster, 'dashboardPort', 8787),
    worker: getPortAt(cluster, 'workerPort', 3000),
    nanny: getPortAt(cluster, 'nannyPort', 3001),
  };
  const group = (role: string, names: (keyof Ports)[], listeners: (Listener | Unknown)[] = []): PodGroup => {
    const declared = names.map((name) => getContainerPortOn(name, ports[name]));
    return predictRolePods(
      cluster,
      { role, labels: listGlobalThenOwnLabels(cluster, role), ports: declared, listeners },
      context,
    );
  };
  const scheduler = group(
    'scheduler',
    ['serve', 'dashboard'],
    [
      ...listenOn(ports.serve, { name: 'the Dask scheduler', purpose: 'client', runsCode: true }),
      ...listenOn(ports.dashboard, { name: 'the Dask dashboard', purpose: 'serving' }),
    ],
  );
  const worker = group('worker', ['worker', 'nanny', 'dashboard']);
  return {
    pods: [scheduler, worker],
    services: [predictRoleService(cluster, scheduler), predictRoleService(cluster, worker)],
    policies: applySwitch(arePoliciesEnabled(cluster), predictPolicies(cluster, ports)),
    flows: (clients) => [
      ...predictFlowsOnPorts([worker], [scheduler], [ports.serve], {
        severity: 'error',
        reason: 'Workers register with the scheduler.',
        consequence: 'no worker joins',
      }),
      ...predictFlowsOnPorts([scheduler, worker], [worker], [ports.worker], {
        severity: 'warning',
        reason: 'Workers serve the results of their tasks.',
        consequence: 'results cannot be fetched',
      }),
      ...predictFlowsOnPorts([scheduler], [worker], [ports.nanny], {
        severity: 'warning',
        reason: 'The scheduler restarts workers through their nannies.',
        consequence: 'workers cannot be restarted',
      }),
      ...predictClientFlows(cluster, [clients, [scheduler]], ports.serve, {
        reason: 'Pods with the client labels connect to the scheduler.',
        consequence: 'no work can be submitted',
      }),
    ],
  };
};

function predictPolicies(cluster: DominoCluster, ports: Ports): Policy[] {
  const [scheduler, worker] = [getRoleLabels(cluster, 'scheduler'), getRoleLabels(cluster, 'worker')];
  return [
    predictClusterPolicy(cluster, 'scheduler', scheduler, [
      makeRule([makePeer(cluster.clientLabels), makePeer(worker)], ports.serve),
      makeRule([makeDashboardPeer(cluster)], ports.dashboard),
    ]),
    predictClusterPolicy(cluster, 'worker', worker, [
      makeRule([makePeer(scheduler), makePeer(worker)], ports.worker),
      makeRule([makePeer(scheduler)], ports.nanny),
      makeRule([makePeer(scheduler), makeDashboardPeer(cluster)], ports.dashboard),
    ]),
  ];
}
