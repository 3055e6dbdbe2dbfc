/** The ClusterTrainingRuntimes that Trainer ships, cut down to what bears on the network. */
import type { Json } from '../../../manifests/nodes';
import { STEP_LABEL } from './operator';

function job(name: string, step: string | undefined, container: Record<string, Json> = {}): Json {
  const metadata = step === undefined ? undefined : { labels: { [STEP_LABEL]: step } };
  return { name, template: { metadata, spec: { template: { spec: { containers: [container] } } } } };
}

function initializer(step: string, storageUri?: string): Json {
  return job(step, step, storageUri === undefined ? {} : { env: [{ name: 'STORAGE_URI', value: storageUri }] });
}

function runtime(mlPolicy: Json, ...replicatedJobs: Json[]): Json {
  return { mlPolicy, template: { spec: { replicatedJobs } } };
}

const NODE = job('node', 'trainer');

const MPI = runtime(
  { mpi: { runLauncherAsNode: true } },
  job('node', undefined, { readinessProbe: { tcpSocket: { port: 2222 } } }),
  job('launcher', 'trainer'),
);

function torchtune(model: string): Json {
  const dataset = initializer('dataset-initializer', 'hf://tatsu-lab/alpaca');
  return runtime({ torch: {} }, dataset, initializer('model-initializer', `hf://${model}`), NODE);
}

/** The `spec` of each, by name. */
export const BUILT_IN_RUNTIMES: ReadonlyMap<string, Json> = new Map([
  ['torch-distributed', runtime({ torch: {} }, NODE)],
  ['torch-distributed-with-cache', runtime({ torch: {} }, initializer('dataset-initializer'), NODE)],
  ['jax-distributed', runtime({ jax: {} }, NODE)],
  ['xgboost-distributed', runtime({ xgboost: {} }, NODE)],
  ['flux-distributed', runtime({ flux: {} }, NODE)],
  ['deepspeed-distributed', MPI],
  ['mlx-distributed', MPI],
  ['mpi-distributed', MPI],
  ['torchtune-llama3.2-1b', torchtune('meta-llama/Llama-3.2-1B-Instruct')],
  ['torchtune-llama3.2-3b', torchtune('meta-llama/Llama-3.2-3B-Instruct')],
  ['torchtune-qwen2.5-1.5b', torchtune('Qwen/Qwen2.5-1.5B-Instruct')],
]);

/** Every framework calls its replicated job `node`, and initializers are named after their step. */
export function guessedRuntime(initializers: readonly string[]): Json {
  return runtime({}, ...initializers.map((step) => initializer(step)), NODE);
}
