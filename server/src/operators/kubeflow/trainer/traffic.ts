import { capped, type Severity } from '../../../config/severity';
import type { PodGroup } from '../../../model/endpoints';
import type { Flow } from '../../../model/flows';
import { collectiveFlows, mpiFlows, rendezvousFlows, undeclaredFlows } from '../../frameworks/job-traffic';
import { frameworkOf, INITIALIZERS, type Runtime } from './runtime';
import { RENDEZVOUS_PORT, type Step } from './steps';

const FLUX_BROKER_PORT = 8050;

/**
 * The traffic among the pods of one job. Initializers take no part in it.
 * @param hasManyNodes It asks for several nodes, which is the only sign of traffic when no framework is known.
 */
export function trainingFlows(runtime: Runtime, steps: readonly Step[], hasManyNodes: boolean): Flow[] {
  const working = steps.filter(({ step }) => !INITIALIZERS.has(step ?? ''));
  const groups = working.map(({ group }) => group);
  const known = frameworkFlows(runtime, working);
  if (!known) return hasManyNodes ? collectiveFlows(groups, 'warning') : undeclaredFlows(groups, 'info');
  const hasOtherSteps = working.some(({ step, group }) => step !== 'trainer' && group.role !== 'node');
  return hasOtherSteps ? [...known, ...undeclaredFlows(groups, 'info')] : known;
}

export function atMost(severity: Severity, flow: Flow): Flow {
  return { ...flow, need: { ...flow.need, severity: capped(flow.need.severity, severity) } };
}

function frameworkFlows(runtime: Runtime, steps: readonly Step[]): Flow[] | undefined {
  const framework = frameworkOf(runtime);
  const nodes = steps.map(({ group }) => group).filter(({ role }) => role === 'node');
  const trainer: PodGroup | undefined = steps.find(({ step }) => step === 'trainer')?.group ?? nodes[0];
  if (!framework || !trainer) return undefined;
  if (framework === 'mpi')
    return mpiFlows(
      trainer,
      nodes.filter((node) => node !== trainer),
      [22, 2222],
    );
  const isConfirmed = framework === 'torch' || framework === 'jax';
  return [
    ...collectiveFlows([trainer], isConfirmed ? 'error' : 'warning'),
    ...rendezvousFlows([trainer], trainer, framework === 'flux' ? FLUX_BROKER_PORT : RENDEZVOUS_PORT),
  ];
}
