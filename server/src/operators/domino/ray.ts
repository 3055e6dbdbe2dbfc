import { writtenLabels, type Label } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { ContainerPort, Listener } from '../../model/endpoints';
import { flowsAmong } from '../../model/flows';
import { addedPort } from '../../model/pod-groups';
import type { Policy } from '../../model/policies/policy';
import { derivedService, tcpServicePort } from '../../model/services';
import { rendezvousFlows } from '../core/job-traffic';
import {
  clientFlows,
  portAt,
  portsAt,
  roleLabels,
  rolePods,
  roleService,
  type Cluster,
  type Predictor,
} from './cluster';
import { clusterPolicy, dashboardPeer, peer, policiesEnabled, rule } from './policies';

interface HeadPorts {
  readonly primary: number;
  readonly client: number;
  readonly dashboard: number;
}

export const predictRay: Predictor = (cluster, context) => {
  const { resource, spec, prefix } = cluster;
  const ports: HeadPorts = {
    primary: portAt(cluster, 'port', 6379),
    client: portAt(cluster, 'clientServerPort', 10001),
    dashboard: portAt(cluster, 'dashboardPort', 8265),
  };
  const hasDashboard = spec.get('enableDashboard').boolean() ?? true;
  const outward = [
    addedPort('client', ports.client),
    ...(hasDashboard ? [addedPort('dashboard', ports.dashboard)] : []),
  ];
  const labels = (role: string): Label[] => [spec.get(role, 'labels'), spec.get('globalLabels')].flatMap(writtenLabels);
  const listeners = headListeners(ports).filter(({ port }) => hasDashboard || port !== ports.dashboard);
  const headPorts = [...storePorts(cluster, ports), ...outward, ...nodePorts(cluster)];
  const head = rolePods(cluster, { role: 'head', labels: labels('head'), ports: headPorts, listeners }, context);
  const worker = rolePods(cluster, { role: 'worker', labels: labels('worker'), ports: nodePorts(cluster) }, context);
  const pods = [head, worker];
  const clientService = derivedService(resource, `${prefix}-client`, roleLabels(cluster, 'head'), {
    ports: outward.map(({ name, port }) => tcpServicePort(name, port)),
  });
  return {
    pods,
    services: [roleService(cluster, head), roleService(cluster, worker), clientService],
    policies: policiesEnabled(cluster) ? policiesOf(cluster, ports) : [],
    flows: (clients) => [
      ...flowsAmong(pods, {
        severity: 'warning',
        reason: 'Ray nodes talk to each other on random ports.',
        consequence: 'tasks hang',
      }),
      ...rendezvousFlows(pods, head, ports.primary),
      ...clientFlows(cluster, [clients, [head]], PortSet.of(ports.client), {
        reason: 'Pods with the client labels connect to Ray Client.',
        consequence: 'no work can be submitted',
      }),
    ],
  };
};

function storePorts(cluster: Cluster, { primary }: HeadPorts): ContainerPort[] {
  const shards = cluster.spec.get('redisShardPorts').exists ? portsAt(cluster, 'redisShardPorts') : [6380, 6381];
  return [
    addedPort('redis-primary', primary),
    ...shards.map((port, at) => addedPort(`redis-shard-${at}`, port)),
    addedPort('gcs-server', portAt(cluster, 'gcsServerPort', 2386)),
  ];
}

function nodePorts(cluster: Cluster): ContainerPort[] {
  return [
    addedPort('object-manager', portAt(cluster, 'objectManagerPort', 2384)),
    addedPort('node-manager', portAt(cluster, 'nodeManagerPort', 2385)),
    ...portsAt(cluster, 'workerPorts').map((port, at) => addedPort(`worker-${at}`, port)),
  ];
}

function headListeners({ primary, client, dashboard }: HeadPorts): Listener[] {
  return [
    { name: 'Ray Client', purpose: 'client', scheme: 'ray', runsCode: true, port: client },
    { name: 'the Ray dashboard', purpose: 'client', runsCode: true, port: dashboard },
    { name: 'the Ray GCS', purpose: 'internal', runsCode: true, port: primary },
  ];
}

function policiesOf(cluster: Cluster, { client, dashboard }: HeadPorts): Policy[] {
  const head = roleLabels(cluster, 'head');
  return [
    clusterPolicy(cluster, 'cluster', cluster.labels, [rule([peer(cluster.labels)])]),
    clusterPolicy(cluster, 'client', head, [rule([{ ...peer(cluster.clientLabels), namespaceSelector: {} }], client)]),
    clusterPolicy(cluster, 'dashboard', head, [rule([dashboardPeer(cluster)], dashboard)]),
  ];
}
