import { makeAddedLabels, makeOptionalLabels, type Label } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { ANY, HASH, INDEX } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { assumeIfUnknown, doubtUnknowns, dropUnknown } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { mayExceedOne, type PodDraft } from '../../model/pod-groups';
import { makeDerivedService, type Service } from '../../model/services';
import { predictApiServerFlow } from '../../traffic/accounts/api-server';
import { sum } from '../../util/collections';
import { defineFamilies } from '../described/family';
import { predictUndeclaredFlows } from '../frameworks/job-traffic';
import type { Adapter, System } from '../system';
import { hasManualSelector, listJobLabels } from '../workloads';

export const JOBSET_NAME = 'jobset.sigs.k8s.io/jobset-name';
const REPLICATED_JOB_NAME = 'jobset.sigs.k8s.io/replicatedjob-name';
const OCCASIONAL_LABELS = makeOptionalLabels('JobSet', {
  'jobset.sigs.k8s.io/job-restart-attempt': INDEX,
  'jobset.sigs.k8s.io/priority': ANY,
});

const RESTART_AGENT_IMAGE = /\bin-place-restart-agent\b/;
const AWAITING_RESTARTS = {
  reason: 'With InPlaceRestart, an agent in each pod watches the JobSet.',
  consequence: 'the restart agent never starts the worker',
};

export interface JobSet {
  readonly name: string;
  readonly spec: Field;
}

/** The pods of one item of `replicatedJobs`. */
export function draftReplicatedJobPods(set: JobSet, job: Field): PodDraft & { readonly role: string } {
  const role = job.get('name').text() ?? '';
  const spec = job.get('template', 'spec');
  const isManual = hasManualSelector(spec);
  const indexed = spec.get('completionMode').text() !== 'NonIndexed';
  const index = mayExceedOne(job.get('replicas')) ? INDEX : '0';
  const ofJob = listJobLabels(`${set.name}-${role}-${index}`, { indexed });
  return {
    role,
    template: spec.get('template'),
    overrides: [...listJobSetLabels(set, job, index), ...ofJob.filter(({ value }) => !isManual || value === INDEX)],
    parents: { 'the Job template': job.get('template', 'metadata', 'labels') },
    identity: { owner: { [JOBSET_NAME]: set.name }, role: { [REPLICATED_JOB_NAME]: role } },
    replicated: index === INDEX || mayExceedOne(spec.get('parallelism')),
    runsToCompletion: true,
  };
}

/** The headless Service that gives each pod its host name. */
export function predictSubdomainServices(resource: Resource, { name, spec }: JobSet): Service[] {
  const network = spec.get('network');
  if (assumeIfUnknown(network.get('enableDNSHostnames').boolean(), true) === false) return [];
  return [
    makeDerivedService(resource, network.get('subdomain').text() || name, { [JOBSET_NAME]: name }, { headless: true }),
  ];
}

export function getRestartStrategy({ spec }: JobSet): Field {
  return spec.get('failurePolicy', 'restartStrategy');
}

/** The restart agent's flows to the API server. It may be built into the worker, so only its own image is proof. */
export function predictRestartAgentFlows(set: JobSet, groups: readonly PodGroup[], model: Model): Flow[] {
  const strategy = getRestartStrategy(set);
  if (strategy.text() !== 'InPlaceRestart') return [];
  return groups.map((group) => {
    const showsAgent = group.containers.some((each) => RESTART_AGENT_IMAGE.test(each.get('image').text() ?? ''));
    const severity = showsAgent ? 'error' : 'warning';
    return predictApiServerFlow(group, { ...AWAITING_RESTARTS, severity }, strategy.span, model);
  });
}

function listJobSetLabels({ name, spec }: JobSet, job: Field, index: string): Label[] {
  const jobs = spec.get('replicatedJobs').items();
  const groupOf = (each: Field): string => each.get('groupName').text() ?? 'default';
  const group = jobs.filter((each) => groupOf(each) === groupOf(job));
  const indexAmong = (some: readonly Field[]): string =>
    index === INDEX ? INDEX : countReplicas(some.filter(({ step }) => step < job.step));
  const certain = makeAddedLabels('JobSet', {
    [JOBSET_NAME]: name,
    [REPLICATED_JOB_NAME]: job.get('name').text() ?? '',
    'jobset.sigs.k8s.io/replicatedjob-replicas': countReplicas([job]),
    'jobset.sigs.k8s.io/global-replicas': countReplicas(jobs),
    'jobset.sigs.k8s.io/job-index': index,
    'jobset.sigs.k8s.io/job-global-index': indexAmong(jobs),
    'jobset.sigs.k8s.io/job-key': HASH,
    'jobset.sigs.k8s.io/restart-attempt': INDEX,
    'jobset.sigs.k8s.io/jobset-uid': HASH,
    'jobset.sigs.k8s.io/group-name': groupOf(job),
    'jobset.sigs.k8s.io/group-replicas': countReplicas(group),
    'jobset.sigs.k8s.io/job-group-index': indexAmong(group),
    'jobset.sigs.k8s.io/coordinator': spec.get('coordinator').exists ? `${name}-${ANY}` : undefined,
  });
  return certain.concat(OCCASIONAL_LABELS);
}

/** How many Jobs these replicated jobs make. */
function countReplicas(jobs: readonly Field[]): string {
  const counts = jobs.map((job) =>
    job.get('replicas').exists ? (dropUnknown(job.get('replicas').integer()) ?? NaN) : 1,
  );
  return counts.some(Number.isNaN) ? INDEX : String(sum(counts));
}

const predictJobSet: Adapter = (resource, { pods }) => {
  const set = { name: resource.name, spec: resource.root.get('spec') };
  const groups = set.spec
    .get('replicatedJobs')
    .items()
    .map((job) => pods(draftReplicatedJobPods(set, job)));
  return {
    isJob: true,
    pods: groups,
    services: predictSubdomainServices(resource, set),
    doubts: doubtUnknowns([getRestartStrategy(set).unknown], resource),
    flows: (model) => [
      // A JobSet names no port, and only a coordinator shows that its pods talk at all.
      ...predictUndeclaredFlows(groups, set.spec.get('coordinator').exists ? 'warning' : 'info'),
      ...predictRestartAgentFlows(set, groups, model),
    ],
  };
};

const TYPE = 'JobSet.jobset.x-k8s.io';
const JOBSET = { id: 'jobset', name: 'JobSet' };

export const jobSet: System = {
  ...JOBSET,
  operator: { image: /\/jobset\/jobset([:@]|$)/, labels: { 'app.kubernetes.io/name': 'jobset' } },
  kinds: { [TYPE]: predictJobSet },
  apis: { 'jobset.x-k8s.io': { versions: ['v1alpha2', 'v1alpha1'], hasPodTemplates: true } },
  jobTypes: [TYPE],
  families: defineFamilies(JOBSET, {
    kind: TYPE,
    labels: { [JOBSET_NAME]: '$(name)' },
    pods: { job: {} },
    traffic: [{ shape: 'undeclared' }],
  }),
};
