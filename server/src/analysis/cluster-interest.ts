import { NAMESPACE_NAME, NAMESPACE_NAME_LABEL } from '../kubernetes/labels';
import { typeOf } from '../manifests/resource';
import type { Subject } from '../model/model';
import { selectionsOf } from '../model/selections';
import { leavesOf } from '../policy/condition';
import { DIRECTIONS, rulesOf } from '../policy/policy';
import { compareText, unique } from '../util/collections';
import type { Environment } from './environment';

/** What a workspace needs to know of a cluster. */
export interface Interest {
  readonly namespaces: readonly string[];
  /** The types of the workspace's objects, as `typeOf` gives them. */
  readonly types: readonly string[];
}

export function interestOf(environments: readonly Environment[]): Interest {
  const subjects = environments.flatMap(writtenSubjects);
  return {
    namespaces: unique(subjects.flatMap(namespacesOf)).filter(isNamespaceName).sort(compareText),
    types: unique(subjects.filter(({ resource }) => !resource.incomplete).map(({ resource }) => typeOf(resource))),
  };
}

export function writtenSubjects(environment: Environment): Subject[] {
  return environment.subjects().filter(({ resource }) => resource.provenance !== 'cluster');
}

/** Names end up in the path of a request, so nothing else may pass for one. */
export function isNamespaceName(text: string): boolean {
  return NAMESPACE_NAME.test(text);
}

/** Where it has pods, Services or policies, and the namespaces that its policies name. */
function namespacesOf({ resource, prediction: { pods = [], services = [], policies = [] } }: Subject): string[] {
  if (typeOf(resource) === 'Namespace') return [resource.name];
  const named = policies
    .flatMap(selectionsOf)
    .flatMap(({ scope, condition }) => [
      ...(typeof scope === 'string' ? [] : scope.requirements),
      ...leavesOf(condition).flatMap((leaf) => (leaf.test === 'label' ? leaf.requirement : [])),
    ])
    .flatMap(({ key, operator, values }) => (key === NAMESPACE_NAME_LABEL && operator === 'In' ? values : []));
  const ofServices = policies
    .flatMap((policy) => DIRECTIONS.flatMap((direction) => rulesOf(policy, direction)))
    .flatMap(({ peers }) => peers.flatMap((peer) => (peer.kind === 'service' ? (peer.namespace ?? []) : [])));
  const isPlaced = pods.length + services.length + policies.length > 0 || resource.root.get('spec').exists;
  return [...(isPlaced ? [resource.namespace] : []), ...named, ...ofServices];
}
