/** The pods that a runtime gives a TrainJob, or would give one that is in no file. */
import { makeAddedLabels, readLabels, type Label } from '../../../kubernetes/labels';
import { Field } from '../../../manifests/field';
import { deriveNode } from '../../../manifests/nodes';
import { ANY, makePlaceholder } from '../../../manifests/placeholders';
import type { Resource } from '../../../manifests/resource';
import { assumeIfUnknown } from '../../../manifests/unknown';
import type { PodGroup } from '../../../model/endpoints';
import { makeAddedPort, mayExceedOne, type PodDraft } from '../../../model/pod-groups';
import { draftReplicatedJobPods, type JobSet } from '../job-set';
import { TRAINER } from './operator';
import { getMetadataLabels, getPatchesFor, patchMetadata, type Patches } from './patches';
import { findFramework, findStep, INITIALIZERS, type Runtime } from './runtime';

export const RENDEZVOUS_PORT = 29500;

/** The labels that count Jobs, whose values are unknown when the JobSet's other Jobs are not known. */
const COUNTED = /^jobset\.sigs\.k8s\.io\/(.*replicas|.*index|group-name)$/;

export interface TrainerStep {
  /** `trainer` or an initializer. Undefined for a replicated job with no step label. */
  readonly step: string | undefined;
  readonly group: PodGroup;
}

export function getJobSet({ spec }: Runtime, name: string): JobSet {
  return { name, spec: spec.get('template', 'spec') };
}

export function listReplicatedJobs({ spec }: Runtime): Field[] {
  return spec.get('template', 'spec', 'replicatedJobs').items();
}

export function draftTrainJobPods({ root, name }: Resource, runtime: Runtime, job: Field): PodDraft {
  const spec = root.get('spec');
  const base = draftReplicatedJobPods(getJobSet(runtime, name), job);
  const { role, replicated, overrides = [] } = base;
  const patches = getPatchesFor(spec, role);
  const step = findStep(job);
  const meetsHere = ['torch', 'jax', 'xgboost'].includes(findFramework(runtime) ?? '') && step === 'trainer';
  return {
    ...base,
    overrides: [
      ...patches.templates.map(getMetadataLabels).flatMap(readLabels),
      ...listGangLabels(runtime, name),
      ...overrides.map((label) => (runtime.guessed && COUNTED.test(label.key) ? { ...label, value: ANY } : label)),
    ],
    partlyUnknown: runtime.guessed,
    labelsAt: runtime.resource && runtime.resource.provenance !== 'cluster' ? undefined : null,
    labelAlone: (key, value) => patchMetadata(spec, role, 'labels', key, value),
    annotateAlone: (key, value) => patchMetadata(spec, role, 'annotations', key, value),
    annotations: patches.templates.map((template) => template.get('metadata', 'annotations')),
    parents: runtime.guessed ? {} : getParents(runtime, job, patches),
    extraContainers: [...patches.containers, ...listOverrides(spec, step)],
    extraPorts: meetsHere && spec.get('trainer').exists ? [makeAddedPort(undefined, RENDEZVOUS_PORT)] : [],
    replicated: isSized(runtime, job) ? hasManyNodes(runtime, spec.get('trainer', 'numNodes')) : replicated,
  };
}

/**
 * The pods of a runtime for any TrainJob, whose name and size are unknown, as is the namespace if it is cluster-wide.
 */
export function draftTemplatePods(runtime: Runtime, job: Field): PodDraft {
  const name = makePlaceholder('TrainJob');
  const base = draftReplicatedJobPods(getJobSet(runtime, name), job);
  return {
    ...base,
    overrides: [...listGangLabels(runtime, name), ...(base.overrides ?? [])],
    parents: getParents(runtime, job),
    namespace: runtime.resource?.namespace || ANY,
    replicated: isSized(runtime, job) || base.replicated,
    hypothetical: true,
  };
}

function listGangLabels({ spec }: Runtime, name: string): Label[] {
  const isGang = spec.get('podGroupPolicy', 'coscheduling').exists;
  return makeAddedLabels(TRAINER.name, { 'scheduling.x-k8s.io/pod-group': isGang ? name : undefined });
}

function getParents({ spec, resource }: Runtime, job: Field, patches?: Patches): PodDraft['parents'] {
  return {
    'the Job template': [getMetadataLabels(job.get('template')), ...(patches?.jobLabels ?? [])],
    'the JobSet': [getMetadataLabels(spec.get('template')), ...(patches?.jobSetLabels ?? [])],
    // With no TrainJob, the runtime is the resource itself, whose labels are implied.
    'the runtime': resource && patches ? getMetadataLabels(resource.root) : [],
  };
}

/** The fields of a TrainJob that replace those of a step's container. */
function listOverrides(spec: Field, step: string | undefined): Field[] {
  if (step === 'trainer') return [spec.get('trainer')];
  const key = INITIALIZERS.get(step ?? '');
  if (key === undefined) return [];
  const initializer = spec.get('initializer', key);
  const uri = initializer.get('storageUri');
  const env = [{ name: 'STORAGE_URI', value: uri.text() }];
  return uri.exists ? [initializer, Field.root(deriveNode({ env }, uri.span))] : [initializer];
}

/** Whether `numNodes` sizes a job. With MPI that is the job named `node`, while the trainer step is the launcher. */
function isSized(runtime: Runtime, job: Field): boolean {
  return findFramework(runtime) === 'mpi' ? job.get('name').text() === 'node' : findStep(job) === 'trainer';
}

function hasManyNodes({ spec, guessed }: Runtime, asked: Field): boolean {
  const count = asked.exists ? asked : spec.get('mlPolicy', 'numNodes');
  const launcherIsNode = assumeIfUnknown(spec.get('mlPolicy', 'mpi', 'runLauncherAsNode').boolean(), false);
  // An unknown runtime may have any number of nodes, or a launcher beside them.
  return guessed === true || (mayExceedOne(count) && !(launcherIsNode && count.integer() === 2));
}
