/** The kustomization that Flux builds: the folder's own or a generated one, edited as the spec says. */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import { deriveNode, type MapNode, type Node } from '../../manifests/nodes';
import { BuildError } from '../../rendering/failure';
import type { Inputs, Kustomization } from '../../rendering/inputs';
import { readKustomization } from '../../rendering/kustomize/build';
import { readSetting } from '../../rendering/kustomize/kustomization';
import { findKustomizationIn } from '../../rendering/kustomize/references';
import { makeEmptyMap, withEntry, withValue } from '../../rendering/tree';
import { unique } from '../../util/collections';
import { isWithin, listFoldersAbove } from '../../util/paths';
import { IGNORED } from './source-ignore';

const REPLACED = { targetNamespace: 'namespace', namePrefix: 'namePrefix', nameSuffix: 'nameSuffix' };

/** @throws BuildError */
export function buildKustomizationFor(
  inputs: Inputs,
  spec: Field,
  folder: string,
  isIgnored: (path: string) => boolean,
): Kustomization {
  const found = findKustomizationIn(inputs, folder);
  const file = found && !isIgnored(found.path) ? found : undefined;
  const own = file && readKustomization(inputs, file);
  const path = spec.get('path');
  const base = file
    ? own?.root.node
    : deriveNode({ resources: listResources(inputs, path, folder, isIgnored) }, path.span);
  let root = base?.kind === 'map' ? base : makeEmptyMap(path.span);
  for (const [from, to] of Object.entries(REPLACED)) {
    const { entry, exists } = spec.get(from);
    if (entry && exists) root = withEntry(root, { ...entry, key: readSetting(Field.root(root), to).key });
  }
  const skipsMissing = spec.get('ignoreMissingComponents').boolean() === true;
  const components = spec
    .get('components')
    .items()
    .filter((item) => !skipsMissing || findKustomizationIn(inputs, posix.join(folder, item.text() ?? '')));
  root = withMore(root, 'components', components);
  return { root: Field.root(withPatches(root, spec)), folder, ...(file && { path: file.path }) };
}

/** Adds the patches and images of a Kustomization's spec, or of a post-renderer. */
export function withPatches(kustomization: MapNode, spec: Field): MapNode {
  let root = withMore(kustomization, 'patches', spec.get('patches').items());
  // Older versions of the API spell these two as YAML, where a kustomization has text.
  const asText = (field: Field): Field => Field.root(deriveNode(JSON.stringify(field.json() ?? null), field.span));
  root = withMore(root, 'patchesStrategicMerge', spec.get('patchesStrategicMerge').items().map(asText));
  const jsonPatches = spec
    .get('patchesJson6902')
    .items()
    .map((item) =>
      item.node?.kind === 'map' ? Field.root(withValue(item.node, 'patch', asText(item.get('patch')).node)) : item,
    );
  root = withMore(root, 'patchesJson6902', jsonPatches);
  return spec.get('images').items().reduce(withImage, root);
}

/**
 * The resources that Flux generates for a folder: each YAML file at any depth, or its folder if that has a
 * kustomization.
 */
function listResources(inputs: Inputs, path: Field, folder: string, isIgnored: (path: string) => boolean): string[] {
  const files = inputs.listFilesBelow(folder);
  const kept = files.filter((file) => !isIgnored(file));
  if (kept.length === 0) {
    const reason = files.length > 0 ? IGNORED : 'does not exist or holds no YAML';
    throw new BuildError(path.span, `"${path.text() ?? '.'}" ${reason}`);
  }
  const resources = kept
    .filter((file) => /\.ya?ml$/.test(file))
    .map(
      (file) =>
        listFoldersAbove(file).findLast((each) => isWithin(folder, each) && findKustomizationIn(inputs, each)) ?? file,
    );
  return unique(resources).map((resource) => `./${posix.relative(folder, resource)}`);
}

function withMore(root: MapNode, key: string, more: readonly Field[]): MapNode {
  return more.length === 0 ? root : withListItems(root, key, [...readSetting(Field.root(root), key).items(), ...more]);
}

export function withListItems(root: MapNode, key: string, fields: readonly Field[]): MapNode {
  const list = readSetting(Field.root(root), key);
  const { file, start, end } = list.span;
  const items = fields.flatMap(({ node }): Node[] => (node ? [node] : []));
  return withValue(root, list.key, { kind: 'list', items, file, start, end, derived: true });
}

/** Adds an entry to `images`, or merges it into the entry that the kustomization already has for that image. */
function withImage(root: MapNode, image: Field): MapNode {
  const images = readSetting(Field.root(root), 'images').items();
  const old = images.find((each) => each.get('name').text() === image.get('name').text());
  if (old?.node?.kind !== 'map' || image.node?.kind !== 'map') return withMore(root, 'images', [image]);
  const setsVersion = image.get('newTag').exists || image.get('digest').exists;
  const kept = old.node.entries.filter(({ key }) => !setsVersion || (key !== 'newTag' && key !== 'digest'));
  const merged = Field.root(image.node.entries.reduce(withEntry, { ...image.node, entries: kept }));
  return withListItems(root, 'images', images.with(images.indexOf(old), merged));
}
