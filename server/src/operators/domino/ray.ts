import { writtenLabels, type Label } from '../../kubernetes/labels';
import type { Unknown } from '../../manifests/field';
import { assumeIfUnknown, isUnknown } from '../../manifests/unknown';
import type { ContainerPort } from '../../model/endpoints';
import { flowsAmong } from '../../model/flows';
import { containerPortOn, listening, servicePortsFor, type PortSetting } from '../../model/ports';
import { derivedService } from '../../model/services';
import type { Policy } from '../../policy/policy';
import { underSwitch } from '../../policy/unread';
import { RAY_HEAD, rendezvousFlows } from '../frameworks/job-traffic';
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
import { clusterPolicy, dashboardPeer, openRule, peer, policiesEnabled, rule } from './policies';

interface HeadPorts {
  readonly primary: PortSetting;
  readonly client: PortSetting;
  readonly dashboard: PortSetting;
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
    containerPortOn('client', ports.client),
    ...(assumeIfUnknown(hasDashboard, true) ? [containerPortOn('dashboard', ports.dashboard)] : []),
  ];
  const labels = (role: string): Label[] => [spec.get(role, 'labels'), spec.get('globalLabels')].flatMap(writtenLabels);
  const listeners = [
    ...listening(ports.client, RAY_HEAD.client),
    ...(hasDashboard ? listening(isUnknown(hasDashboard) ? hasDashboard : ports.dashboard, RAY_HEAD.dashboard) : []),
    ...listening(ports.primary, RAY_HEAD.gcs),
  ];
  const headPorts = [...storePorts(cluster, ports), ...outward, ...nodePorts(cluster)];
  const head = rolePods(cluster, { role: 'head', labels: labels('head'), ports: headPorts, listeners }, context);
  const worker = rolePods(cluster, { role: 'worker', labels: labels('worker'), ports: nodePorts(cluster) }, context);
  const pods = [head, worker];
  const clientService = derivedService(resource, `${prefix}-client`, roleLabels(cluster, 'head'), {
    ports: servicePortsFor(outward),
  });
  return {
    pods,
    services: [roleService(cluster, head), roleService(cluster, worker), clientService],
    policies: underSwitch(policiesEnabled(cluster), policiesOf(cluster, ports)),
    flows: (clients) => [
      ...flowsAmong(pods, {
        severity: 'warning',
        reason: 'Ray nodes talk to each other on random ports.',
        consequence: 'tasks hang',
      }),
      ...rendezvousFlows(pods, head, ports.primary),
      ...clientFlows(cluster, [clients, [head]], ports.client, {
        reason: 'Pods with the client labels connect to Ray Client.',
        consequence: 'no work can be submitted',
      }),
    ],
  };
};

function storePorts(cluster: Cluster, { primary }: HeadPorts): (ContainerPort | Unknown)[] {
  const shards = cluster.spec.get('redisShardPorts').exists ? portsAt(cluster, 'redisShardPorts') : [6380, 6381];
  return [
    containerPortOn('redis-primary', primary),
    ...shards.map((port, at) => containerPortOn(`redis-shard-${at}`, port)),
    containerPortOn('gcs-server', portAt(cluster, 'gcsServerPort', 2386)),
  ];
}

function nodePorts(cluster: Cluster): (ContainerPort | Unknown)[] {
  return [
    containerPortOn('object-manager', portAt(cluster, 'objectManagerPort', 2384)),
    containerPortOn('node-manager', portAt(cluster, 'nodeManagerPort', 2385)),
    ...portsAt(cluster, 'workerPorts').map((port, at) => containerPortOn(`worker-${at}`, port)),
  ];
}

function policiesOf(cluster: Cluster, { client, dashboard }: HeadPorts): Policy[] {
  const head = roleLabels(cluster, 'head');
  return [
    clusterPolicy(cluster, 'cluster', cluster.labels, [openRule([peer(cluster.labels)])]),
    clusterPolicy(cluster, 'client', head, [rule([{ ...peer(cluster.clientLabels), namespaceSelector: {} }], client)]),
    clusterPolicy(cluster, 'dashboard', head, [rule([dashboardPeer(cluster)], dashboard)]),
  ];
}
