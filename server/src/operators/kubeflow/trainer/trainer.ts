import { doubtsAbout } from '../../../manifests/unknown';
import { mayExceedOne } from '../../../model/pod-groups';
import { sshPortsOf } from '../../frameworks/job-traffic';
import type { Adapter, System } from '../../system';
import { restartAgentFlows, restartStrategyOf, subdomainServices } from '../job-set';
import { ANY_JOB } from './any-job';
import { dataCacheOf } from './data-cache';
import { CLUSTER_RUNTIME, GROUP, RUNTIME, TRAIN_JOB, TRAINER } from './operator';
import { frameworkOf, runtimeNameOf, runtimeOf, stepOf } from './runtime';
import { awaitedStatusFlows, statusFlows, withStatusServer } from './status-server';
import { jobSetOf, replicatedJobsOf, trainJobDraft } from './steps';
import { flowsUnder, predictRuntime } from './templates';
import { trainingFlows } from './traffic';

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
