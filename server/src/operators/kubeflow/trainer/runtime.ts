import { Field } from '../../../manifests/field';
import { deriveNode } from '../../../manifests/nodes';
import { getType, type Resource } from '../../../manifests/resource';
import type { ObjectName, Objects } from '../../../model/objects';
import { BUILT_IN_RUNTIMES, guessRuntime } from './built-in-runtimes';
import { STEP_LABEL, TRAIN_JOB, TRAINER_GROUP } from './operator';

const FRAMEWORKS = ['torch', 'jax', 'xgboost', 'mpi', 'flux'] as const;

/** For each initializer's step, its key under a TrainJob's `spec.initializer`. */
export const INITIALIZERS: ReadonlyMap<string, string> = new Map([
  ['dataset-initializer', 'dataset'],
  ['model-initializer', 'model'],
]);

export interface Runtime {
  readonly spec: Field;
  /** The runtime's manifest. Undefined if it is not in the workspace. */
  readonly resource?: Resource;
  /** The runtime is neither in the workspace nor built in, so its spec is a guess. */
  readonly guessed?: boolean;
}

/** The runtime that a TrainJob refers to. Neither kind of runtime falls back to the other. */
export function findRuntimeName(resource: Resource): ObjectName | undefined {
  if (getType(resource) !== TRAIN_JOB) return undefined;
  const reference = resource.root.get('spec', 'runtimeRef');
  const kind = reference.get('kind').text() ?? 'ClusterTrainingRuntime';
  return {
    kind,
    namespace: kind === 'TrainingRuntime' ? resource.namespace : '',
    name: reference.get('name').text() ?? '',
  };
}

export function getRuntime(job: Resource, objects: Objects): Runtime {
  const spec = job.root.get('spec');
  const { kind = '', namespace = '', name = '' } = findRuntimeName(job) ?? {};
  const group = spec.get('runtimeRef', 'apiGroup').text() ?? TRAINER_GROUP;
  const resource =
    group === TRAINER_GROUP ? objects.resolve(job, `${kind}.${TRAINER_GROUP}`, namespace, name) : undefined;
  if (resource) return { resource, spec: resource.root.get('spec') };
  const builtIn =
    group === TRAINER_GROUP && kind === 'ClusterTrainingRuntime' ? BUILT_IN_RUNTIMES.get(name) : undefined;
  const asked = [...INITIALIZERS].flatMap(([step, key]) => (spec.get('initializer', key).exists ? step : []));
  const cause = spec.get('runtimeRef', 'name').span;
  return { spec: Field.root(deriveNode(builtIn ?? guessRuntime(asked), cause)), guessed: !builtIn };
}

export function findFramework({ spec }: Runtime): (typeof FRAMEWORKS)[number] | undefined {
  return FRAMEWORKS.find((framework) => spec.get('mlPolicy', framework).exists);
}

export function findStep(replicatedJob: Field): string | undefined {
  return replicatedJob.get('template', 'metadata', 'labels', STEP_LABEL).text();
}
