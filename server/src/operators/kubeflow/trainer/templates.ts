/** Many TrainJobs come from the SDK and are in no file, so a runtime that none uses stands for them. */
import type { Severity } from '../../../config/severity';
import { isPositive, matches } from '../../../kubernetes/selector';
import type { Resource } from '../../../manifests/resource';
import type { PodGroup } from '../../../model/endpoints';
import type { Flow } from '../../../model/flows';
import type { Model } from '../../../model/model';
import { mayExceedOne } from '../../../model/pod-groups';
import type { Policy } from '../../../policy/policy';
import { dnsFlows } from '../../../traffic/dns/lookups';
import type { Adapter } from '../../system';
import { JOBSET_NAME } from '../job-set';
import { NOTEBOOK, PROFILE_LABEL } from '../platform';
import { CLUSTER_RUNTIME, GROUP, TRAIN_JOB } from './operator';
import { stepOf, type Runtime } from './runtime';
import { statusFlows } from './status-server';
import { replicatedJobsOf, templateDraft, type Step } from './steps';
import { atMost, trainingFlows } from './traffic';

export const predictRuntime: Adapter = (resource, { objects, pods }) => {
  if (objects.isUsed(resource)) return {};
  const runtime = runtimeIn(resource);
  const groups = replicatedJobsOf(runtime).map((job) => pods(templateDraft(runtime, job)));
  return {
    // Policies live in a namespace, so none can be generated for a cluster-wide runtime.
    isJob: resource.namespace !== '',
    pods: groups,
    flows(model) {
      // A team that keeps TrainJobs in its files may have written the manager's policy for just those.
      const severity = model.objects.ofType(TRAIN_JOB).length > 0 ? 'info' : 'warning';
      const trainers = stepsOf(runtime, groups).filter(({ step }) => step === 'trainer');
      return [
        ...ownTraffic(runtime, groups).map((flow) => atMost('warning', flow)),
        ...trainers.flatMap(({ group }) => statusFlows(group, model)).map((flow) => atMost(severity, flow)),
      ];
    },
  };
};

/** What jobs of the cluster-wide runtimes would need if they ran in the namespace of a policy that selects them. */
export function flowsUnder(policy: Policy, model: Model): Flow[] {
  const { resource, scope: namespace, podSelector } = policy.subject;
  if (typeof namespace !== 'string' || policy.doubt || policy.createdBy !== undefined || namesOneJob(policy)) return [];
  const selected = model.objects
    .ofType(CLUSTER_RUNTIME)
    .filter((runtime) => model.podsOf(runtime).some(({ labels }) => matches(podSelector, labels) === 'yes'))
    .filter((runtime) => model.objects.together(resource, runtime));
  const severity = selected.length > 0 ? severityUnder(policy, model) : undefined;
  if (!severity) return [];
  return selected.flatMap((runtime) => {
    const groups = model.podsOf(runtime).map((group) => ({ ...group, namespace }));
    const lookups = policy.egress ? groups.flatMap((group) => dnsFlows(group, model)) : [];
    const flows = [...ownTraffic(runtimeIn(runtime), groups), ...lookups];
    return flows.map((flow) => ({ ...atMost(severity, flow), evidence: podSelector.field.keySpan }));
  });
}

function namesOneJob({ subject: { podSelector } }: Policy): boolean {
  return podSelector.requirements.some(({ key, operator }) => key === JOBSET_NAME && operator === 'In');
}

/** How sure it is that such jobs run in the namespace. Undefined where the files show its TrainJobs already. */
function severityUnder({ subject: { podSelector }, resource }: Policy, { objects }: Model): Severity | undefined {
  const { namespace } = resource;
  if (podSelector.requirements.some(isPositive)) return 'warning';
  if (objects.ofType(TRAIN_JOB, namespace).length > 0) return undefined;
  const isForTraining = objects
    .namespaceLabels(namespace, resource)
    .all.some(({ key, value }) => key.startsWith(`${GROUP}/`) || value === PROFILE_LABEL.value);
  return isForTraining || objects.ofType(NOTEBOOK, namespace).length > 0 ? 'warning' : 'info';
}

function runtimeIn(resource: Resource): Runtime {
  return { resource, spec: resource.root.get('spec') };
}

function stepsOf(runtime: Runtime, groups: readonly PodGroup[]): Step[] {
  const steps = replicatedJobsOf(runtime).map(stepOf);
  return groups.map((group, at) => ({ step: steps[at], group }));
}

function ownTraffic(runtime: Runtime, groups: readonly PodGroup[]): Flow[] {
  return trainingFlows(runtime, stepsOf(runtime, groups), mayExceedOne(runtime.spec.get('mlPolicy', 'numNodes')));
}
