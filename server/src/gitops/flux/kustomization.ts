import { posix } from 'node:path';
import type { Resource } from '../../manifests/resource';
import { buildKustomization, toResources } from '../../rendering/kustomize/build';
import { findKustomizationIn } from '../../rendering/kustomize/references';
import { isFetchedPath } from '../../rendering/remote';
import { isWithin } from '../../util/paths';
import type { Deployer } from '../deployer';
import { getPathInSource } from '../repositories';
import { addMetadata, findRemoteCluster, keepIfLiteral } from './common';
import { buildKustomizationFor } from './overlay';
import { IGNORED, makeIgnoreTest } from './source-ignore';
import { BOOTSTRAP_FILE, BOOTSTRAP_NAME, getSourceReference, locateArtifact } from './sources';
import { substituteVariables } from './substitution';
import { listVariableReferences, readVariables } from './variables';

export const fluxKustomization: Deployer = {
  name: 'Flux Kustomization',
  deploysFolders: true,
  *deploy(entry, context) {
    const { inputs, defaultNamespace } = context;
    const spec = entry.root.get('spec');
    const artifact = locateArtifact(spec.get('sourceRef'), entry, spec.get('path'), context);
    const folder = getPathInSource(artifact.top, spec.get('path').text() ?? '');
    const isIgnored = makeIgnoreTest(inputs, artifact);
    inputs.refusePath = (path) => {
      if (!isWithin(artifact.top, `${path}/`)) return isFetchedPath(path) ? undefined : 'leads out of the source';
      const file = inputs.find(path) ?? findKustomizationIn(inputs, path);
      return file && isIgnored(file.path) ? IGNORED : undefined;
    };
    const built = yield* buildKustomization(inputs, buildKustomizationFor(inputs, spec, folder, isIgnored));
    const variables = readVariables(entry, context, built);
    const substituted = variables ? yield* substituteVariables(built, variables) : built;
    return yield* toResources(yield* addMetadata(substituted, entry), defaultNamespace);
  },
  references: (resource) =>
    resource.kind === 'Kustomization'
      ? [getSourceReference(resource.root.get('spec', 'sourceRef'), resource), ...listVariableReferences(resource)]
      : [],
  cluster: findRemoteCluster,
  namespace: ({ root }) => keepIfLiteral(root.get('spec', 'targetNamespace').text()),
  mayDeployItself: holdsOwnFile,
  deploysController: (entry) => isBootstrap(entry) || holdsOwnFile(entry),
  isBootstrap,
};

function isBootstrap(entry: Resource): boolean {
  const { name, file, root } = entry;
  if (name === BOOTSTRAP_NAME || posix.basename(file.path) === BOOTSTRAP_FILE) return true;
  // A hand-written bootstrap deploys itself and its source. A short path could name a folder of any repository.
  const isDeepPath = /\w\/\w/.test(root.get('spec', 'path').text() ?? '');
  return isDeepPath && holdsOwnFile(entry) && /^kind: ["']?GitRepository\b/m.test(file.text);
}

function holdsOwnFile({ root, file }: Resource): boolean {
  return file.path.includes(posix.join('/', root.get('spec', 'path').text() ?? '', '/'));
}
