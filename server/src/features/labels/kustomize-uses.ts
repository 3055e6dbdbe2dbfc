/** The `labelSelector` of a patch or a replacement, which sees the labels that objects have midway through a build. */
import type { Workspace } from '../../analysis/workspace';
import { Labels, readLabels } from '../../kubernetes/labels';
import { getWholePiece } from '../../kubernetes/spelling';
import { Field } from '../../manifests/field';
import type { SourceFile } from '../../manifests/source-file';
import { Inputs, type BuildFiles, type PatchTargetTest } from '../../rendering/inputs';
import { buildKustomization, readKustomization } from '../../rendering/kustomize/build';
import { describeId, getId } from '../../rendering/kustomize/objects';
import { listTermsAbout } from '../../rendering/kustomize/selector-text';
import { unique } from '../../util/collections';
import { Deferred, runToEnd } from '../../util/steps';
import type { CarriedLabel, LabelUse } from './uses';
import type { LabelWord } from './words';

export function listKustomizeUses({ key, value }: LabelWord, workspace: Workspace): LabelUse[] {
  return listLabelTests(workspace).flatMap(({ selector, object }) => {
    const terms = listTermsAbout(key, selector.text() ?? '');
    const asks = (candidate: string): boolean =>
      (value === undefined || candidate === value) &&
      terms.some(({ values }) => values?.includes(candidate) ?? value === undefined);
    const root = Field.root(object);
    const own = root.get('metadata', 'labels', key).text();
    if (own === undefined || !asks(own)) return [];
    // An object's label and the same one on its pods are one label to whoever wrote the selector.
    const labels = listLabelMapsIn(root).flatMap((map): CarriedLabel[] => {
      const all = Labels.NONE.with(readLabels(map));
      const label = all.get(key);
      return label?.value === own ? [{ label, target: { id: describeId(getId(object)), labels: all } }] : [];
    });
    return [{ word: { key, value, piece: getWholePiece(selector, false), isInSelectorText: true }, labels }];
  });
}

/** Every time that a build tries a selector on an object, in an order that outlasts an edit. */
export function listLabelTests(workspace: Workspace): PatchTargetTest[] {
  const roots = unique(workspace.listEnvironments().flatMap((each) => workspace.listRootKustomizations(each)));
  return roots
    .flatMap((path) => workspace.file(path) ?? [])
    .filter((root) => {
      // A build of no objects is quick, and reads every file that could hold a selector.
      const { read } = buildForInputs(root, {
        ...workspace.buildFiles,
        manifests: (file) => Deferred.of({ file, resources: [], problems: [] }),
      });
      return [...read.values()].some((file) => /labelSelector["']?:\s*(?!match)[^\s{]/i.test(file?.text ?? ''));
    })
    .flatMap((root) => buildForInputs(root, workspace.buildFiles).labelTests);
}

function buildForInputs(root: SourceFile, files: BuildFiles): Inputs {
  const inputs = new Inputs(files);
  inputs.find(root.path);
  const kustomization = readKustomization(inputs, root);
  if (kustomization) runToEnd(buildKustomization(inputs, kustomization));
  return inputs;
}

/** The label maps of an object and of every template in it. */
function listLabelMapsIn(field: Field): Field[] {
  if (field.key === 'metadata') return [field.get('labels')];
  return [...field.entries(), ...field.items()].flatMap(listLabelMapsIn);
}
