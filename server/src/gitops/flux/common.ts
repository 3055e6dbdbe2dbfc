/** The fields that a Kustomization and a HelmRelease share. */
import { Field } from '../../manifests/field';
import { deriveNode } from '../../manifests/nodes';
import { isLiteral } from '../../manifests/placeholders';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { BuiltObject } from '../../rendering/kustomize/build';
import { addPairs } from '../../rendering/kustomize/metadata';
import { BuildObject } from '../../rendering/kustomize/objects';
import type { Steps } from '../../util/steps';

/** Flux labels every object with its entry point, but only on these kinds can a selector look for those labels. */
const SELECTED_KINDS = new Set(['Namespace', 'Pod', 'Service']);

/** Adds `commonMetadata` and Flux's own labels to each object's metadata, and neither to templates nor to selectors. */
export function* addMetadata(built: readonly BuiltObject[], entry: Resource): Steps<readonly BuiltObject[]> {
  const objects = built.map(({ root, incomplete }) => new BuildObject(root, incomplete));
  const add = (targets: readonly BuildObject[], key: string, pairs: Field): Steps =>
    addPairs(targets, pairs, [{ path: `metadata/${key}`, create: true }]);
  for (const key of ['labels', 'annotations']) yield* add(objects, key, entry.root.get('spec', 'commonMetadata', key));
  const { group, name, namespace } = entry;
  const marks = deriveNode({ [`${group}/name`]: name, [`${group}/namespace`]: namespace }, getNameSpan(entry));
  yield* add(
    objects.filter(({ id }) => SELECTED_KINDS.has(id.kind)),
    'labels',
    Field.root(marks),
  );
  return objects;
}

/** The name of the cluster that `kubeConfig` leads to, taken from the Secret or ConfigMap that holds the kubeconfig. */
export function findRemoteCluster({ root, namespace }: Resource): string | undefined {
  const kubeConfig = root.get('spec', 'kubeConfig');
  const name = kubeConfig.get('secretRef', 'name').text() ?? kubeConfig.get('configMapRef', 'name').text();
  if (name === undefined) return undefined;
  return name.replace(/-?kube-?config$|^kube-?config-/, '') || namespace;
}

/** A namespace, or undefined if it holds a placeholder and so could be any. */
export function keepIfLiteral(namespace: string | undefined): string | undefined {
  return namespace && isLiteral(namespace) ? namespace : undefined;
}
