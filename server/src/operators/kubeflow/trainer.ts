import { addedLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { INDEX } from '../../manifests/placeholders';
import { nameSpan, type Resource } from '../../manifests/resource';
import { isPodGroup, type PodGroup } from '../../model/endpoints';
import { flowsAmong, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { mayExceedOne } from '../../model/pod-groups';
import { jobLabels } from '../core/workloads';
import { operatorPods } from '../operator-pods';
import type { Adapter, AdapterContext, System } from '../system';

const JOBSET_NAME = 'jobset.sigs.k8s.io/jobset-name';
const REPLICATED_JOB_NAME = 'jobset.sigs.k8s.io/replicatedjob-name';
const STATUS_PORT = 10443;

const trainJob: Adapter = (resource, context) => {
  const reference = resource.root.get('spec', 'runtimeRef');
  const kind = reference.get('kind').text() ?? 'ClusterTrainingRuntime';
  const namespace = kind === 'TrainingRuntime' ? resource.namespace : '';
  const type = `${kind}.trainer.kubeflow.org`;
  const runtime = context.objects.resolve(resource, type, namespace, reference.get('name').text() ?? '');
  const jobs = runtime?.root.get('spec', 'template', 'spec', 'replicatedJobs').items() ?? [reference];
  const pods = jobs.map((job) => stepPods(resource, job, runtime ? (job.get('name').text() ?? '') : 'node', context));
  const need = {
    severity: 'error',
    reason: 'Training processes talk to each other on ports that the kernel picks.',
    consequence: 'training hangs',
  } as const;
  return { isJob: true, pods, flows: (model) => [...flowsAmong(pods, need), ...statusFlows(resource, pods, model)] };
};

function stepPods({ name, root }: Resource, job: Field, role: string, { pods }: AdapterContext): PodGroup {
  const identity = { owner: { [JOBSET_NAME]: name }, role: { [REPLICATED_JOB_NAME]: role } };
  return pods({
    role,
    template: job.get('template', 'spec', 'template'),
    overrides: [
      ...addedLabels('JobSet', { ...identity.owner, ...identity.role }),
      ...jobLabels(`${name}-${role}-${INDEX}`, { indexed: true }),
    ],
    parents: { 'the Job template': job.get('template', 'metadata', 'labels') },
    identity,
    replicated: mayExceedOne(root.get('spec', 'trainer', 'numNodes')),
    runsToCompletion: true,
  });
}

function statusFlows(resource: Resource, groups: readonly PodGroup[], model: Model): Flow[] {
  const need = {
    kind: 'status',
    severity: 'warning',
    reason: 'Training pods report their progress to the status server.',
    consequence: 'the TrainJob shows no progress',
  } as const;
  const admitAs = [
    { namespaceSelector: {}, podSelector: { matchExpressions: [{ key: JOBSET_NAME, operator: 'Exists' }] } },
  ];
  const [ports, evidence] = [PortSet.of(STATUS_PORT), nameSpan(resource)];
  return operatorPods(trainer, resource, model)
    .filter(isPodGroup)
    .flatMap((to) => groups.map((from) => ({ from, to, ports, need, resource, evidence, admitAs })));
}

export const trainer: System = {
  id: 'trainer',
  name: 'Kubeflow Trainer',
  operator: { image: /trainer-controller-manager\b/ },
  kinds: { 'TrainJob.trainer.kubeflow.org': trainJob },
};
