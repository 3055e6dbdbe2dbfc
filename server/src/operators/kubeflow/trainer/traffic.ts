import { capSeverity, type Severity } from '../../../config/severity';
import type { PodGroup } from '../../../model/endpoints';
import type { Flow } from '../../../model/flows';
import {
  predictCollectiveFlows,
  predictMpiFlows,
  predictRendezvousFlows,
  predictUndeclaredFlows,
} from '../../frameworks/job-traffic';
import { findFramework, INITIALIZERS, type Runtime } from './runtime';
import { RENDEZVOUS_PORT, type TrainerStep } from './steps';

const FLUX_BROKER_PORT = 8050;

/**
 * The traffic among the pods of one job. Initializers take no part in it.
 * @param hasManyNodes The job asks for several nodes, which is the only sign of traffic when no framework is known.
 */
export function predictTrainingFlows(runtime: Runtime, steps: readonly TrainerStep[], hasManyNodes: boolean): Flow[] {
  const working = steps.filter(({ step }) => !INITIALIZERS.has(step ?? ''));
  const groups = working.map(({ group }) => group);
  const known = predictFrameworkFlows(runtime, working);
  if (!known) return hasManyNodes ? predictCollectiveFlows(groups, 'warning') : predictUndeclaredFlows(groups, 'info');
  const hasOtherSteps = working.some(({ step, group }) => step !== 'trainer' && group.role !== 'node');
  return hasOtherSteps ? [...known, ...predictUndeclaredFlows(groups, 'info')] : known;
}

export function capFlowSeverity(severity: Severity, flow: Flow): Flow {
  return { ...flow, need: { ...flow.need, severity: capSeverity(flow.need.severity, severity) } };
}

function predictFrameworkFlows(runtime: Runtime, steps: readonly TrainerStep[]): Flow[] | undefined {
  const framework = findFramework(runtime);
  const nodes = steps.map(({ group }) => group).filter(({ role }) => role === 'node');
  const trainer: PodGroup | undefined = steps.find(({ step }) => step === 'trainer')?.group ?? nodes[0];
  if (!framework || !trainer) return undefined;
  if (framework === 'mpi')
    return predictMpiFlows(
      trainer,
      nodes.filter((node) => node !== trainer),
      [22, 2222],
    );
  const isConfirmed = framework === 'torch' || framework === 'jax';
  return [
    ...predictCollectiveFlows([trainer], isConfirmed ? 'error' : 'warning'),
    ...predictRendezvousFlows([trainer], trainer, framework === 'flux' ? FLUX_BROKER_PORT : RENDEZVOUS_PORT),
  ];
}
