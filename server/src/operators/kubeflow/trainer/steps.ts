/** The pods that a runtime gives a TrainJob, or would give one that is in no file. */
import { addedLabels, writtenLabels, type Label } from '../../../kubernetes/labels';
import { Field } from '../../../manifests/field';
import { derivedNode } from '../../../manifests/nodes';
import { ANY, placeholder } from '../../../manifests/placeholders';
import type { Resource } from '../../../manifests/resource';
import { assumeIfUnknown } from '../../../manifests/unknown';
import type { PodGroup } from '../../../model/endpoints';
import { addedPort, mayExceedOne, type PodDraft } from '../../../model/pod-groups';
import { replicatedJobDraft, type JobSet } from '../job-set';
import { TRAINER } from './operator';
import { labelsOf, patchesFor, patchMetadata, type Patches } from './patches';
import { frameworkOf, INITIALIZERS, stepOf, type Runtime } from './runtime';

export const RENDEZVOUS_PORT = 29500;

/** What can be said about the place of a Job in a JobSet whose other Jobs are not known. */
const COUNTED = /^jobset\.sigs\.k8s\.io\/(.*replicas|.*index|group-name)$/;

export interface Step {
  /** `trainer` or an initializer. Undefined for a replicated job with no step label. */
  readonly step: string | undefined;
  readonly group: PodGroup;
}

export function jobSetOf({ spec }: Runtime, name: string): JobSet {
  return { name, spec: spec.get('template', 'spec') };
}

export function replicatedJobsOf({ spec }: Runtime): Field[] {
  return spec.get('template', 'spec', 'replicatedJobs').items();
}

export function trainJobDraft({ root, name }: Resource, runtime: Runtime, job: Field): PodDraft {
  const spec = root.get('spec');
  const base = replicatedJobDraft(jobSetOf(runtime, name), job);
  const { role, overrides = [] } = base;
  const patches = patchesFor(spec, role);
  const step = stepOf(job);
  const meetsHere = ['torch', 'jax', 'xgboost'].includes(frameworkOf(runtime) ?? '') && step === 'trainer';
  return {
    ...base,
    overrides: [
      ...patches.templates.map(labelsOf).flatMap(writtenLabels),
      ...gangLabels(runtime, name),
      ...overrides.map((label) => (runtime.guessed && COUNTED.test(label.key) ? { ...label, value: ANY } : label)),
    ],
    partlyUnknown: runtime.guessed,
    labelsAt: runtime.resource && runtime.resource.provenance !== 'cluster' ? undefined : null,
    labelAlone: (key, value) => patchMetadata(spec, role, 'labels', key, value),
    annotateAlone: (key, value) => patchMetadata(spec, role, 'annotations', key, value),
    annotations: patches.templates.map((template) => template.get('metadata', 'annotations')),
    parents: runtime.guessed ? {} : parentsOf(runtime, job, patches),
    extraContainers: [...patches.containers, ...overridesOf(spec, step)],
    extraPorts: meetsHere && spec.get('trainer').exists ? [addedPort(undefined, RENDEZVOUS_PORT)] : [],
    replicated: isSized(runtime, job) ? hasManyNodes(runtime, spec.get('trainer', 'numNodes')) : base.replicated,
  };
}

/** Any TrainJob may choose its name and its number of nodes, and one of a cluster-wide runtime its namespace too. */
export function templateDraft(runtime: Runtime, job: Field): PodDraft {
  const name = placeholder('TrainJob');
  const base = replicatedJobDraft(jobSetOf(runtime, name), job);
  return {
    ...base,
    overrides: [...gangLabels(runtime, name), ...(base.overrides ?? [])],
    parents: parentsOf(runtime, job),
    namespace: runtime.resource?.namespace || ANY,
    replicated: isSized(runtime, job) || base.replicated,
    hypothetical: true,
  };
}

function gangLabels({ spec }: Runtime, name: string): Label[] {
  const isGang = spec.get('podGroupPolicy', 'coscheduling').exists;
  return addedLabels(TRAINER.name, { 'scheduling.x-k8s.io/pod-group': isGang ? name : undefined });
}

function parentsOf({ spec, resource }: Runtime, job: Field, patches?: Patches): PodDraft['parents'] {
  return {
    'the Job template': [labelsOf(job.get('template')), ...(patches?.jobLabels ?? [])],
    'the JobSet': [labelsOf(spec.get('template')), ...(patches?.jobSetLabels ?? [])],
    // For a template, the runtime is the resource itself.
    'the runtime': resource && patches ? labelsOf(resource.root) : [],
  };
}

/** The fields of a TrainJob that replace those of a step's container. */
function overridesOf(spec: Field, step: string | undefined): Field[] {
  if (step === 'trainer') return [spec.get('trainer')];
  const key = INITIALIZERS.get(step ?? '');
  if (key === undefined) return [];
  const initializer = spec.get('initializer', key);
  const uri = initializer.get('storageUri');
  const env = [{ name: 'STORAGE_URI', value: uri.text() }];
  return uri.exists ? [initializer, Field.root(derivedNode({ env }, uri.span))] : [initializer];
}

/** With MPI, `numNodes` sizes the job named `node`, while the trainer step is the launcher. */
function isSized(runtime: Runtime, job: Field): boolean {
  return frameworkOf(runtime) === 'mpi' ? job.get('name').text() === 'node' : stepOf(job) === 'trainer';
}

function hasManyNodes({ spec, guessed }: Runtime, asked: Field): boolean {
  const count = asked.exists ? asked : spec.get('mlPolicy', 'numNodes');
  const launcherIsNode = assumeIfUnknown(spec.get('mlPolicy', 'mpi', 'runLauncherAsNode').boolean(), false);
  // An unknown runtime may have any number of nodes, or a launcher beside them.
  return guessed === true || (mayExceedOne(count) && !(launcherIsNode && count.integer() === 2));
}
