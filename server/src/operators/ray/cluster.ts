import { addedLabels, writtenLabels } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import type { Listener, PodGroup } from '../../model/endpoints';
import { flowsAmong } from '../../model/flows';
import { containerPorts } from '../../model/pod-groups';
import type { Prediction } from '../../model/prediction';
import { derivedService, tcpServicePort, type Service } from '../../model/services';
import type { AdapterContext } from '../system';
import { KUBERAY } from './operator';

/** A cluster spec, with the name that KubeRay gives the cluster. */
export interface Cluster {
  readonly resource: Resource;
  readonly spec: Field;
  readonly name: string;
}

const DEFAULT_HEAD_PORTS = { client: 10001, 'gcs-server': 6379, dashboard: 8265, serve: 8000 };

export function predictCluster(cluster: Cluster, context: AdapterContext): Prediction {
  const head = nodeGroup(cluster, cluster.spec.get('headGroupSpec'), 'head', context);
  const workers = cluster.spec
    .get('workerGroupSpecs')
    .items()
    .map((group) => nodeGroup(cluster, group, 'worker', context));
  const pods = [head, ...workers];
  return {
    isJob: true,
    pods,
    services: [headService(cluster)],
    flows: () =>
      flowsAmong(pods, {
        severity: 'error',
        reason: 'Ray nodes talk to each other on random ports.',
        consequence: 'workers cannot join, or their tasks hang',
      }),
  };
}

function nodeGroup({ name }: Cluster, group: Field, type: 'head' | 'worker', { pods }: AdapterContext): PodGroup {
  const groupName = type === 'head' ? 'headgroup' : (group.get('groupName').text() ?? '');
  const role = { 'ray.io/node-type': type, 'ray.io/group': groupName };
  return pods({
    role: type === 'head' ? type : groupName,
    template: group.get('template'),
    defaults: addedLabels(KUBERAY.name, {
      'ray.io/is-ray-node': 'yes',
      'ray.io/identifier': `${name}-${type}`,
      'app.kubernetes.io/name': 'kuberay',
      'app.kubernetes.io/created-by': 'kuberay-operator',
    }),
    overrides: [
      ...writtenLabels(group.get('labels')),
      ...addedLabels(KUBERAY.name, { 'ray.io/cluster': name, ...role }),
    ],
    identity: { owner: { 'ray.io/cluster': name }, role },
    listeners: type === 'head' ? headListeners(group.get('rayStartParams')) : [],
    replicated: type === 'worker',
  });
}

function headListeners(params: Field): Listener[] {
  const client = { purpose: 'client', runsCode: true, awaitsClients: true } as const;
  return [
    { ...client, name: 'Ray Client', scheme: 'ray', port: params.get('ray-client-server-port').integer() ?? 10001 },
    { ...client, name: 'the Ray dashboard', port: params.get('dashboard-port').integer() ?? 8265 },
    { purpose: 'internal', runsCode: true, name: 'the Ray GCS', port: params.get('port').integer() ?? 6379 },
  ];
}

function headService({ resource, spec, name }: Cluster): Service {
  const head = spec.get('headGroupSpec');
  const declared = containerPorts(head.get('template', 'spec', 'containers', 0));
  const ports =
    declared.length > 0
      ? declared.map((port) => tcpServicePort(port.name, port.port))
      : Object.entries(DEFAULT_HEAD_PORTS).map(([portName, port]) => tcpServicePort(portName, port));
  const serviceName = head.get('headService', 'metadata', 'name').text() ?? `${name}-head-svc`;
  const selector = { 'ray.io/cluster': name, 'ray.io/node-type': 'head' };
  return derivedService(resource, serviceName, selector, { ports, headless: !head.get('headService').exists });
}
