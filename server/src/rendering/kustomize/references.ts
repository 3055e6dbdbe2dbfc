/** The files and documents that the fields of a kustomization refer to. */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import type { SourceFile } from '../../manifests/source-file';
import { isWithin } from '../../util/paths';
import { BuildError, Unsupported } from '../failure';
import type { Inputs } from '../inputs';
import { findFetchedFolder, KEEP_A_COPY, REMOTE_FILE } from '../remote';
import type { BuildContext } from './build-context';
import { listDocuments, listInlineDocuments, listRoots } from './documents';
import { isRemote, KUSTOMIZATION_NAMES } from './kustomization';
import { getFileAt, isWebUrl, readRemoteReference, type RemoteReference } from './remote-urls';

type ReferenceBase = Pick<BuildContext, 'inputs' | 'folder'>;

export function findKustomizationIn(inputs: Inputs, folder: string): SourceFile | undefined {
  for (const name of KUSTOMIZATION_NAMES) {
    const file = inputs.find(posix.join(folder, name));
    if (file) return file;
  }
  return undefined;
}

/** @throws BuildError */
export function getReferencedFile(base: ReferenceBase, reference: Field, written = reference.text()): SourceFile {
  const { inputs } = base;
  const isUrl = written !== undefined && isWebUrl(written);
  const file = inputs.find(
    isUrl ? resolveRemote(inputs, reference, written, getFileAt(written)) : resolveReference(base, reference, written),
  );
  if (!file) throw new BuildError(reference.span, `"${written ?? ''}" does not exist or cannot be read`);
  return file;
}

/** @throws BuildError */
export function listReferencedDocuments(base: ReferenceBase, reference: Field): Field[] {
  return listRoots(listDocuments(getReferencedFile(base, reference))).map((root) => Field.root(root));
}

/**
 * The path of a file or folder, which lies in the cache if the reference is a URL.
 * @throws BuildError
 */
export function resolveReference(
  { inputs, folder }: ReferenceBase,
  reference: Field,
  written = reference.text(),
): string {
  if (!written) throw new BuildError(reference.span, 'a path is expected here');
  if (isRemote(written)) return resolveRemote(inputs, reference, written, readRemoteReference(written));
  if (/^([/\\]|\w:)/.test(written)) throw new BuildError(reference.span, `"${written}" is not a relative path`);
  const path = joinWithinSource(folder, written, reference);
  const refusal = inputs.refusePath?.(path);
  if (refusal !== undefined) throw new BuildError(reference.span, `"${written}" ${refusal}`);
  return path;
}

function resolveRemote(inputs: Inputs, reference: Field, written: string, found: RemoteReference | undefined): string {
  if (!found) throw new Unsupported(reference.span, `"${written}" names no git repository`, KEEP_A_COPY);
  const { remote, path } = found;
  return joinWithinSource(
    inputs.requireFetched(remote, reference.span),
    remote.kind === 'file' ? REMOTE_FILE : path,
    reference,
  );
}

/**
 * Joins a path, but refuses one that leaves a fetched repository, so that a remote base cannot read the user's files.
 */
function joinWithinSource(folder: string, relative: string, reference: Field): string {
  const path = posix.join(folder, relative).replace(/(?<=.)\/$/, '');
  const top = findFetchedFolder(folder);
  if (top !== undefined && (relative.includes('\\') || !isWithin(top, `${path}/`)))
    throw new BuildError(reference.span, `"${relative}" leads out of the repository that was fetched`);
  return path;
}

/** Whether an entry is a whole document rather than a path. Some lists hold both. */
export function isInline(field: Field): boolean {
  return /\n|: |^\{/.test(field.string() ?? '');
}

/** @throws BuildError */
export function listInlineRoots({ node, span }: Field): Node[] {
  if (node?.kind !== 'scalar') throw new BuildError(span, 'YAML text is expected here');
  return listRoots(listInlineDocuments(node));
}
