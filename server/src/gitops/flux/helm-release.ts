import { posix } from 'node:path';
import { Field } from '../../manifests/field';
import { derivedNode } from '../../manifests/nodes';
import { isLiteral } from '../../manifests/placeholders';
import { nameSpan, resourcesIn, type Resource } from '../../manifests/resource';
import { BuildError } from '../../rendering/failure';
import { renderChart } from '../../rendering/helm/chart';
import type { Release } from '../../rendering/helm/release';
import type { Inputs } from '../../rendering/inputs';
import { buildKustomization, type BuiltObject } from '../../rendering/kustomize/build';
import { emptyMap } from '../../rendering/tree';
import { sha256 } from '../../util/digest';
import type { Steps } from '../../util/steps';
import type { DeployContext, Deployer, Reference } from '../deployer';
import { locateChart } from './charts';
import { addMetadata, ifLiteral, remoteCluster } from './common';
import { withPatches } from './overlay';
import { sourceReference } from './sources';
import { readValues } from './values';
import { dataReference } from './variables';

const LONGEST_NAME = 53;
const HASH_LENGTH = 12;

export const helmRelease: Deployer = {
  name: 'HelmRelease',
  deploysFolders: false,
  *deploy(entry, context) {
    const rendered = yield* render(entry, context);
    const built = rendered.flatMap(toBuiltObject);
    const objects = yield* addMetadata(yield* postRender(built, entry, context.inputs), entry);
    const options = { defaultNamespace: targetNamespaceOf(entry), provenance: 'helm' } as const;
    return [
      ...objects.flatMap(({ root, incomplete }) => resourcesIn(Field.root(root), { ...options, incomplete })),
      ...createNamespace(entry, rendered, context),
    ];
  },
  references(resource) {
    const spec = resource.root.get('spec');
    if (resource.kind === 'HelmChart') return [sourceReference(spec.get('sourceRef'), resource)];
    if (resource.kind !== 'HelmRelease') return [];
    const ref = spec.get('chartRef').exists ? spec.get('chartRef') : spec.get('chart', 'spec', 'sourceRef');
    const values = spec
      .get('valuesFrom')
      .items()
      .map((item) => dataReference(item, resource));
    return [sourceReference(ref, resource), ...values, ...namespaceToCreate(resource)];
  },
  cluster: remoteCluster,
  namespace: (entry) => ifLiteral(targetNamespaceOf(entry)),
};

function* render(entry: Resource, context: DeployContext): Steps<Resource[]> {
  const { inputs } = context;
  const { folder, valuesFiles } = locateChart(entry, context);
  const release: Release = {
    chart: folder,
    name: releaseNameOf(entry),
    namespace: targetNamespaceOf(entry),
    values: [...valuesFiles, readValues(entry, context)],
    replacesDefaults: valuesFiles.length > 0,
  };
  try {
    return yield* renderChart(inputs, release, nameSpan(entry));
  } catch (error) {
    // A chart may well insist on the values that could not be read, which is no fault of the repository.
    const isExcused = error instanceof BuildError && error.details.kind === 'failed' && inputs.failures.length > 0;
    throw isExcused ? new BuildError(error.at, error.message, { ...error.details, kind: 'unsupported' }) : error;
  }
}

function targetNamespaceOf({ root, namespace }: Resource): string {
  return root.get('spec', 'targetNamespace').text() || namespace;
}

function releaseNameOf({ root, name: own }: Resource): string {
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
    const root = Field.root(withPatches(emptyMap(renderer.span), renderer.get('kustomize')));
    result = yield* buildKustomization(inputs, { root, folder: posix.dirname(entry.file.path) }, result);
  }
  return result;
}

function namespaceToCreate(entry: Resource): Reference[] {
  const creates = entry.root.get('spec', 'install', 'createNamespace').boolean() === true;
  return creates ? [{ type: 'Namespace', namespace: '', name: targetNamespaceOf(entry) }] : [];
}

/** Helm leaves a namespace alone that is there already. */
function createNamespace(entry: Resource, rendered: readonly Resource[], { find }: DeployContext): Resource[] {
  const { span } = entry.root.get('spec', 'install', 'createNamespace');
  return namespaceToCreate(entry)
    .filter((each) => !find(each) && !rendered.some(({ kind, name }) => kind === 'Namespace' && name === each.name))
    .map(({ name }) => derivedNode({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { name } } }, span))
    .flatMap((root) => resourcesIn(Field.root(root), { defaultNamespace: '', provenance: 'helm' }));
}
