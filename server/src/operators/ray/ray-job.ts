/** RayJob, and RayCronJob, which stamps out RayJobs. */
import { Labels, makeAddedLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Value } from '../../manifests/edits/edit';
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import { RANDOM, TIME } from '../../manifests/placeholders';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model, Prediction } from '../../model/model';
import type { Objects } from '../../model/objects';
import { makeStandIn } from '../../model/platform';
import { isBefore, type Version } from '../installation';
import type { Adapter, AdapterContext } from '../system';
import { JOB_NAME_LABEL, listJobLabels } from '../workloads';
import { predictCluster } from './cluster';
import { findInstallationFor, KUBERAY } from './operator';
import { CREATED_BY, makeOriginLabels } from './pods';
import { getDashboardPort, predictPollingFlows, type PolledPort } from './polling';
import { USUAL_PORTS } from './ports';
import { findClosedKindGate, findDashboardProblems, findNameProblems } from './problems';
import { predictEntrypointFlows } from './programs';
import { findLaterField, type ManagedResource } from './releases';
import { predictRuntimeEnvFlows } from './runtime-env';
import { predictClusterServices } from './services';
import { CLUSTER_LABEL, NODE_TYPE_LABEL, readRayCluster, type RayCluster } from './spec';

const LABELS_SUBMITTERS: Version = [1, 7, 0];

const SUBMITTING = {
  kind: 'client',
  severity: 'error',
  reason: 'The submitter sends the job to the dashboard.',
  consequence: 'the job is never submitted',
} as const;
const POLLING = {
  severity: 'error',
  reason: "KubeRay polls the dashboard for the job's status.",
  consequence: 'the job fails when its status check times out',
} as const;

interface RayJob extends ManagedResource {
  readonly spec: Field;
  readonly name: string;
}

/** The cluster that a job runs on. */
interface HostCluster {
  readonly dashboard: PolledPort;
  readonly nodes: readonly PodGroup[];
}

export const predictRayJob: Adapter = (resource, context) =>
  predictJob(resource, resource.root.get('spec'), resource.name, context);

export const predictRayCronJob: Adapter = (resource, context) =>
  predictJob(resource, resource.root.get('spec', 'jobTemplate'), `${resource.name}-${TIME}`, context);

function predictJob(resource: Resource, spec: Field, name: string, context: AdapterContext): Prediction {
  const job = { resource, spec, name, operator: findInstallationFor(resource, context.objects) };
  const selector = spec.get('clusterSelector');
  return selector.entries().length > 0
    ? predictOnSelectedCluster(job, selector.get(CLUSTER_LABEL).text(), context)
    : predictOnOwnCluster(job, context);
}

function predictOnOwnCluster(job: RayJob, context: AdapterContext): Prediction {
  const { resource, spec, name } = job;
  const cluster = readRayCluster(resource, spec.get('rayClusterSpec'), `${name}-${RANDOM}`, context.objects);
  const submitters = predictSubmitterPods(job, cluster, context);
  const options = {
    owner: name,
    awaited: getMode(job) === 'InteractiveMode' ? ['dashboard'] : [],
    submitter: submitters.length > 0 ? makeOriginLabels('RayJob', name) : undefined,
  };
  const { head, nodes, services, prediction } = predictCluster(cluster, options, context);
  const host = { dashboard: getDashboardPort(cluster, head, services.head), nodes };
  return {
    ...prediction,
    pods: [...prediction.pods, ...submitters],
    problems: [...prediction.problems, ...findDashboardProblems(cluster, services.head)],
    flows: (model) => [...prediction.flows(model), ...predictJobFlows(job, submitters, host, model)],
  };
}

function predictOnSelectedCluster(job: RayJob, name: string | undefined, context: AdapterContext): Prediction {
  const { resource } = job;
  const cluster = name === undefined ? undefined : findSelectedCluster(resource, name, context.objects);
  const submitters = predictSubmitterPods(job, cluster, context);
  return {
    isJob: true,
    pods: submitters,
    problems: findNameProblems(job),
    dormant: findClosedKindGate(resource, job.operator),
    flows: (model) =>
      name === undefined ? [] : predictJobFlows(job, submitters, getHostCluster(job, name, cluster, model), model),
  };
}

function findSelectedCluster(from: Resource, name: string, objects: Objects): RayCluster | undefined {
  const found = objects.resolve(from, 'RayCluster.ray.io', from.namespace, name);
  return found && readRayCluster(found, found.root.get('spec'), name, objects);
}

function getHostCluster(
  { resource }: RayJob,
  name: string,
  cluster: RayCluster | undefined,
  model: Model,
): HostCluster {
  const nodes = cluster ? model.listPods(cluster.resource).filter(({ identity }) => !identity.incidental) : [];
  const [head] = nodes;
  if (cluster && head)
    return { dashboard: getDashboardPort(cluster, head, predictClusterServices(cluster, undefined).head), nodes };
  const labels = Labels.UNKNOWN.with(
    makeAddedLabels(KUBERAY.name, { [CLUSTER_LABEL]: name, [NODE_TYPE_LABEL]: 'head' }),
  );
  const to = makeStandIn(`the head of RayCluster "${name}"`, resource.namespace, labels);
  return { dashboard: { to, ports: PortSet.of(USUAL_PORTS.dashboard) }, nodes };
}

function predictJobFlows(
  { resource, spec }: RayJob,
  submitters: readonly PodGroup[],
  host: HostCluster,
  model: Model,
): Flow[] {
  const { dashboard, nodes } = host;
  // The port of a cluster that is not in the workspace is only assumed.
  const severity = nodes.length > 0 ? 'error' : 'warning';
  const need = { ...SUBMITTING, severity } as const;
  const environment = parseEmbeddedYaml(spec.get('runtimeEnvYAML'));
  return [
    ...submitters.map((from) => ({ from, ...dashboard, need, resource, evidence: getNameSpan(resource) })),
    ...predictPollingFlows(resource, dashboard, { ...POLLING, severity }, model),
    ...predictRuntimeEnvFlows(environment, nodes, model),
    ...predictEntrypointFlows(spec.get('entrypoint'), environment, nodes, model),
  ];
}

function getMode(job: RayJob): string {
  return findLaterField(job, job.spec, 'submissionMode')?.text() ?? 'K8sJobMode';
}

function predictSubmitterPods(job: RayJob, cluster: RayCluster | undefined, { pods }: AdapterContext): PodGroup[] {
  if (getMode(job) !== 'K8sJobMode') return [];
  const template = job.spec.get('submitterPodTemplate');
  const isLabelled = !isBefore(job.operator?.version, LABELS_SUBMITTERS);
  const image = cluster?.head.container.get('image').text();
  const submitter = pods({
    role: 'submitter',
    template,
    overrides: [
      ...makeAddedLabels(KUBERAY.name, isLabelled ? { ...CREATED_BY, ...makeOriginLabels('RayJob', job.name) } : {}),
      ...listJobLabels(job.name),
    ],
    // A template replaces the default one whole, so labels alone would leave the pod with no container.
    labelsAt: template.exists ? undefined : null,
    identity: {
      owner: { [JOB_NAME_LABEL]: job.name },
      defaultSpec: template.exists || image === undefined ? undefined : makeDefaultSubmitter(image),
    },
    replicated: false,
    runsToCompletion: true,
  });
  return [submitter];
}

function makeDefaultSubmitter(image: string): Value {
  const resources = { requests: { cpu: '500m', memory: '200Mi' }, limits: { cpu: '1', memory: '1Gi' } };
  return { restartPolicy: 'Never', containers: [{ name: 'ray-job-submitter', image, resources }] };
}
