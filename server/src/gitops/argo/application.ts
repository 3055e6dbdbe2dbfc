/** An Argo CD Application deploys its sources to one destination. */
import { Field } from '../../manifests/field';
import { deriveNode, type Node } from '../../manifests/nodes';
import { getIdentity, readResources, type Resource } from '../../manifests/resource';
import { BuildError } from '../../rendering/failure';
import { makeEmptyMap, withValue } from '../../rendering/tree';
import type { Steps } from '../../util/steps';
import type { DeployContext, Deployer } from '../deployer';
import { findPodNamespace, nameCluster } from './destination';
import { deploySource, listSources } from './sources';

export const application: Deployer = {
  name: 'Argo CD Application',
  deploysFolders: true,
  deploy: deployApplication,
  cluster: ({ root }) => nameCluster(root.get('spec', 'destination')),
  deploysController,
  namespace: (entry) => findPodNamespace(entry, entry.root.get('spec')),
};

/** What people call Argo CD's own installation, as the last part of a path or as a name. */
const CONTROLLER_NAME = /(argo-?cd|gitops|bootstrap)[^/]*$/;

function* deployApplication(entry: Resource, { inputs, defaultNamespace }: DeployContext): Steps<Resource[]> {
  const spec = entry.root.get('spec');
  const sources = listSources(spec);
  if (sources.length === 0) throw new BuildError(spec.span, 'the Application has no source');
  const namespace = spec.get('destination', 'namespace').text() || defaultNamespace;
  let resources = createManagedNamespace(spec);
  for (const source of sources) {
    const own = (yield* inputs.run(deploySource(source, { inputs, entry, namespace }))) ?? [];
    // Of an object that several sources define, Argo CD keeps the last.
    const replaced = new Set(own.map(getIdentity));
    resources = [...resources.filter((resource) => !replaced.has(getIdentity(resource))), ...own];
  }
  return resources;
}

function deploysController({ name, root }: Resource): boolean {
  const paths = listSources(root.get('spec')).map((source) => source.get('path').text() ?? '');
  return [name, ...paths].some((text) => CONTROLLER_NAME.test(text.replace(/\/+$/, '')));
}

/** The Namespace for `managedNamespaceMetadata`. `CreateNamespace` alone says nothing about a namespace's labels. */
function createManagedNamespace(spec: Field): Resource[] {
  const [name, policy] = [spec.get('destination', 'namespace'), spec.get('syncPolicy')];
  const managed = policy.get('managedNamespaceMetadata').node;
  if (!name.text() || managed?.kind !== 'map' || !policy.get('syncOptions').texts().includes('CreateNamespace=true'))
    return [];
  const fields: Record<string, Node> = {
    apiVersion: deriveNode('v1', name.span),
    kind: deriveNode('Namespace', name.span),
    metadata: withValue(managed, 'name', name.node),
  };
  const root = Object.entries(fields).reduce(
    (map, [key, value]) => withValue(map, key, value),
    makeEmptyMap(name.span),
  );
  return readResources(Field.root(root), { defaultNamespace: '' });
}
