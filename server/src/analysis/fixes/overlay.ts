import { posix } from 'node:path';
import { printPolicies } from '../../generate/generate';
import { append } from '../../manifests/edits/edit';
import { Field } from '../../manifests/field';
import type { Splice } from '../../manifests/source-file';
import { kustomizationDocument } from '../../rendering/kustomize/documents';
import { setting } from '../../rendering/kustomize/kustomization';
import { firstFreeName } from '../../util/words';
import type { Candidate } from '../findings';
import { splicesFor } from '../splices';
import type { Workspace } from '../workspace';

/** Writes a candidate's new file into the overlay of its environment, and lists it there. */
export function splicesInOverlay(
  workspace: Workspace,
  { edits, newFile, environment }: Candidate,
): Splice[] | undefined {
  const [root] = environment ? workspace.rootKustomizations(environment) : [];
  const file = root === undefined ? undefined : workspace.file(root);
  const node = file && kustomizationDocument(file)?.root;
  if (!node || !newFile) return undefined;
  const pathOf = (stem: string): string => posix.join(posix.dirname(file.path), `${stem}.yaml`);
  const path = pathOf(firstFreeName(newFile.stem, (stem) => workspace.exists(pathOf(stem))));
  const listing = append(setting(Field.root(node), 'resources'), posix.basename(path));
  const splices = splicesFor(workspace, [...edits, listing]);
  return splices && [...splices, { file: { path, text: '' }, start: 0, end: 0, text: printPolicies(newFile.objects) }];
}
