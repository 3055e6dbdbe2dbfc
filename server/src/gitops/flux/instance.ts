/** The Flux Operator bootstraps a cluster by making a source and a Kustomization from a FluxInstance's `sync`. */
import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import { deriveNode, type Json } from '../../manifests/nodes';
import { getType, type Resource } from '../../manifests/resource';
import { buildKustomization, toResources, type BuiltObject } from '../../rendering/kustomize/build';
import { makeEmptyMap } from '../../rendering/tree';
import type { Deployer, Reference } from '../deployer';
import { fluxKustomization } from './kustomization';
import { withListItems } from './overlay';

export const fluxInstance: Deployer = {
  name: 'FluxInstance',
  deploysFolders: true,
  *deploy(entry, context) {
    const patches = entry.root.get('spec', 'kustomize', 'patches');
    // Patches without a target are for the controllers, which are in no file.
    const targeted = patches.items().filter((patch) => patch.get('target').exists);
    const root = Field.root(withListItems(makeEmptyMap(patches.span), 'patches', targeted));
    const folder = posix.dirname(entry.file.path);
    const objects = syncs(entry)
      ? yield* buildKustomization(context.inputs, { root, folder }, buildObjectsFor(entry))
      : [];
    const [source, kustomization] = yield* toResources(objects, entry.namespace);
    if (!source || !kustomization) return [];
    const find = (reference: Reference): Resource | undefined =>
      reference.type === getType(source) ? source : context.find(reference);
    // The Kustomization is deployed here and not followed, since its folder usually holds the FluxInstance again.
    return [source, ...(yield* fluxKustomization.deploy(kustomization, { ...context, find }))];
  },
  deploysController: syncs,
  isBootstrap: syncs,
};

function syncs({ root }: Resource): boolean {
  return root.get('spec', 'sync').exists;
}

function buildObjectsFor({ root, namespace }: Resource): BuiltObject[] {
  const sync = root.get('spec', 'sync');
  const [kind, url, ref, path] = ['kind', 'url', 'ref', 'path'].map((key) => sync.get(key).text());
  const name = sync.get('name').text() ?? namespace;
  const create = (group: string, type: string | undefined, spec: Json, cause: Field): BuiltObject => ({
    root: deriveNode(
      { apiVersion: `${group}.toolkit.fluxcd.io/v1`, kind: type, metadata: { name, namespace }, spec },
      cause.span,
    ),
    incomplete: false,
  });
  return [
    create('source', kind, { url, ref: kind === 'GitRepository' ? { name: ref } : { tag: ref } }, sync.get('url')),
    create('kustomize', 'Kustomization', { path, sourceRef: { kind, name } }, sync.get('path')),
  ];
}
