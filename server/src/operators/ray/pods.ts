/** The pods of a cluster, and their labels. */
import {
  addedLabels,
  labelsIf,
  optionalLabels,
  writtenLabels,
  type Label,
  type LabelMap,
} from '../../kubernetes/labels';
import { Field, type Unknown } from '../../manifests/field';
import { derivedNode } from '../../manifests/nodes';
import { INDEX, placeholder, RANDOM } from '../../manifests/placeholders';
import { nameSpan } from '../../manifests/resource';
import { assumeIfUnknown } from '../../manifests/unknown';
import { envValue } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import { addedPort, mayExceedOne, type PodDraft } from '../../model/pod-groups';
import { isDefined } from '../../util/collections';
import type { AdapterContext } from '../system';
import { jobLabels } from '../workloads';
import { OAUTH_PROXY } from './codeflare';
import { KUBERAY, settingOf } from './operator';
import { listenersOf, METRICS_PORT, namedPort } from './ports';
import { redisAddressOf } from './redis';
import { labelValue, laterField } from './releases';
import {
  CLUSTER_LABEL,
  GROUP_LABEL,
  isMultiHost,
  isRayService,
  NODE_TYPE_LABEL,
  SERVE_LABEL,
  type Cluster,
  type NodeSpec,
} from './spec';

export const CREATED_BY = { 'app.kubernetes.io/created-by': 'kuberay-operator' };

/** By batch scheduler: the labels of the resource that it copies to pods, and their keys there. */
const SCHEDULER_LABELS: Readonly<Record<string, LabelMap>> = {
  volcano: {
    'volcano.sh/queue-name': 'volcano.sh/queue-name',
    'ray.io/priority-class-name': 'ray.io/priority-class-name',
  },
  'kai-scheduler': { 'kai.scheduler/queue': 'kai.scheduler/queue' },
  yunikorn: { 'yunikorn.apache.org/app-id': 'applicationId', 'yunikorn.apache.org/queue': 'queue' },
};

export interface ClusterPods {
  readonly head: PodGroup;
  readonly workers: readonly PodGroup[];
  /** Empties Redis when the cluster is deleted. */
  readonly cleanup: PodGroup | undefined;
}

export function clusterPods(cluster: Cluster, awaited: readonly string[], { pods }: AdapterContext): ClusterPods {
  const cleansUp =
    redisAddressOf(cluster) !== undefined &&
    (!cluster.operator || envValue(cluster.operator.container, 'ENABLE_GCS_FT_REDIS_CLEANUP') !== 'false');
  return {
    head: pods(nodeDraft(cluster, cluster.head, awaited)),
    workers: cluster.workers.map((worker) => pods(nodeDraft(cluster, worker, awaited))),
    // It runs a script in place of the head's commands, so it calls nothing that they name.
    cleanup: cleansUp ? { ...pods(cleanupDraft(cluster)), containers: [] } : undefined,
  };
}

export function originatedFrom(kind: string, name: string): LabelMap {
  return { 'ray.io/originated-from-cr-name': name, 'ray.io/originated-from-crd': kind };
}

/** The labels that KubeRay gives a node unless the user says otherwise. */
export function defaultLabels({ name }: Cluster, type: NodeSpec['type']): LabelMap {
  return { 'ray.io/identifier': labelValue(`${name}-${type}`), 'app.kubernetes.io/name': 'kuberay', ...CREATED_BY };
}

export function historyCollector(cluster: Cluster): Field | undefined {
  const collector = laterField(cluster, cluster.spec, 'historyServerOptions')?.get('collectorOptions');
  return collector?.exists ? collector : undefined;
}

export function isHeadExcludedFromServe(cluster: Cluster): boolean | Unknown {
  return laterField(cluster, cluster.spec.parent, 'excludeHeadPodFromServeSvc')?.boolean() ?? false;
}

function nodeDraft(cluster: Cluster, node: NodeSpec, awaited: readonly string[]): PodDraft {
  const isHead = node.type === 'head';
  const proxies = isHead && assumeIfUnknown(cluster.codeFlare?.oauth, true) ? [OAUTH_PROXY] : [];
  const ports = [
    ...(namedPort(node, 'metrics') === undefined ? [{ name: 'metrics', port: METRICS_PORT }] : []),
    ...proxies.map(({ port }) => ({ name: 'oauth-proxy', port })),
  ];
  const headServes = isHeadExcludedFromServe(cluster) === true ? 'false' : placeholder('true when healthy');
  const autoscaler = isHead ? cluster.spec.get('autoscalerOptions') : undefined;
  return {
    role: isHead ? 'head' : node.groupName,
    parents: { 'the RayCluster': originLabels(cluster) },
    extraContainers: [autoscaler, historyCollector(cluster)].filter(isDefined).filter(({ exists }) => exists),
    extraPorts: ports.map(({ name, port }) => addedPort(name, port)),
    listeners: [...listenersOf(cluster, node, awaited), ...proxies],
    replicated: !isHead && (isMultiHost(cluster, node) !== 'no' || mayGrow(node)),
    ...labelled(cluster, node, node.type, isHead ? headServes : 'true'),
  };
}

/** KubeRay marks the RayCluster that it makes for a RayJob or RayService, and none of its nodes. */
function originLabels({ resource }: Cluster): Field[] {
  const { kind, name } = resource;
  if (kind !== 'RayJob' && kind !== 'RayService') return [];
  return [Field.root(derivedNode(originatedFrom(kind, name), nameSpan(resource)))];
}

function cleanupDraft(cluster: Cluster): PodDraft {
  const role = 'redis-cleanup';
  const draft = labelled(cluster, cluster.head, role, 'false');
  return {
    ...draft,
    role,
    overrides: [...draft.overrides, ...jobLabels(`${cluster.name}-${role}`)],
    identity: { ...draft.identity, incidental: true },
    replicated: false,
    runsToCompletion: true,
  };
}

function labelled(
  cluster: Cluster,
  node: NodeSpec,
  nodeType: string,
  serve: string,
): Required<Pick<PodDraft, 'template' | 'defaults' | 'overrides' | 'identity'>> {
  const { operator } = cluster;
  const owner = { [CLUSTER_LABEL]: cluster.name };
  const role = { [NODE_TYPE_LABEL]: nodeType, [GROUP_LABEL]: node.groupName };
  const [configured, ofGroup] = [
    operator?.configuration?.get('defaultPodLabels'),
    laterField(cluster, node.field, 'labels'),
  ];
  return {
    template: node.field.get('template'),
    defaults: [
      ...(configured ? writtenLabels(configured) : []),
      ...addedLabels(KUBERAY.name, { 'ray.io/is-ray-node': 'yes', ...defaultLabels(cluster, node.type) }),
    ],
    overrides: [
      ...(ofGroup ? writtenLabels(ofGroup) : []),
      ...schedulerLabels(cluster),
      ...addedLabels(KUBERAY.name, owner),
      ...addedLabels(KUBERAY.name, role),
      ...addedLabels(KUBERAY.name, {
        [SERVE_LABEL]: isRayService(cluster) ? serve : undefined,
        'ray.io/worker-group-replica-index': node.type === 'worker' ? INDEX : undefined,
      }),
      ...labelsIf(isMultiHost(cluster, node), KUBERAY.name, {
        'ray.io/worker-group-replica-name': `${node.groupName}-${RANDOM}`,
        'ray.io/replica-host-index': INDEX,
      }),
    ],
    identity: { owner, role },
  };
}

/** Anyone may scale a group as far as its limit, and it has none by default. */
function mayGrow({ field }: NodeSpec): boolean {
  const limit = field.get('maxReplicas');
  return !limit.exists || mayExceedOne(limit);
}

/** With no operator in the workspace, any of the schedulers may be in use. */
function schedulerLabels({ resource, name, operator }: Cluster): Label[] {
  const own = resource.root.get('metadata', 'labels');
  if (!own.exists) return [];
  const isLegacyVolcano = operator && settingOf(operator, 'enable-batch-scheduler', 'enableBatchScheduler') === 'true';
  const inUse = isLegacyVolcano ? 'volcano' : operator && settingOf(operator, 'batch-scheduler', 'batchScheduler');
  const labelsOf = (scheduler: string, values: Readonly<Record<string, string | undefined>>): Label[] => {
    if (!operator) return optionalLabels(KUBERAY.name, values);
    return scheduler === inUse ? addedLabels(KUBERAY.name, values) : [];
  };
  const podGroup = own.get('ray.io/gang-scheduling-enabled').exists ? name : undefined;
  return [
    ...Object.entries(SCHEDULER_LABELS).flatMap(([scheduler, keys]) =>
      Object.entries(keys).flatMap(([from, to]) => labelsOf(scheduler, { [to]: own.get(from).text() })),
    ),
    ...labelsOf('scheduler-plugins', { 'scheduling.x-k8s.io/pod-group': podGroup }),
  ];
}
