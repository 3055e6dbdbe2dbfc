/** An Argo CD Application deploys its sources to one destination. */
import { Field } from '../../manifests/field';
import { derivedNode, type Node } from '../../manifests/nodes';
import { identityOf, resourcesIn, type Resource } from '../../manifests/resource';
import { BuildError } from '../../rendering/failure';
import { emptyMap, withValue } from '../../rendering/tree';
import type { Steps } from '../../util/steps';
import type { DeployContext, Deployer } from '../deployer';
import { nameCluster, podNamespaceOf } from './destination';
import { deploySource, sourcesOf } from './sources';

export const application: Deployer = {
  name: 'Argo CD Application',
  deploysFolders: true,
  deploy: deployApplication,
  cluster: ({ root }) => nameCluster(root.get('spec', 'destination')),
  deploysController,
  namespace: (entry) => podNamespaceOf(entry, entry.root.get('spec')),
};

/** What people call Argo CD's own installation, as the last part of a path or as a name. */
const CONTROLLER_NAME = /(argo-?cd|gitops|bootstrap)[^/]*$/;

function* deployApplication(entry: Resource, { inputs, defaultNamespace }: DeployContext): Steps<Resource[]> {
  const spec = entry.root.get('spec');
  const sources = sourcesOf(spec);
  if (sources.length === 0) throw new BuildError(spec.span, 'the Application has no source');
  const namespace = spec.get('destination', 'namespace').text() || defaultNamespace;
  let resources = createManagedNamespace(spec);
  for (const source of sources) {
    const own = (yield* inputs.run(deploySource(source, { inputs, entry, namespace }))) ?? [];
    // Of an object that several sources define, Argo CD keeps the last.
    const replaced = new Set(own.map(identityOf));
    resources = [...resources.filter((resource) => !replaced.has(identityOf(resource))), ...own];
  }
  return resources;
}

function deploysController({ name, root }: Resource): boolean {
  const paths = sourcesOf(root.get('spec')).map((source) => source.get('path').text() ?? '');
  return [name, ...paths].some((text) => CONTROLLER_NAME.test(text.replace(/\/+$/, '')));
}

/** `CreateNamespace` alone leaves a namespace that exists as it is, and so says nothing about its labels. */
function createManagedNamespace(spec: Field): Resource[] {
  const [name, policy] = [spec.get('destination', 'namespace'), spec.get('syncPolicy')];
  const managed = policy.get('managedNamespaceMetadata').node;
  if (!name.text() || managed?.kind !== 'map' || !policy.get('syncOptions').texts().includes('CreateNamespace=true'))
    return [];
  const fields: Record<string, Node> = {
    apiVersion: derivedNode('v1', name.span),
    kind: derivedNode('Namespace', name.span),
    metadata: withValue(managed, 'name', name.node),
  };
  const root = Object.entries(fields).reduce((map, [key, value]) => withValue(map, key, value), emptyMap(name.span));
  return resourcesIn(Field.root(root), { defaultNamespace: '' });
}
