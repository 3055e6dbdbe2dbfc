/** The namespaces and environments that have an overview, and the ways to them. */
import type { Environment } from '../../analysis/environment';
import { surveyNamespaces } from '../../analysis/promises/territories';
import type { Workspace } from '../../analysis/workspace';
import { spellVariablesAsWritten } from '../../gitops/flux/envsubst';
import { ANY } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { Model } from '../../model/model';
import { minBy, unique, uniqueBy } from '../../util/collections';
import { findSubjectAt, type FocusQuery } from './focus';
import { ANY_NAMESPACE } from './links';
import type { Region, RegionChoice, Signpost } from './view';

const BY_NUMBER = new Intl.Collator('en', { numeric: true });

export const ALL_NAMESPACES = 'All namespaces';

/** Puts `team-2` before `team-10`. */
export function compareNames(a: string, b: string): number {
  return BY_NUMBER.compare(a, b);
}

/** A namespace as it is shown. A placeholder in its name stays, since it tells one release's from another's. */
export function nameNamespace(namespace: string): string {
  return namespace === '' || namespace === ANY ? ANY_NAMESPACE : spellVariablesAsWritten(namespace);
}

/** Whether two namespaces are drawn as one. */
export function areNamedAlike(a: string, b: string | undefined): boolean {
  return b !== undefined && nameNamespace(a) === nameNamespace(b);
}

export function getPodsNamespace(resource: Resource, model: Model): string {
  return model.listPods(resource)[0]?.namespace ?? resource.namespace;
}

/** The namespaces with pods, policies or a manifest. A stand-in for an unread file adds none. */
export function listNamespaces(environment: Environment): string[] {
  const { contents, declared } = surveyNamespaces(environment);
  const filled = [...contents].filter(([, inside]) => inside.some(({ standsInFor }) => !standsInFor));
  return unique([...filled.map(([name]) => name), ...declared.keys(), ...environment.model.listPodNamespaces()]).sort(
    compareNames,
  );
}

/** The overviews from the widest down to that of a region. */
export function listTrailTo({ environment, namespace }: Region): Signpost[] {
  const widest = { title: ALL_NAMESPACES, topic: { environment } };
  if (namespace === undefined) return [widest];
  return [widest, { title: nameNamespace(namespace), topic: { environment, namespace } }];
}

/** The environment of the file at the cursor, or else the one with the most pods. */
export function chooseEnvironment(workspace: Workspace, { cursor }: FocusQuery): Environment | undefined {
  const countPods = ({ model }: Environment): number => model.listAllPods().length;
  const atCursor =
    cursor && workspace.listEnvironmentsOf(cursor.path).length > 0 && workspace.getEnvironment(cursor.path);
  return atCursor && countPods(atCursor) > 0
    ? atCursor
    : minBy(workspace.listEnvironments(), (each) => -countPods(each));
}

export function listRegions(workspace: Workspace, query: FocusQuery): RegionChoice[] {
  const environments = workspace.listEnvironments();
  const atCursor = findRegionAt(workspace, query);
  return environments.flatMap((each) => {
    const namespaces = uniqueBy(listNamespaces(each), nameNamespace);
    return (namespaces.length > 0 ? [undefined, ...namespaces] : []).map((namespace) => ({
      region: { environment: each.name, namespace },
      label: namespace === undefined ? ALL_NAMESPACES : nameNamespace(namespace),
      description: environments.length > 1 ? each.name : '',
      atCursor: atCursor?.environment === each.name && areNamedAlike(atCursor.namespace, namespace),
    }));
  });
}

function findRegionAt(workspace: Workspace, { cursor }: FocusQuery): (Region & { namespace: string }) | undefined {
  if (!cursor) return undefined;
  const environment = workspace.getEnvironment(cursor.path);
  const resource = findSubjectAt(environment, cursor)?.resource;
  return resource && { environment: environment.name, namespace: getObjectNamespace(resource, environment.model) };
}

/** The namespace that an object lies in. A Namespace counts as lying in itself. */
export function getObjectNamespace(resource: Resource, model: Model): string {
  return resource.kind === 'Namespace' ? resource.name : getPodsNamespace(resource, model);
}
