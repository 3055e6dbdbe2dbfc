/** How a TrainJob changes the pods of its runtime. Each release of Trainer has another field for it. */
import { appendItem, setField, type Edit } from '../../../manifests/edits/edit';
import type { Field } from '../../../manifests/field';
import type { MetadataMap } from '../../../model/pod-groups';

export interface Patches {
  /** Partial pod templates, in the order in which they apply. */
  readonly templates: readonly Field[];
  readonly containers: readonly Field[];
  /** The label maps of the Job and the JobSet, which do not reach the pods. */
  readonly jobLabels: readonly Field[];
  readonly jobSetLabels: readonly Field[];
}

/** What the `spec` of a TrainJob says about one replicated job. */
export function getPatchesFor(spec: Field, role: string): Patches {
  const aimed = (list: string): Field[] =>
    spec
      .get(list)
      .items()
      .filter((item) => item.get('targetJobs').named(role));
  const jobSets = spec
    .get('runtimePatches')
    .items()
    .map((patch) => patch.get('trainingRuntimeSpec', 'template'));
  const jobs = jobSets.flatMap((jobSet) => jobSet.get('spec', 'replicatedJobs').named(role)?.get('template') ?? []);
  const templates = [...aimed('podTemplateOverrides'), ...jobs.map((job) => job.get('spec', 'template'))];
  const podSpecs = [...aimed('podSpecOverrides'), ...templates.map((template) => template.get('spec'))];
  return {
    templates,
    containers: podSpecs.flatMap((podSpec) =>
      ['containers', 'initContainers'].flatMap((key) => podSpec.get(key).items()),
    ),
    jobLabels: jobs.map(getMetadataLabels),
    jobSetLabels: [spec.get('labels'), ...jobSets.map(getMetadataLabels)],
  };
}

export function getMetadataLabels(object: Field): Field {
  return object.get('metadata', 'labels');
}

/** Labels or annotates the pods of one replicated job from within the TrainJob, in the field that its release has. */
export function patchMetadata(spec: Field, role: string, map: MetadataMap, key: string, value: string): Edit {
  const last = getPatchesFor(spec, role).templates.at(-1);
  if (last) return setField(last.get('metadata', map, key), value);
  const metadata = { [map]: { [key]: value } };
  if (['podTemplateOverrides', 'labels', 'annotations'].some((olderField) => spec.get(olderField).exists)) {
    return appendItem(spec.get('podTemplateOverrides'), { targetJobs: [{ name: role }], metadata });
  }
  const replicatedJobs = [{ name: role, template: { spec: { template: { metadata } } } }];
  // No two patches may have the same manager.
  const manager = `jobnet/${role}`;
  return appendItem(spec.get('runtimePatches'), {
    manager,
    trainingRuntimeSpec: { template: { spec: { replicatedJobs } } },
  });
}
