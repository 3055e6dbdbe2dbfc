import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import type { SourceFile } from '../../manifests/source-file';
import { stepThrough, type Steps } from '../../util/steps';
import { Inputs, type BuildFiles } from '../inputs';
import { findKustomizationDocument } from './documents';
import { isRemote, readSetting, readSettingItems } from './kustomization';
import { findKustomizationIn, resolveReference } from './references';

/** The kustomizations that no other one builds on. Of those that include each other in a circle, the first counts. */
export function* listUnusedKustomizations(
  kustomizations: readonly SourceFile[],
  files: BuildFiles,
): Steps<SourceFile[]> {
  const inputs = new Inputs(files);
  const used = new Set<string>();
  for (const start of kustomizations) {
    if (used.has(start.path)) continue;
    const pending = [start];
    for (const file of pending) {
      const bases = (yield* listBases(file, inputs)).filter(({ path }) => !used.has(path) && path !== start.path);
      for (const { path } of bases) used.add(path);
      pending.push(...bases);
    }
  }
  return kustomizations.filter(({ path }) => !used.has(path));
}

/** Whether a kustomization is a Component, which only has meaning within the kustomization that names it. */
export function isComponent(kustomization: SourceFile): boolean {
  const root = findKustomizationDocument(kustomization)?.root;
  return root !== undefined && readSetting(Field.root(root), 'kind').text() === 'Component';
}

function* listBases(file: SourceFile, inputs: Inputs): Steps<SourceFile[]> {
  const root = findKustomizationDocument(file)?.root;
  const entries = root
    ? readSettingItems(Field.root(root), 'resources', 'bases', 'components', 'generators', 'transformers')
    : [];
  const bases: SourceFile[] = [];
  const note = (entry: Field): void => {
    // A remote base cannot build on a kustomization of the workspace.
    if (isRemote(entry.text() ?? '')) return;
    const path = resolveReference({ inputs, folder: posix.dirname(file.path) }, entry);
    const base = inputs.find(path) ? undefined : findKustomizationIn(inputs, path);
    if (base) bases.push(base);
  };
  yield* stepThrough(entries, (entry) => inputs.attempt(() => note(entry)));
  return bases;
}
