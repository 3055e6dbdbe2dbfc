/** The pods of a cluster, and their labels. */
import {
  makeAddedLabels,
  makeLabelsIf,
  makeOptionalLabels,
  readLabels,
  type Label,
  type LabelMap,
} from '../../kubernetes/labels';
import { Field, type Unknown } from '../../manifests/field';
import { deriveNode } from '../../manifests/nodes';
import { INDEX, makePlaceholder, RANDOM } from '../../manifests/placeholders';
import { getNameSpan } from '../../manifests/resource';
import { assumeIfUnknown } from '../../manifests/unknown';
import { readEnvValue } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import { makeAddedPort, mayExceedOne, type PodDraft } from '../../model/pod-groups';
import { isDefined } from '../../util/collections';
import type { AdapterContext } from '../system';
import { listJobLabels } from '../workloads';
import { OAUTH_PROXY } from './codeflare';
import { findSetting, KUBERAY } from './operator';
import { findNamedPort, listListeners, METRICS_PORT } from './ports';
import { findRedisAddress } from './redis';
import { findLaterField, fitLabelValue } from './releases';
import {
  CLUSTER_LABEL,
  GROUP_LABEL,
  isMultiHost,
  isRayService,
  NODE_TYPE_LABEL,
  SERVE_LABEL,
  type NodeSpec,
  type RayCluster,
} from './spec';

export const CREATED_BY = { 'app.kubernetes.io/created-by': 'kuberay-operator' };

/** For each batch scheduler, the labels of the resource that are copied to pods, and their keys there. */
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
  /** The pod that empties Redis when the cluster is deleted. */
  readonly cleanup: PodGroup | undefined;
}

export function predictClusterPods(
  cluster: RayCluster,
  awaited: readonly string[],
  { pods }: AdapterContext,
): ClusterPods {
  const cleansUp =
    findRedisAddress(cluster) !== undefined &&
    (!cluster.operator || readEnvValue(cluster.operator.container, 'ENABLE_GCS_FT_REDIS_CLEANUP') !== 'false');
  return {
    head: pods(draftNodePods(cluster, cluster.head, awaited)),
    workers: cluster.workers.map((worker) => pods(draftNodePods(cluster, worker, awaited))),
    // The clean-up pod runs a script in place of the head's commands, so it calls nothing that they name.
    cleanup: cleansUp ? { ...pods(draftCleanupPods(cluster)), containers: [] } : undefined,
  };
}

export function makeOriginLabels(kind: string, name: string): LabelMap {
  return { 'ray.io/originated-from-cr-name': name, 'ray.io/originated-from-crd': kind };
}

/** The labels that KubeRay gives a node unless the user says otherwise. */
export function getDefaultLabels({ name }: RayCluster, type: NodeSpec['type']): LabelMap {
  return { 'ray.io/identifier': fitLabelValue(`${name}-${type}`), 'app.kubernetes.io/name': 'kuberay', ...CREATED_BY };
}

export function findHistoryCollector(cluster: RayCluster): Field | undefined {
  const collector = findLaterField(cluster, cluster.spec, 'historyServerOptions')?.get('collectorOptions');
  return collector?.exists ? collector : undefined;
}

export function isHeadExcludedFromServe(cluster: RayCluster): boolean | Unknown {
  return findLaterField(cluster, cluster.spec.parent, 'excludeHeadPodFromServeSvc')?.boolean() ?? false;
}

function draftNodePods(cluster: RayCluster, node: NodeSpec, awaited: readonly string[]): PodDraft {
  const isHead = node.type === 'head';
  const proxies = isHead && assumeIfUnknown(cluster.codeFlare?.oauth, true) ? [OAUTH_PROXY] : [];
  const ports = [
    ...(findNamedPort(node, 'metrics') === undefined ? [{ name: 'metrics', port: METRICS_PORT }] : []),
    ...proxies.map(({ port }) => ({ name: 'oauth-proxy', port })),
  ];
  const headServes = isHeadExcludedFromServe(cluster) === true ? 'false' : makePlaceholder('true when healthy');
  const autoscaler = isHead ? cluster.spec.get('autoscalerOptions') : undefined;
  return {
    role: isHead ? 'head' : node.groupName,
    parents: { 'the RayCluster': listOriginLabels(cluster) },
    extraContainers: [autoscaler, findHistoryCollector(cluster)].filter(isDefined).filter(({ exists }) => exists),
    extraPorts: ports.map(({ name, port }) => makeAddedPort(name, port)),
    listeners: [...listListeners(cluster, node, awaited), ...proxies],
    replicated: !isHead && (isMultiHost(cluster, node) !== 'no' || mayGrow(node)),
    ...labelNode(cluster, node, node.type, isHead ? headServes : 'true'),
  };
}

/** The labels that KubeRay puts on the RayCluster of a RayJob or RayService, and on none of its nodes. */
function listOriginLabels({ resource }: RayCluster): Field[] {
  const { kind, name } = resource;
  if (kind !== 'RayJob' && kind !== 'RayService') return [];
  return [Field.root(deriveNode(makeOriginLabels(kind, name), getNameSpan(resource)))];
}

function draftCleanupPods(cluster: RayCluster): PodDraft {
  const role = 'redis-cleanup';
  const draft = labelNode(cluster, cluster.head, role, 'false');
  return {
    ...draft,
    role,
    overrides: [...draft.overrides, ...listJobLabels(`${cluster.name}-${role}`)],
    identity: { ...draft.identity, incidental: true },
    replicated: false,
    runsToCompletion: true,
  };
}

function labelNode(
  cluster: RayCluster,
  node: NodeSpec,
  nodeType: string,
  serve: string,
): Required<Pick<PodDraft, 'template' | 'defaults' | 'overrides' | 'identity'>> {
  const { operator } = cluster;
  const owner = { [CLUSTER_LABEL]: cluster.name };
  const role = { [NODE_TYPE_LABEL]: nodeType, [GROUP_LABEL]: node.groupName };
  const [configured, ofGroup] = [
    operator?.configuration?.get('defaultPodLabels'),
    findLaterField(cluster, node.field, 'labels'),
  ];
  return {
    template: node.field.get('template'),
    defaults: [
      ...(configured ? readLabels(configured) : []),
      ...makeAddedLabels(KUBERAY.name, { 'ray.io/is-ray-node': 'yes', ...getDefaultLabels(cluster, node.type) }),
    ],
    overrides: [
      ...(ofGroup ? readLabels(ofGroup) : []),
      ...listSchedulerLabels(cluster),
      ...makeAddedLabels(KUBERAY.name, owner),
      ...makeAddedLabels(KUBERAY.name, role),
      ...makeAddedLabels(KUBERAY.name, {
        [SERVE_LABEL]: isRayService(cluster) ? serve : undefined,
        'ray.io/worker-group-replica-index': node.type === 'worker' ? INDEX : undefined,
      }),
      ...makeLabelsIf(isMultiHost(cluster, node), KUBERAY.name, {
        'ray.io/worker-group-replica-name': `${node.groupName}-${RANDOM}`,
        'ray.io/replica-host-index': INDEX,
      }),
    ],
    identity: { owner, role },
  };
}

/** Whether a group may have several pods. Anyone may scale it up to `maxReplicas`, which is unlimited by default. */
function mayGrow({ field }: NodeSpec): boolean {
  const limit = field.get('maxReplicas');
  return !limit.exists || mayExceedOne(limit);
}

/** The labels that a batch scheduler adds. With no operator in the workspace, any of the schedulers may be in use. */
function listSchedulerLabels({ resource, name, operator }: RayCluster): Label[] {
  const own = resource.root.get('metadata', 'labels');
  if (!own.exists) return [];
  const isLegacyVolcano =
    operator && findSetting(operator, 'enable-batch-scheduler', 'enableBatchScheduler') === 'true';
  const inUse = isLegacyVolcano ? 'volcano' : operator && findSetting(operator, 'batch-scheduler', 'batchScheduler');
  const labelsOf = (scheduler: string, values: Readonly<Record<string, string | undefined>>): Label[] => {
    if (!operator) return makeOptionalLabels(KUBERAY.name, values);
    return scheduler === inUse ? makeAddedLabels(KUBERAY.name, values) : [];
  };
  const podGroup = own.get('ray.io/gang-scheduling-enabled').exists ? name : undefined;
  return [
    ...Object.entries(SCHEDULER_LABELS).flatMap(([scheduler, keys]) =>
      Object.entries(keys).flatMap(([from, to]) => labelsOf(scheduler, { [to]: own.get(from).text() })),
    ),
    ...labelsOf('scheduler-plugins', { 'scheduling.x-k8s.io/pod-group': podGroup }),
  ];
}
