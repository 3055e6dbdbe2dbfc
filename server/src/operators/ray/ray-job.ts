/** RayJob, and RayCronJob, which stamps out RayJobs. */
import { addedLabels, Labels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Value } from '../../manifests/edits/edit';
import { embeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import { RANDOM, TIME } from '../../manifests/placeholders';
import { nameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model, Prediction } from '../../model/model';
import type { Objects } from '../../model/objects';
import { standIn } from '../../model/platform';
import { isBefore, type Version } from '../installation';
import type { Adapter, AdapterContext } from '../system';
import { JOB_NAME_LABEL, jobLabels } from '../workloads';
import { predictCluster } from './cluster';
import { closedKindGate, dashboardObjections, nameObjections } from './objections';
import { installationFor, KUBERAY } from './operator';
import { CREATED_BY, originatedFrom } from './pods';
import { dashboardOf, pollingFlows, type Destination } from './polling';
import { USUAL_PORTS } from './ports';
import { entrypointFlows } from './programs';
import { laterField, type Managed } from './releases';
import { runtimeEnvFlows } from './runtime-env';
import { clusterServices } from './services';
import { CLUSTER_LABEL, NODE_TYPE_LABEL, readCluster, type Cluster } from './spec';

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

interface Job extends Managed {
  readonly spec: Field;
  readonly name: string;
}

/** The cluster that a job runs on. */
interface Host {
  readonly dashboard: Destination;
  readonly nodes: readonly PodGroup[];
}

export const rayJob: Adapter = (resource, context) =>
  predictJob(resource, resource.root.get('spec'), resource.name, context);

export const rayCronJob: Adapter = (resource, context) =>
  predictJob(resource, resource.root.get('spec', 'jobTemplate'), `${resource.name}-${TIME}`, context);

function predictJob(resource: Resource, spec: Field, name: string, context: AdapterContext): Prediction {
  const job = { resource, spec, name, operator: installationFor(resource, context.objects) };
  const selector = spec.get('clusterSelector');
  return selector.entries().length > 0
    ? onSelectedCluster(job, selector.get(CLUSTER_LABEL).text(), context)
    : onOwnCluster(job, context);
}

function onOwnCluster(job: Job, context: AdapterContext): Prediction {
  const { resource, spec, name } = job;
  const cluster = readCluster(resource, spec.get('rayClusterSpec'), `${name}-${RANDOM}`, context.objects);
  const submitters = submitterPods(job, cluster, context);
  const options = {
    owner: name,
    awaited: modeOf(job) === 'InteractiveMode' ? ['dashboard'] : [],
    submitter: submitters.length > 0 ? originatedFrom('RayJob', name) : undefined,
  };
  const { head, nodes, services, prediction } = predictCluster(cluster, options, context);
  const host = { dashboard: dashboardOf(cluster, head, services.head), nodes };
  return {
    ...prediction,
    pods: [...prediction.pods, ...submitters],
    objections: [...prediction.objections, ...dashboardObjections(cluster, services.head)],
    flows: (model) => [...prediction.flows(model), ...jobFlows(job, submitters, host, model)],
  };
}

function onSelectedCluster(job: Job, name: string | undefined, context: AdapterContext): Prediction {
  const { resource } = job;
  const cluster = name === undefined ? undefined : selectedCluster(resource, name, context.objects);
  const submitters = submitterPods(job, cluster, context);
  return {
    isJob: true,
    pods: submitters,
    objections: nameObjections(job),
    dormant: closedKindGate(resource, job.operator),
    flows: (model) => (name === undefined ? [] : jobFlows(job, submitters, hostOf(job, name, cluster, model), model)),
  };
}

function selectedCluster(from: Resource, name: string, objects: Objects): Cluster | undefined {
  const found = objects.resolve(from, 'RayCluster.ray.io', from.namespace, name);
  return found && readCluster(found, found.root.get('spec'), name, objects);
}

function hostOf({ resource }: Job, name: string, cluster: Cluster | undefined, model: Model): Host {
  const nodes = cluster ? model.podsOf(cluster.resource).filter(({ identity }) => !identity.incidental) : [];
  const [head] = nodes;
  if (cluster && head)
    return { dashboard: dashboardOf(cluster, head, clusterServices(cluster, undefined).head), nodes };
  const labels = Labels.UNKNOWN.with(addedLabels(KUBERAY.name, { [CLUSTER_LABEL]: name, [NODE_TYPE_LABEL]: 'head' }));
  const to = standIn(`the head of RayCluster "${name}"`, resource.namespace, labels);
  return { dashboard: { to, ports: PortSet.of(USUAL_PORTS.dashboard) }, nodes };
}

function jobFlows({ resource, spec }: Job, submitters: readonly PodGroup[], host: Host, model: Model): Flow[] {
  const { dashboard, nodes } = host;
  // The port of a cluster that is not in the workspace is only assumed.
  const severity = nodes.length > 0 ? 'error' : 'warning';
  const need = { ...SUBMITTING, severity } as const;
  const environment = embeddedYaml(spec.get('runtimeEnvYAML'));
  return [
    ...submitters.map((from) => ({ from, ...dashboard, need, resource, evidence: nameSpan(resource) })),
    ...pollingFlows(resource, dashboard, { ...POLLING, severity }, model),
    ...runtimeEnvFlows(environment, nodes, model),
    ...entrypointFlows(spec.get('entrypoint'), environment, nodes, model),
  ];
}

function modeOf(job: Job): string {
  return laterField(job, job.spec, 'submissionMode')?.text() ?? 'K8sJobMode';
}

function submitterPods(job: Job, cluster: Cluster | undefined, { pods }: AdapterContext): PodGroup[] {
  if (modeOf(job) !== 'K8sJobMode') return [];
  const template = job.spec.get('submitterPodTemplate');
  const isLabelled = !isBefore(job.operator?.version, LABELS_SUBMITTERS);
  const image = cluster?.head.container.get('image').text();
  const submitter = pods({
    role: 'submitter',
    template,
    overrides: [
      ...addedLabels(KUBERAY.name, isLabelled ? { ...CREATED_BY, ...originatedFrom('RayJob', job.name) } : {}),
      ...jobLabels(job.name),
    ],
    // A template replaces the default one whole, so labels alone would leave the pod with no container.
    labelsAt: template.exists ? undefined : null,
    identity: {
      owner: { [JOB_NAME_LABEL]: job.name },
      defaultSpec: template.exists || image === undefined ? undefined : defaultSubmitter(image),
    },
    replicated: false,
    runsToCompletion: true,
  });
  return [submitter];
}

function defaultSubmitter(image: string): Value {
  const resources = { requests: { cpu: '500m', memory: '200Mi' }, limits: { cpu: '1', memory: '1Gi' } };
  return { restartPolicy: 'Never', containers: [{ name: 'ray-job-submitter', image, resources }] };
}
