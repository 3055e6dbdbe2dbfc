import { PortSet } from '../../../kubernetes/ports';
import { ANY } from '../../../manifests/placeholders';
import { doubtsAbout } from '../../../manifests/unknown';
import { isPodGroup, type Pods } from '../../../model/endpoints';
import { assumed } from '../../../model/flows';
import { mayExceedOne } from '../../../model/pod-groups';
import { sshPortsOf } from '../../frameworks/job-traffic';
import { operatorPods } from '../../operator-pods';
import { familyPods, type JobFamily } from '../../recipes';
import type { Adapter, System } from '../../system';
import { JOBSET_NAME, restartAgentFlows, restartStrategyOf, subdomainServices } from '../job-set';
import { dataCacheOf } from './data-cache';
import { CLUSTER_RUNTIME, GROUP, RUNTIME, TRAIN_JOB, TRAINER } from './operator';
import { frameworkOf, runtimeNameOf, runtimeOf, stepOf } from './runtime';
import {
  awaitedStatusFlows,
  CALLERS,
  DEFAULT_PORT,
  STATUS_REASON,
  statusFlows,
  withStatusServer,
} from './status-server';
import { jobSetOf, replicatedJobsOf, trainJobDraft } from './steps';
import { flowsUnder, predictRuntime } from './templates';
import { trainingFlows } from './traffic';

const TRAINING = assumed('job', 'Training processes talk to each other on ports that the kernel picks.');
const STATUS = assumed('status', STATUS_REASON);

/** The TrainJobs that the SDK will submit to a namespace. */
const ANY_JOB: JobFamily = {
  kind: 'TrainJob',
  types: [TRAIN_JOB, RUNTIME, CLUSTER_RUNTIME],
  isFromSdk: true,
  noun: 'TrainJob',
  in: (namespace, model) => {
    const pods = familyPods('the pods of any TrainJob', namespace, { [JOBSET_NAME]: ANY });
    const reports = operatorPods(TRAINER, undefined, model).flatMap((to) =>
      statusPorts(to).map((port) => ({ from: pods, to, ports: PortSet.of(port), need: STATUS, admitAs: CALLERS })),
    );
    return {
      pods: [pods],
      demands: [{ from: pods, to: pods, ports: PortSet.ALL_TCP, need: TRAINING }, ...reports],
      caveats: ['Trainer puts no label of its own on pods, so they cover every JobSet here, and no data cache.'],
    };
  },
};

const predictTrainJob: Adapter = (resource, context) => {
  const runtime = runtimeOf(resource, context.objects);
  const steps = replicatedJobsOf(runtime).map((job) => ({
    step: stepOf(job),
    group: context.pods(trainJobDraft(resource, runtime, job)),
  }));
  const [set, groups] = [jobSetOf(runtime, resource.name), steps.map(({ group }) => group)];
  const cache = dataCacheOf(resource, steps, context);
  const asked = resource.root.get('spec', 'trainer', 'numNodes');
  const hasManyNodes = mayExceedOne(asked.exists ? asked : runtime.spec.get('mlPolicy', 'numNodes'));
  const sshPorts = frameworkOf(runtime) === 'mpi' ? groups.flatMap(sshPortsOf) : [];
  return {
    isJob: true,
    pods: [...groups, ...(cache.pods ?? [])],
    services: [...subdomainServices(resource, set), ...(cache.services ?? [])],
    doubts: doubtsAbout([...sshPorts, restartStrategyOf(set).unknown], resource),
    flows: (model) => [
      ...trainingFlows(runtime, steps, hasManyNodes),
      ...steps.flatMap(({ step, group }) => (step === 'trainer' ? statusFlows(group, model) : [])),
      ...restartAgentFlows(set, groups, model),
      ...(cache.flows?.(model) ?? []),
    ],
  };
};

const API = { versions: ['v1alpha1'], hasPodTemplates: true };

export const trainer: System = {
  ...TRAINER,
  kinds: {
    [TRAIN_JOB]: predictTrainJob,
    [CLUSTER_RUNTIME]: predictRuntime,
    [RUNTIME]: predictRuntime,
  },
  apis: { [GROUP]: API, [CLUSTER_RUNTIME]: { ...API, isClusterScoped: true } },
  jobTypes: ANY_JOB.types,
  liveTypes: [RUNTIME, CLUSTER_RUNTIME],
  families: [ANY_JOB],
  uses: runtimeNameOf,
  admit: withStatusServer,
  flowsOf: awaitedStatusFlows,
  flowsUnder,
};

function statusPorts(manager: Pods): number[] {
  if (!isPodGroup(manager)) return [DEFAULT_PORT];
  return manager.listeners.filter(({ purpose }) => purpose === 'status').map(({ port }) => port);
}
