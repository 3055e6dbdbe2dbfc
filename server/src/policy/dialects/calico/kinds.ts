import type { Resource } from '../../../manifests/resource';

export const PUBLIC_GROUP = 'projectcalico.org';
/** The group in which Calico stores its kinds. An object that is written there gets no defaults, and fewer checks. */
const STORAGE_GROUP = 'crd.projectcalico.org';

export const API_VERSIONS = [`${PUBLIC_GROUP}/v3`, `${STORAGE_GROUP}/v1`];

export function listTypes(kind: string): string[] {
  return [PUBLIC_GROUP, STORAGE_GROUP].map((group) => `${kind}.${group}`);
}

export function isStoredDirectly({ group }: Resource): boolean {
  return group === STORAGE_GROUP;
}

export function isGlobal({ kind }: Resource): boolean {
  return kind.includes('Global');
}

/** The policy that a staged one tries out. */
export function findEnforced(resource: Resource): Resource | undefined {
  const { kind } = resource;
  if (kind === 'StagedKubernetesNetworkPolicy')
    return { ...resource, group: 'networking.k8s.io', version: 'v1', kind: 'NetworkPolicy' };
  return kind.startsWith('Staged') ? { ...resource, kind: kind.slice('Staged'.length) } : undefined;
}
