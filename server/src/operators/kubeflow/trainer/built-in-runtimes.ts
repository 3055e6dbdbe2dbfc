/** The ClusterTrainingRuntimes that Trainer ships, cut down to what bears on the network. */
import type { Json } from '../../../manifests/nodes';
import { STEP_LABEL } from './operator';

function makeJob(name: string, step: string | undefined, container: Record<string, Json> = {}): Json {
  const metadata = step === undefined ? undefined : { labels: { [STEP_LABEL]: step } };
  return { name, template: { metadata, spec: { template: { spec: { containers: [container] } } } } };
}

function makeInitializer(step: string, storageUri?: string): Json {
  return makeJob(step, step, storageUri === undefined ? {} : { env: [{ name: 'STORAGE_URI', value: storageUri }] });
}

function makeRuntime(mlPolicy: Json, ...replicatedJobs: Json[]): Json {
  return { mlPolicy, template: { spec: { replicatedJobs } } };
}

const NODE = makeJob('node', 'trainer');

const MPI = makeRuntime(
  { mpi: { runLauncherAsNode: true } },
  makeJob('node', undefined, { readinessProbe: { tcpSocket: { port: 2222 } } }),
  makeJob('launcher', 'trainer'),
);

function makeTorchtuneRuntime(model: string): Json {
  const dataset = makeInitializer('dataset-initializer', 'hf://tatsu-lab/alpaca');
  return makeRuntime({ torch: {} }, dataset, makeInitializer('model-initializer', `hf://${model}`), NODE);
}

/** The `spec` of each built-in runtime, by name. */
export const BUILT_IN_RUNTIMES: ReadonlyMap<string, Json> = new Map([
  ['torch-distributed', makeRuntime({ torch: {} }, NODE)],
  ['torch-distributed-with-cache', makeRuntime({ torch: {} }, makeInitializer('dataset-initializer'), NODE)],
  ['jax-distributed', makeRuntime({ jax: {} }, NODE)],
  ['xgboost-distributed', makeRuntime({ xgboost: {} }, NODE)],
  ['flux-distributed', makeRuntime({ flux: {} }, NODE)],
  ['deepspeed-distributed', MPI],
  ['mlx-distributed', MPI],
  ['mpi-distributed', MPI],
  ['torchtune-llama3.2-1b', makeTorchtuneRuntime('meta-llama/Llama-3.2-1B-Instruct')],
  ['torchtune-llama3.2-3b', makeTorchtuneRuntime('meta-llama/Llama-3.2-3B-Instruct')],
  ['torchtune-qwen2.5-1.5b', makeTorchtuneRuntime('Qwen/Qwen2.5-1.5B-Instruct')],
]);

/** A guess at an unknown runtime: every framework calls its job `node`, and initializers are named after their step. */
export function guessRuntime(initializers: readonly string[]): Json {
  return makeRuntime({}, ...initializers.map((step) => makeInitializer(step)), NODE);
}
