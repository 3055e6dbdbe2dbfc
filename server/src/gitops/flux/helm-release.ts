import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import { deriveNode } from '../../manifests/nodes';
import { isLiteral } from '../../manifests/placeholders';
import { getNameSpan, readResources, type Resource } from '../../manifests/resource';
import { BuildError } from '../../rendering/failure';
import { renderChart } from '../../rendering/helm/chart';
import type { Release } from '../../rendering/helm/release';
import type { Inputs } from '../../rendering/inputs';
import { buildKustomization, type BuiltObject } from '../../rendering/kustomize/build';
import { makeEmptyMap } from '../../rendering/tree';
import { sha256 } from '../../util/digest';
import type { Steps } from '../../util/steps';
import type { DeployContext, Deployer, Reference } from '../deployer';
import { locateChart } from './charts';
import { addMetadata, findRemoteCluster, keepIfLiteral } from './common';
import { withPatches } from './overlay';
import { getSourceReference } from './sources';
import { readValues } from './values';
import { getDataReference } from './variables';

const LONGEST_NAME = 53;
const HASH_LENGTH = 12;

export const helmRelease: Deployer = {
  name: 'HelmRelease',
  deploysFolders: false,
  *deploy(entry, context) {
    const rendered = yield* renderRelease(entry, context);
    const built = rendered.flatMap(toBuiltObject);
    const objects = yield* addMetadata(yield* postRender(built, entry, context.inputs), entry);
    const options = { defaultNamespace: getTargetNamespace(entry), provenance: 'helm' } as const;
    return [
      ...objects.flatMap(({ root, incomplete }) => readResources(Field.root(root), { ...options, incomplete })),
      ...createNamespace(entry, rendered, context),
    ];
  },
  references(resource) {
    const spec = resource.root.get('spec');
    if (resource.kind === 'HelmChart') return [getSourceReference(spec.get('sourceRef'), resource)];
    if (resource.kind !== 'HelmRelease') return [];
    const ref = spec.get('chartRef').exists ? spec.get('chartRef') : spec.get('chart', 'spec', 'sourceRef');
    const values = spec
      .get('valuesFrom')
      .items()
      .map((item) => getDataReference(item, resource));
    return [getSourceReference(ref, resource), ...values, ...listNamespacesToCreate(resource)];
  },
  cluster: findRemoteCluster,
  namespace: (entry) => keepIfLiteral(getTargetNamespace(entry)),
};

function* renderRelease(entry: Resource, context: DeployContext): Steps<Resource[]> {
  const { inputs } = context;
  const { folder, valuesFiles } = locateChart(entry, context);
  const release: Release = {
    chart: folder,
    name: getReleaseName(entry),
    namespace: getTargetNamespace(entry),
    values: [...valuesFiles, readValues(entry, context)],
    replacesDefaults: valuesFiles.length > 0,
  };
  try {
    return yield* renderChart(inputs, release, getNameSpan(entry));
  } catch (error) {
    // A chart may well insist on the values that could not be read, which is no fault of the repository.
    const isExcused = error instanceof BuildError && error.details.kind === 'failed' && inputs.failures.length > 0;
    throw isExcused ? new BuildError(error.at, error.message, { ...error.details, kind: 'unsupported' }) : error;
  }
}

function getTargetNamespace({ root, namespace }: Resource): string {
  return root.get('spec', 'targetNamespace').text() || namespace;
}

function getReleaseName({ root, name: own }: Resource): string {
  const target = root.get('spec', 'targetNamespace').text();
  const name = root.get('spec', 'releaseName').text() || (target ? `${target}-${own}` : own);
  if (name.length <= LONGEST_NAME || !isLiteral(name)) return name;
  return `${name.slice(0, LONGEST_NAME - HASH_LENGTH - 1)}-${sha256(name).slice(0, HASH_LENGTH)}`;
}

function toBuiltObject({ root: { node }, incomplete }: Resource): BuiltObject[] {
  return node ? [{ root: node, incomplete }] : [];
}

function* postRender(objects: readonly BuiltObject[], entry: Resource, inputs: Inputs): Steps<readonly BuiltObject[]> {
  let result = objects;
  for (const renderer of entry.root.get('spec', 'postRenderers').items()) {
    const root = Field.root(withPatches(makeEmptyMap(renderer.span), renderer.get('kustomize')));
    result = yield* buildKustomization(inputs, { root, folder: posix.dirname(entry.file.path) }, result);
  }
  return result;
}

function listNamespacesToCreate(entry: Resource): Reference[] {
  const creates = entry.root.get('spec', 'install', 'createNamespace').boolean() === true;
  return creates ? [{ type: 'Namespace', namespace: '', name: getTargetNamespace(entry) }] : [];
}

/** The Namespace that `createNamespace` adds. Helm leaves alone a namespace that is there already. */
function createNamespace(entry: Resource, rendered: readonly Resource[], { find }: DeployContext): Resource[] {
  const { span } = entry.root.get('spec', 'install', 'createNamespace');
  return listNamespacesToCreate(entry)
    .filter((each) => !find(each) && !rendered.some(({ kind, name }) => kind === 'Namespace' && name === each.name))
    .map(({ name }) => deriveNode({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { name } } }, span))
    .flatMap((root) => readResources(Field.root(root), { defaultNamespace: '', provenance: 'helm' }));
}
