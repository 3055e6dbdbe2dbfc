import { PortSet } from '../../../kubernetes/ports';
import { ANY } from '../../../manifests/placeholders';
import { doubtUnknowns } from '../../../manifests/unknown';
import { isPodGroup, type Pods } from '../../../model/endpoints';
import { assumeNeed } from '../../../model/flows';
import { mayExceedOne } from '../../../model/pod-groups';
import { listSshPorts } from '../../frameworks/job-traffic';
import { makeFamilyPods, type JobFamily } from '../../generation';
import { listOperatorPods } from '../../operator-pods';
import type { Adapter, System } from '../../system';
import { getRestartStrategy, JOBSET_NAME, predictRestartAgentFlows, predictSubdomainServices } from '../job-set';
import { predictDataCache } from './data-cache';
import { CLUSTER_RUNTIME, RUNTIME, TRAIN_JOB, TRAINER, TRAINER_GROUP } from './operator';
import { findFramework, findRuntimeName, findStep, getRuntime } from './runtime';
import {
  CALLERS,
  DEFAULT_PORT,
  predictAwaitedStatusFlows,
  predictStatusFlows,
  STATUS_REASON,
  withStatusServer,
} from './status-server';
import { draftTrainJobPods, getJobSet, listReplicatedJobs } from './steps';
import { predictFlowsUnder, predictRuntime } from './templates';
import { predictTrainingFlows } from './traffic';

const TRAINING = assumeNeed('job', 'Training processes talk to each other on ports that the kernel picks.');
const STATUS = assumeNeed('status', STATUS_REASON);

/** The TrainJobs that the SDK will submit to a namespace. */
const ANY_JOB: JobFamily = {
  kind: 'TrainJob',
  types: [TRAIN_JOB, RUNTIME, CLUSTER_RUNTIME],
  isFromSdk: true,
  noun: 'TrainJob',
  in: (namespace, model) => {
    const pods = makeFamilyPods('the pods of any TrainJob', namespace, { [JOBSET_NAME]: ANY });
    const reports = listOperatorPods(TRAINER, undefined, model).flatMap((to) =>
      listStatusPorts(to).map((port) => ({ from: pods, to, ports: PortSet.of(port), need: STATUS, admitAs: CALLERS })),
    );
    return {
      pods: [pods],
      demands: [{ from: pods, to: pods, ports: PortSet.ALL_TCP, need: TRAINING }, ...reports],
      caveats: ['Trainer puts no label of its own on pods, so they cover every JobSet here, and no data cache.'],
    };
  },
};

const predictTrainJob: Adapter = (resource, context) => {
  const runtime = getRuntime(resource, context.objects);
  const steps = listReplicatedJobs(runtime).map((job) => ({
    step: findStep(job),
    group: context.pods(draftTrainJobPods(resource, runtime, job)),
  }));
  const [set, groups] = [getJobSet(runtime, resource.name), steps.map(({ group }) => group)];
  const cache = predictDataCache(resource, steps, context);
  const asked = resource.root.get('spec', 'trainer', 'numNodes');
  const hasManyNodes = mayExceedOne(asked.exists ? asked : runtime.spec.get('mlPolicy', 'numNodes'));
  const sshPorts = findFramework(runtime) === 'mpi' ? groups.flatMap(listSshPorts) : [];
  return {
    isJob: true,
    pods: [...groups, ...(cache.pods ?? [])],
    services: [...predictSubdomainServices(resource, set), ...(cache.services ?? [])],
    doubts: doubtUnknowns([...sshPorts, getRestartStrategy(set).unknown], resource),
    flows: (model) => [
      ...predictTrainingFlows(runtime, steps, hasManyNodes),
      ...steps.flatMap(({ step, group }) => (step === 'trainer' ? predictStatusFlows(group, model) : [])),
      ...predictRestartAgentFlows(set, groups, model),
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
  apis: { [TRAINER_GROUP]: API, [CLUSTER_RUNTIME]: { ...API, isClusterScoped: true } },
  jobTypes: ANY_JOB.types,
  liveTypes: [RUNTIME, CLUSTER_RUNTIME],
  families: [ANY_JOB],
  uses: findRuntimeName,
  admit: withStatusServer,
  predictPodFlows: predictAwaitedStatusFlows,
  predictFlowsUnder,
};

function listStatusPorts(manager: Pods): number[] {
  if (!isPodGroup(manager)) return [DEFAULT_PORT];
  return manager.listeners.filter(({ purpose }) => purpose === 'status').map(({ port }) => port);
}
