import { readLabels, type Label } from '../../kubernetes/labels';
import type { Unknown } from '../../manifests/field';
import { assumeIfUnknown, isUnknown } from '../../manifests/unknown';
import type { ContainerPort } from '../../model/endpoints';
import { listFlowsAmong } from '../../model/flows';
import { getContainerPortOn, listenOn, listServicePortsFor, type PortSetting } from '../../model/ports';
import { makeDerivedService } from '../../model/services';
import type { Policy } from '../../policy/policy';
import { applySwitch } from '../../policy/unread';
import { predictRendezvousFlows, RAY_HEAD } from '../frameworks/job-traffic';
import {
  getPortAt,
  getRoleLabels,
  listPortsAt,
  predictClientFlows,
  predictRolePods,
  predictRoleService,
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

interface HeadPorts {
  readonly primary: PortSetting;
  readonly client: PortSetting;
  readonly dashboard: PortSetting;
}

export const predictRay: Predictor = (cluster, context) => {
  const { resource, spec, prefix } = cluster;
  const ports: HeadPorts = {
    primary: getPortAt(cluster, 'port', 6379),
    client: getPortAt(cluster, 'clientServerPort', 10001),
    dashboard: getPortAt(cluster, 'dashboardPort', 8265),
  };
  const hasDashboard = spec.get('enableDashboard').boolean() ?? true;
  const outward = [
    getContainerPortOn('client', ports.client),
    ...(assumeIfUnknown(hasDashboard, true) ? [getContainerPortOn('dashboard', ports.dashboard)] : []),
  ];
  const labels = (role: string): Label[] => [spec.get(role, 'labels'), spec.get('globalLabels')].flatMap(readLabels);
  const listeners = [
    ...listenOn(ports.client, RAY_HEAD.client),
    ...(hasDashboard ? listenOn(isUnknown(hasDashboard) ? hasDashboard : ports.dashboard, RAY_HEAD.dashboard) : []),
    ...listenOn(ports.primary, RAY_HEAD.gcs),
  ];
  const headPorts = [...listStorePorts(cluster, ports), ...outward, ...listNodePorts(cluster)];
  const head = predictRolePods(cluster, { role: 'head', labels: labels('head'), ports: headPorts, listeners }, context);
  const worker = predictRolePods(
    cluster,
    { role: 'worker', labels: labels('worker'), ports: listNodePorts(cluster) },
    context,
  );
  const pods = [head, worker];
  const clientService = makeDerivedService(resource, `${prefix}-client`, getRoleLabels(cluster, 'head'), {
    ports: listServicePortsFor(outward),
  });
  return {
    pods,
    services: [predictRoleService(cluster, head), predictRoleService(cluster, worker), clientService],
    policies: applySwitch(arePoliciesEnabled(cluster), predictPolicies(cluster, ports)),
    flows: (clients) => [
      ...listFlowsAmong(pods, {
        severity: 'warning',
        reason: 'Ray nodes talk to each other on random ports.',
        consequence: 'tasks hang',
      }),
      ...predictRendezvousFlows(pods, head, ports.primary),
      ...predictClientFlows(cluster, [clients, [head]], ports.client, {
        reason: 'Pods with the client labels connect to Ray Client.',
        consequence: 'no work can be submitted',
      }),
    ],
  };
};

function listStorePorts(cluster: DominoCluster, { primary }: HeadPorts): (ContainerPort | Unknown)[] {
  const shards = cluster.spec.get('redisShardPorts').exists ? listPortsAt(cluster, 'redisShardPorts') : [6380, 6381];
  return [
    getContainerPortOn('redis-primary', primary),
    ...shards.map((port, at) => getContainerPortOn(`redis-shard-${at}`, port)),
    getContainerPortOn('gcs-server', getPortAt(cluster, 'gcsServerPort', 2386)),
  ];
}

function listNodePorts(cluster: DominoCluster): (ContainerPort | Unknown)[] {
  return [
    getContainerPortOn('object-manager', getPortAt(cluster, 'objectManagerPort', 2384)),
    getContainerPortOn('node-manager', getPortAt(cluster, 'nodeManagerPort', 2385)),
    ...listPortsAt(cluster, 'workerPorts').map((port, at) => getContainerPortOn(`worker-${at}`, port)),
  ];
}

function predictPolicies(cluster: DominoCluster, { client, dashboard }: HeadPorts): Policy[] {
  const head = getRoleLabels(cluster, 'head');
  return [
    predictClusterPolicy(cluster, 'cluster', cluster.labels, [makeOpenRule([makePeer(cluster.labels)])]),
    predictClusterPolicy(cluster, 'client', head, [
      makeRule([{ ...makePeer(cluster.clientLabels), namespaceSelector: {} }], client),
    ]),
    predictClusterPolicy(cluster, 'dashboard', head, [makeRule([makeDashboardPeer(cluster)], dashboard)]),
  ];
}
