import { NAMESPACE_NAME, NAMESPACE_NAME_LABEL } from '../kubernetes/labels';
import { getType } from '../manifests/resource';
import type { Subject } from '../model/model';
import { listSelections } from '../model/selections';
import { listLeaves } from '../policy/condition';
import { DIRECTIONS, listRules } from '../policy/policy';
import { compareText, unique } from '../util/collections';
import type { Environment } from './environment';

/** What a workspace needs to know of a cluster. */
export interface Interest {
  readonly namespaces: readonly string[];
  /** The types of the workspace's objects, as `getType` gives them. */
  readonly types: readonly string[];
}

export function computeInterest(environments: readonly Environment[]): Interest {
  const subjects = environments.flatMap(listWrittenSubjects);
  return {
    namespaces: unique(subjects.flatMap(listNamespaces)).filter(isNamespaceName).sort(compareText),
    types: unique(subjects.filter(({ resource }) => !resource.incomplete).map(({ resource }) => getType(resource))),
  };
}

export function listWrittenSubjects(environment: Environment): Subject[] {
  return environment.listSubjects().filter(({ resource }) => resource.provenance !== 'cluster');
}

/**
 * Whether a text is the name of a namespace. Names end up in the path of a request, so nothing else may pass for one.
 */
export function isNamespaceName(text: string): boolean {
  return NAMESPACE_NAME.test(text);
}

/** The namespaces where a resource has pods, Services or policies, and those that its policies name. */
function listNamespaces({ resource, prediction: { pods = [], services = [], policies = [] } }: Subject): string[] {
  if (getType(resource) === 'Namespace') return [resource.name];
  const named = policies
    .flatMap(listSelections)
    .flatMap(({ scope, condition }) => [
      ...(typeof scope === 'string' ? [] : scope.requirements),
      ...listLeaves(condition).flatMap((leaf) => (leaf.test === 'label' ? leaf.requirement : [])),
    ])
    .flatMap(({ key, operator, values }) => (key === NAMESPACE_NAME_LABEL && operator === 'In' ? values : []));
  const ofServices = policies
    .flatMap((policy) => DIRECTIONS.flatMap((direction) => listRules(policy, direction)))
    .flatMap(({ peers }) => peers.flatMap((peer) => (peer.kind === 'service' ? (peer.namespace ?? []) : [])));
  const isPlaced = pods.length + services.length + policies.length > 0 || resource.root.get('spec').exists;
  return [...(isPlaced ? [resource.namespace] : []), ...named, ...ofServices];
}
