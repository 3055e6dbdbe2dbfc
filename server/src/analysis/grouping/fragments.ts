/** Files beside a kustomization that it does not use at present, and that are not meant for `kubectl apply` either. */
import { posix } from 'node:path';
import { getType, type Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { STANDARD_TYPE } from '../../policy/dialects';
import type { GroupedFiles } from './files';

/** For each kind, a field that every whole object has, and that a patch seldom repeats. */
const TELLTALE_FIELDS = new Map([
  ...['Deployment', 'DaemonSet', 'StatefulSet', 'ReplicaSet'].map((kind) => [kind, ['spec', 'selector']] as const),
  ...['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'].map(
    (kind) => [kind, ['webhooks', 0, 'clientConfig']] as const,
  ),
  ['CustomResourceDefinition', ['spec', 'names']],
  [STANDARD_TYPE, ['spec', 'podSelector']],
  ['Service', ['spec']],
] as [string, readonly (string | number)[]][]);

/** Whether a file is a patch, or is commented out of the kustomization near it. `kustomizations` go by folder. */
export function isUnusedInput(
  file: SourceFile,
  kustomizations: ReadonlyMap<string, SourceFile>,
  files: GroupedFiles,
): boolean {
  const kustomization = findKustomizationNear(file, kustomizations);
  return (
    kustomization !== undefined &&
    (listCommentedOut(kustomization).includes(file.path) || isPatch(file, kustomizations, files))
  );
}

/** Whether a file near a kustomization looks like a patch. `kustomizations` go by folder. */
export function isPatch(
  file: SourceFile,
  kustomizations: ReadonlyMap<string, SourceFile>,
  files: GroupedFiles,
): boolean {
  const kustomization = findKustomizationNear(file, kustomizations);
  if (!kustomization) return false;
  const name = posix.relative(posix.dirname(kustomization.path), file.path);
  return (
    /(^|[^a-z])patch(es)?[^a-z]/i.test(name) ||
    /^[ -]*\$patch:/m.test(file.text) ||
    files.manifests(file).value.resources.some(isPartial)
  );
}

/** The files and folders that are commented out of a kustomization. */
export function listCommentedOut({ path: own, text }: SourceFile): string[] {
  return Array.from(text.matchAll(/^ *#[# ]*(?:- +(?:path: +)?|path: +)["']?([^\s"']+)/gm), ([, path = '']) =>
    posix.join(posix.dirname(own), path).replace(/\/$/, ''),
  );
}

function findKustomizationNear(
  { path }: SourceFile,
  kustomizations: ReadonlyMap<string, SourceFile>,
): SourceFile | undefined {
  if (kustomizations.size === 0) return undefined;
  const folder = posix.dirname(path);
  return kustomizations.get(folder) ?? kustomizations.get(posix.dirname(folder));
}

function isPartial(resource: Resource): boolean {
  const { kind, root, incomplete } = resource;
  const steps = TELLTALE_FIELDS.get(getType(resource)) ?? TELLTALE_FIELDS.get(kind);
  return !incomplete && steps !== undefined && root.get(...steps).node === undefined;
}
