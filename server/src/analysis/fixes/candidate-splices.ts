import { posix } from 'node:path';
import { printPolicies } from '../../generate/generate';
import { dropRepeatedEdits } from '../../generate/policy-value';
import { appendItem, type Edit } from '../../manifests/edits/edit';
import type { Splice } from '../../manifests/source-file';
import { LineMap } from '../../rendering/helm/template-map';
import { readSetting } from '../../rendering/kustomize/kustomization';
import { pickFirstFreeName } from '../../util/words';
import type { CandidateFix } from '../findings/finding';
import { BuildLayers } from '../generation/layers';
import { computeSplices } from '../splices';
import type { Workspace } from '../workspace';

/** The splices of some candidates together. A new file goes into the overlay of its environment, which lists it. */
export function computeCandidateSplices(
  workspace: Workspace,
  candidates: readonly CandidateFix[],
): Splice[] | undefined {
  const edits = candidates.flatMap((candidate) => candidate.edits).map((edit) => placeEdit(workspace, edit));
  const created = new Map<string, Splice>();
  for (const { newFile, environment } of candidates) {
    if (!newFile) continue;
    const overlay = environment && new BuildLayers(workspace, environment).findRootReading(newFile.beside);
    if (!overlay) return undefined;
    const { folder, kustomization } = overlay;
    const pathOf = (stem: string): string => posix.join(folder, `${stem}.yaml`);
    const path = pathOf(
      pickFirstFreeName(newFile.stem, (stem) => created.has(pathOf(stem)) || workspace.exists(pathOf(stem))),
    );
    if (kustomization) edits.push(appendItem(readSetting(kustomization, 'resources'), posix.basename(path)));
    created.set(path, { file: { path, text: '' }, start: 0, end: 0, text: printPolicies(newFile.objects) });
  }
  const ofText = candidates.flatMap(({ splices = [] }) => splices);
  if (edits.length === 0 && ofText.length > 0) return ofText;
  const ofValues = computeSplices(workspace, candidates.length > 1 ? dropRepeatedEdits(edits) : edits);
  return ofValues && [...ofValues, ...ofText, ...created.values()];
}

/** An edit or, if its template cannot take it, the same edit of the values that the template copies. */
function placeEdit(workspace: Workspace, edit: Edit): Edit {
  const { template } = edit.field.span.file;
  const redirected = template instanceof LineMap ? template.redirect(edit) : undefined;
  return redirected && !computeSplices(workspace, [edit]) ? redirected : edit;
}
