import { makeAddedLabels, makeOptionalLabels, readLabels } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { INDEX, makePlaceholder, TIME } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { doubtUnknowns, isKnown, isUnknown } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Prediction } from '../../model/model';
import type { Objects } from '../../model/objects';
import { mayExceedOne } from '../../model/pod-groups';
import { makeDerivedService, makeTcpServicePort, type Service } from '../../model/services';
import { derivePolicy, STANDARD_TYPE } from '../../policy/dialects';
import type { Policy } from '../../policy/policy';
import { applySwitch } from '../../policy/unread';
import { defineFamilies } from '../described/family';
import { listSshPorts } from '../frameworks/job-traffic';
import type { AdapterContext, System } from '../system';
import { predictVolcanoAdmission } from './admission';
import { listPluginListeners, listPluginPorts, listRayHeadPorts, predictPluginFlows } from './frameworks';
import { JOB_NAME, JOB_NAMESPACE, TASK_NAME, VOLCANO } from './operator';
import { readPlugins, type Plugins } from './plugins';

/** A Job, or the template that Jobs are made from. */
interface VolcanoJob {
  readonly resource: Resource;
  /** The map that holds the job's `metadata` and `spec`. */
  readonly root: Field;
  readonly name: string;
}

/** The only labels of a Job that reach its pods. */
const INHERITED = ['volcano.sh/preemptable', 'volcano.sh/cooldown-time'];

const [JOB, CRON_JOB, JOB_TEMPLATE] = [
  'Job.batch.volcano.sh',
  'CronJob.batch.volcano.sh',
  'JobTemplate.flow.volcano.sh',
];

export const volcano: System = {
  ...VOLCANO,
  admission: predictVolcanoAdmission,
  apis: { 'batch.volcano.sh': { versions: ['v1alpha1'], hasPodTemplates: true } },
  jobTypes: [JOB, CRON_JOB, JOB_TEMPLATE],
  families: defineFamilies(
    VOLCANO,
    { kind: JOB, labels: { [JOB_NAME]: '$(name)' }, pods: { task: {} }, traffic: [{ shape: 'undeclared' }] },
    { noun: 'Volcano job', alsoFor: [CRON_JOB, JOB_TEMPLATE] },
  ),
  kinds: {
    [JOB]: (resource, context) => predictJob({ resource, root: resource.root, name: resource.name }, context),
    [CRON_JOB]: (resource, context) =>
      predictJob(
        { resource, root: resource.root.get('spec', 'jobTemplate'), name: `${resource.name}-${TIME}` },
        context,
      ),
    [JOB_TEMPLATE]: (resource, context) =>
      predictJob({ resource, root: resource.root, name: `${makePlaceholder('JobFlow')}-${resource.name}` }, context),
  },
};

function predictJob(job: VolcanoJob, context: AdapterContext): Prediction {
  const spec = job.root.get('spec');
  const plugins = readPlugins(spec.get('plugins'));
  const pods = spec
    .get('tasks')
    .items()
    .map((task) => predictTaskPods(job, task, plugins, context));
  const { svc, tensorflow, mpi, ssh } = plugins;
  const sshPorts = mpi
    ? [ssh?.['ssh-port'], ...pods.filter(({ role }) => role === mpi.worker).flatMap(listSshPorts)]
    : [];
  return {
    isJob: true,
    pods,
    services: predictServices(job, plugins),
    policies: predictPolicies(job, plugins, context.objects),
    doubts: doubtUnknowns([svc?.['disable-network-policy'], tensorflow?.port, ...sshPorts], job.resource),
    flows: () => predictPluginFlows(plugins, pods),
  };
}

function predictTaskPods(
  { resource, root, name }: VolcanoJob,
  task: Field,
  plugins: Plugins,
  { pods }: AdapterContext,
): PodGroup {
  const role = task.get('name').text() || `default${task.key}`;
  const [template, jobLabels] = [task.get('template'), root.get('metadata', 'labels')];
  const replicated = mayExceedOne(task.get('replicas'));
  return pods({
    role,
    template,
    overrides: [
      ...readLabels(jobLabels).filter(({ key }) => INHERITED.includes(key)),
      ...makeAddedLabels(VOLCANO.name, {
        [JOB_NAME]: name,
        [JOB_NAMESPACE]: resource.namespace,
        [TASK_NAME]: role,
        'volcano.sh/task-index': replicated ? INDEX : '0',
        'volcano.sh/queue-name': root.get('spec', 'queue').text() || 'default',
        'volcano.sh/partition-id': task.get('partitionPolicy').exists ? INDEX : undefined,
      }),
      ...makeOptionalLabels(VOLCANO.name, { 'volcano.sh/job-forwarding': 'true' }),
    ],
    parents: root === resource.root ? {} : { 'the Job template': jobLabels },
    identity: { owner: { [JOB_NAME]: name }, role: { [TASK_NAME]: role } },
    extraPorts: listPluginPorts(plugins, role, template),
    listeners: listPluginListeners(plugins, role),
    replicated,
    runsToCompletion: true,
  });
}

function predictServices({ resource, name }: VolcanoJob, { svc, ray }: Plugins): Service[] {
  const selector = { [JOB_NAME]: name, [JOB_NAMESPACE]: resource.namespace };
  const services = svc ? [makeDerivedService(resource, name, selector, { headless: true })] : [];
  if (!ray) return services;
  const ports = listRayHeadPorts(ray)
    .filter(isKnown)
    .map((each) => makeTcpServicePort(each.name, each.port, each.name));
  return [
    ...services,
    makeDerivedService(resource, `${name}-head-svc`, { ...selector, [TASK_NAME]: ray.head }, { ports }),
  ];
}

/** The `svc` plugin isolates the job, unless told not to or a policy already has the job's name. */
function predictPolicies({ resource, name }: VolcanoJob, { svc }: Plugins, objects: Objects): readonly Policy[] {
  if (!svc || objects.resolve(resource, STANDARD_TYPE, resource.namespace, name)) return [];
  const podSelector = { matchLabels: { [JOB_NAME]: name, [JOB_NAMESPACE]: resource.namespace } };
  const spec = { podSelector, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector }] }] };
  const isOff = svc['disable-network-policy'];
  const policy = derivePolicy(resource, { name, createdBy: VOLCANO.name, cause: svc.cause, spec });
  return applySwitch(isUnknown(isOff) ? isOff : !isOff, [policy]);
}
