import type { Unknown } from '../../manifests/field';
import type { Listener, PodGroup } from '../../model/endpoints';
import { containerPortOn, listening, type PortSetting } from '../../model/ports';
import type { Policy } from '../../policy/policy';
import { underSwitch } from '../../policy/unread';
import { flowsOnPorts } from '../frameworks/job-traffic';
import {
  clientFlows,
  globalThenOwnLabels,
  portAt,
  roleLabels,
  rolePods,
  roleService,
  type Cluster,
  type Predictor,
} from './cluster';
import { clusterPolicy, dashboardPeer, peer, policiesEnabled, rule } from './policies';

type Ports = Readonly<Record<'serve' | 'dashboard' | 'worker' | 'nanny', PortSetting>>;

export const predictDask: Predictor = (cluster, context) => {
  const ports: Ports = {
    serve: portAt(cluster, 'schedulerPort', 8786),
    dashboard: portAt(cluster, 'dashboardPort', 8787),
    worker: portAt(cluster, 'workerPort', 3000),
    nanny: portAt(cluster, 'nannyPort', 3001),
  };
  const group = (role: string, names: (keyof Ports)[], listeners: (Listener | Unknown)[] = []): PodGroup => {
    const declared = names.map((name) => containerPortOn(name, ports[name]));
    return rolePods(cluster, { role, labels: globalThenOwnLabels(cluster, role), ports: declared, listeners }, context);
  };
  const scheduler = group(
    'scheduler',
    ['serve', 'dashboard'],
    [
      ...listening(ports.serve, { name: 'the Dask scheduler', purpose: 'client', runsCode: true }),
      ...listening(ports.dashboard, { name: 'the Dask dashboard', purpose: 'serving' }),
    ],
  );
  const worker = group('worker', ['worker', 'nanny', 'dashboard']);
  return {
    pods: [scheduler, worker],
    services: [roleService(cluster, scheduler), roleService(cluster, worker)],
    policies: underSwitch(policiesEnabled(cluster), policiesOf(cluster, ports)),
    flows: (clients) => [
      ...flowsOnPorts([worker], [scheduler], [ports.serve], {
        severity: 'error',
        reason: 'Workers register with the scheduler.',
        consequence: 'no worker joins',
      }),
      ...flowsOnPorts([scheduler, worker], [worker], [ports.worker], {
        severity: 'warning',
        reason: 'Workers serve the results of their tasks.',
        consequence: 'results cannot be fetched',
      }),
      ...flowsOnPorts([scheduler], [worker], [ports.nanny], {
        severity: 'warning',
        reason: 'The scheduler restarts workers through their nannies.',
        consequence: 'workers cannot be restarted',
      }),
      ...clientFlows(cluster, [clients, [scheduler]], ports.serve, {
        reason: 'Pods with the client labels connect to the scheduler.',
        consequence: 'no work can be submitted',
      }),
    ],
  };
};

function policiesOf(cluster: Cluster, ports: Ports): Policy[] {
  const [scheduler, worker] = [roleLabels(cluster, 'scheduler'), roleLabels(cluster, 'worker')];
  return [
    clusterPolicy(cluster, 'scheduler', scheduler, [
      rule([peer(cluster.clientLabels), peer(worker)], ports.serve),
      rule([dashboardPeer(cluster)], ports.dashboard),
    ]),
    clusterPolicy(cluster, 'worker', worker, [
      rule([peer(scheduler), peer(worker)], ports.worker),
      rule([peer(scheduler)], ports.nanny),
      rule([peer(scheduler), dashboardPeer(cluster)], ports.dashboard),
    ]),
  ];
}
