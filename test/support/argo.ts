/** Workspaces that Argo CD deploys. */
import { getIdentity } from '../../server/src/manifests/resource';
import { object } from './manifests';
import type { Analysed } from './workspace';

export const REPOSITORY = 'https://git.example.com/ml/fleet.git';
export const IN_CLUSTER = 'https://kubernetes.default.svc';

export function source(path: string, options: object = {}) {
  return { repoURL: REPOSITORY, targetRevision: 'HEAD', path, ...options };
}

/** It deploys to the namespace `ml` of Argo CD's own cluster, unless `spec` says otherwise. */
export function applicationSpec(from: string | object, { destination, ...spec }: Record<string, unknown> = {}) {
  return {
    project: 'default',
    ...(Array.isArray(from) ? { sources: from } : { source: typeof from === 'string' ? source(from) : from }),
    destination: { server: IN_CLUSTER, namespace: 'ml', ...(destination as object | undefined) },
    ...spec,
  };
}

export function application(name: string, from: string | object, spec?: Record<string, unknown>) {
  return object('argoproj.io/v1alpha1', 'Application', `argocd/${name}`, { spec: applicationSpec(from, spec) });
}

export function applicationSet(
  generators: object[],
  { name, path, ...destination }: { name: string; path: string; namespace?: string; server?: string },
  spec: object = {},
) {
  const template = { metadata: { name }, spec: applicationSpec(path, { destination }) };
  return object('argoproj.io/v1alpha1', 'ApplicationSet', 'argocd/set', { spec: { generators, template, ...spec } });
}

export function list(...elements: object[]) {
  return { list: { elements } };
}

export function withoutNamespace<T extends { metadata: { name?: string | undefined } }>(manifest: T) {
  return { ...manifest, metadata: { name: manifest.metadata.name } };
}

/** An object that only shows where it ends up. */
export function marker(name: string) {
  return withoutNamespace(object('v1', 'ConfigMap', name));
}

/** By environment, each marker as `namespace/name`. An environment without any is left out. */
export function markersOf({ workspace }: Pick<Analysed, 'workspace'>) {
  const entries = workspace.listEnvironments().map((environment) => {
    const markers = environment.listSubjects().filter(({ resource }) => resource.kind === 'ConfigMap');
    return [
      environment.name,
      markers.map(({ resource }) => getIdentity(resource).replace('ConfigMap/', '')).sort(),
    ] as const;
  });
  return Object.fromEntries(entries.filter(([, markers]) => markers.length > 0));
}

/** The markers of all environments. */
export function allMarkers(analysed: Analysed) {
  return Object.values(markersOf(analysed)).flat();
}

/** Why something was not deployed. */
export function causesOf({ workspace }: Pick<Analysed, 'workspace'>) {
  return [...new Set(workspace.listBuildGapsIn(workspace.listEnvironments()).map(({ cause }) => cause))];
}

/** The objects of a kind in all environments. */
export function resourcesOf({ workspace }: Pick<Analysed, 'workspace'>, kind: string) {
  const subjects = workspace.listEnvironments().flatMap((environment) => environment.listSubjects());
  return [...new Set(subjects.map(({ resource }) => resource))].filter((resource) => resource.kind === kind);
}
