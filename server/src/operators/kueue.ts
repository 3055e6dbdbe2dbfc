/** Kueue, which queues workloads and labels their pods as it admits them. */
import { makeAddedLabels, NAMESPACE_NAME } from '../kubernetes/labels';
import { parseEmbeddedYaml } from '../manifests/embedded';
import { ANY, isLiteral } from '../manifests/placeholders';
import { getType, type Resource } from '../manifests/resource';
import type { ServerSigns } from '../model/admission/needs';
import { makeCreationRequest, makePodCreationRequest } from '../model/admission/requests';
import { readCommandLine } from '../model/containers';
import type { PodGroup } from '../model/endpoints';
import { listMountedFiles, type Objects } from '../model/objects';
import { findImageTag, isBefore, parseVersion, pickContainerRunning, readGate, type Version } from './installation';
import type { System } from './system';

const KUEUE = {
  id: 'kueue',
  name: 'Kueue',
  operator: {
    image: /\/kueue\/kueue([:@]|$)/,
    labels: { 'app.kubernetes.io/name': 'kueue', 'control-plane': 'controller-manager' },
    namespaces: ['kueue-system'],
  },
};

/** The label by which a workload names its LocalQueue. */
const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';

const LABELS_QUEUES: Version = [0, 17, 0];
const QUEUE_LABELS_GATE = 'AssignQueueLabelsForPods';

/** The API groups of the kinds that Kueue suspends as a whole. */
const JOB_GROUPS = new Set([
  'batch',
  'jobset.x-k8s.io',
  'kubeflow.org',
  'ray.io',
  'sparkoperator.k8s.io',
  'trainer.kubeflow.org',
]);
/** The kinds whose pods Kueue holds back one by one, after it has copied the queue's label to them. */
const SERVING_TYPES = new Set(['Deployment.apps', 'StatefulSet.apps', 'LeaderWorkerSet.leaderworkerset.x-k8s.io']);

interface Queueing {
  readonly queue: string;
  readonly through: 'job' | 'wrapper' | 'pods';
}

/** The labels that Kueue puts on the pods of a workload as it admits it. */
function withQueueLabels(group: PodGroup, objects: Objects): PodGroup {
  const queueing = findQueueing(group);
  if (!queueing) return group;
  const { queue, through } = queueing;
  const namesQueues = labelsQueues(group.resource, objects);
  const added = makeAddedLabels(KUEUE.name, {
    [QUEUE_LABEL]: through === 'pods' && !group.labels.get(QUEUE_LABEL) ? queue : undefined,
    'kueue.x-k8s.io/managed': through === 'pods' ? 'true' : undefined,
    'kueue.x-k8s.io/podset': through === 'job' ? getPodSet(group) : ANY,
    'kueue.x-k8s.io/local-queue-name': namesQueues ? queue : undefined,
    'kueue.x-k8s.io/cluster-queue-name': namesQueues ? findClusterQueue(queue, group.resource, objects) : undefined,
  });
  const labels = group.labels.with(added);
  const lostLabels = group.lostLabels.filter(({ key, value }) => labels.get(key)?.value !== value);
  return { ...group, labels, lostLabels };
}

function findQueueing({ resource, labels, template }: PodGroup): Queueing | undefined {
  const { root, kind, group } = resource;
  const wrapper = root.parent?.parent?.parent?.parent;
  const isWrapped = wrapper?.get('kind').text() === 'AppWrapper';
  const job = kind === 'CronJob' ? template.parent?.parent : root;
  const queue = (isWrapped ? wrapper : job)?.get('metadata', 'labels', QUEUE_LABEL).text();
  if (queue && isWrapped) return { queue, through: 'wrapper' };
  if (queue && JOB_GROUPS.has(group) && kind !== 'Notebook') return { queue, through: 'job' };
  const ofPods = queue && SERVING_TYPES.has(getType(resource)) ? queue : labels.get(QUEUE_LABEL)?.value;
  return ofPods ? { queue: ofPods, through: 'pods' } : undefined;
}

/**
 * The name of a group's pod set. It is unknown for a helper pod, which is made from the template of some other role.
 */
function getPodSet({ role = 'main', identity }: PodGroup): string {
  if (identity.incidental) return ANY;
  return isLiteral(role) ? role.toLowerCase() : role;
}

/** The ClusterQueue of a LocalQueue. Undefined for a name that is no DNS label, which Kueue leaves out. */
function findClusterQueue(queue: string, resource: Resource, objects: Objects): string | undefined {
  const localQueue = objects.resolve(resource, 'LocalQueue.kueue.x-k8s.io', resource.namespace, queue);
  const name = localQueue?.root.get('spec', 'clusterQueue').text() ?? ANY;
  return !isLiteral(name) || NAMESPACE_NAME.test(name) ? name : undefined;
}

/**
 * Whether Kueue labels pods with their queues. A controller that is not in the workspace is taken to be a current one.
 */
function labelsQueues(resource: Resource, objects: Objects): boolean {
  const [controller] = objects.listOperators(KUEUE.id, resource);
  if (!controller) return true;
  const container = pickContainerRunning(controller, KUEUE.operator.image);
  const configured = listMountedFiles(controller.root.get('spec', 'template'), controller, objects)
    .map((file) => parseEmbeddedYaml(file).get('featureGates', QUEUE_LABELS_GATE))
    .find(({ exists }) => exists);
  const isOff = (readGate(readCommandLine(container), QUEUE_LABELS_GATE) ?? configured?.boolean()) === false;
  return !isOff && !isBefore(parseVersion(findImageTag(container)), LABELS_QUEUES);
}

const SERVER: ServerSigns = { pattern: /kueue/ };

/** Kueue creates no pods. Its webhooks hold back a workload that names a queue, until there is quota for it. */
export const kueue: System = {
  ...KUEUE,
  kinds: {},
  admit: withQueueLabels,
  admission({ resource, prediction: { pods = [] } }) {
    const queue = resource.root.get('metadata', 'labels', QUEUE_LABEL);
    if (!queue.exists) return undefined;
    const [pod] = resource.kind === 'Pod' ? pods : [];
    const request = pod ? makePodCreationRequest(pod) : makeCreationRequest(resource);
    const consequence = 'Kueue does not hold it back, and it starts without quota';
    return { webhookNeeds: [{ request, server: SERVER, severity: 'warning', evidence: queue.span, consequence }] };
  },
};
