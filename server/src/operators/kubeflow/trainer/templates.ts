/** Many TrainJobs come from the SDK and are in no file, so a runtime that none uses stands for them. */
import type { Severity } from '../../../config/severity';
import { isPositive, matches } from '../../../kubernetes/selector';
import type { Resource } from '../../../manifests/resource';
import type { PodGroup } from '../../../model/endpoints';
import type { Flow } from '../../../model/flows';
import type { Model } from '../../../model/model';
import { mayExceedOne } from '../../../model/pod-groups';
import type { Policy } from '../../../policy/policy';
import { predictDnsFlows } from '../../../traffic/dns/lookups';
import type { Adapter } from '../../system';
import { JOBSET_NAME } from '../job-set';
import { NOTEBOOK, PROFILE_LABEL } from '../platform';
import { CLUSTER_RUNTIME, TRAIN_JOB, TRAINER_GROUP } from './operator';
import { findStep, type Runtime } from './runtime';
import { predictStatusFlows } from './status-server';
import { draftTemplatePods, listReplicatedJobs, type TrainerStep } from './steps';
import { capFlowSeverity, predictTrainingFlows } from './traffic';

export const predictRuntime: Adapter = (resource, { objects, pods }) => {
  if (objects.isUsed(resource)) return {};
  const runtime = getRuntimeIn(resource);
  const groups = listReplicatedJobs(runtime).map((job) => pods(draftTemplatePods(runtime, job)));
  return {
    // Policies live in a namespace, so none can be generated for a cluster-wide runtime.
    isJob: resource.namespace !== '',
    pods: groups,
    flows(model) {
      // A team that keeps TrainJobs in its files may have written the manager's policy for just those.
      const severity = model.objects.ofType(TRAIN_JOB).length > 0 ? 'info' : 'warning';
      const trainers = listSteps(runtime, groups).filter(({ step }) => step === 'trainer');
      return [
        ...predictOwnTraffic(runtime, groups).map((flow) => capFlowSeverity('warning', flow)),
        ...trainers
          .flatMap(({ group }) => predictStatusFlows(group, model))
          .map((flow) => capFlowSeverity(severity, flow)),
      ];
    },
  };
};

/** What jobs of the cluster-wide runtimes would need if they ran in the namespace of a policy that selects them. */
export function predictFlowsUnder(policy: Policy, model: Model): Flow[] {
  const { resource, scope: namespace, podSelector } = policy.subject;
  if (typeof namespace !== 'string' || policy.doubt || policy.createdBy !== undefined || namesOneJob(policy)) return [];
  const selected = model.objects
    .ofType(CLUSTER_RUNTIME)
    .filter((runtime) => model.listPods(runtime).some(({ labels }) => matches(podSelector, labels) === 'yes'))
    .filter((runtime) => model.objects.areTogether(resource, runtime));
  const severity = selected.length > 0 ? findSeverityUnder(policy, model) : undefined;
  if (!severity) return [];
  return selected.flatMap((runtime) => {
    const groups = model.listPods(runtime).map((group) => ({ ...group, namespace }));
    const lookups = policy.egress ? groups.flatMap((group) => predictDnsFlows(group, model)) : [];
    const flows = [...predictOwnTraffic(getRuntimeIn(runtime), groups), ...lookups];
    return flows.map((flow) => ({ ...capFlowSeverity(severity, flow), evidence: podSelector.field.keySpan }));
  });
}

function namesOneJob({ subject: { podSelector } }: Policy): boolean {
  return podSelector.requirements.some(({ key, operator }) => key === JOBSET_NAME && operator === 'In');
}

/** How sure it is that TrainJobs run in a policy's namespace. Undefined where the files show them already. */
function findSeverityUnder({ subject: { podSelector }, resource }: Policy, { objects }: Model): Severity | undefined {
  const { namespace } = resource;
  if (podSelector.requirements.some(isPositive)) return 'warning';
  if (objects.ofType(TRAIN_JOB, namespace).length > 0) return undefined;
  const isForTraining = objects
    .getNamespaceLabels(namespace, resource)
    .all.some(({ key, value }) => key.startsWith(`${TRAINER_GROUP}/`) || value === PROFILE_LABEL.value);
  return isForTraining || objects.ofType(NOTEBOOK, namespace).length > 0 ? 'warning' : 'info';
}

function getRuntimeIn(resource: Resource): Runtime {
  return { resource, spec: resource.root.get('spec') };
}

function listSteps(runtime: Runtime, groups: readonly PodGroup[]): TrainerStep[] {
  const steps = listReplicatedJobs(runtime).map(findStep);
  return groups.map((group, at) => ({ step: steps[at], group }));
}

function predictOwnTraffic(runtime: Runtime, groups: readonly PodGroup[]): Flow[] {
  return predictTrainingFlows(
    runtime,
    listSteps(runtime, groups),
    mayExceedOne(runtime.spec.get('mlPolicy', 'numNodes')),
  );
}
