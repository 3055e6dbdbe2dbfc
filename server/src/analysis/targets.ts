import { familyScope, namespaceScope, resourceScope, type Scope } from '../generate/scopes';
import { displayName, identityOf, type Resource } from '../manifests/resource';
import { isPodGroup } from '../model/endpoints';
import type { Subject } from '../model/prediction';
import type { JobFamily } from '../operators/recipes';
import { groupBy, minBy, unique } from '../util/collections';
import type { Environment } from './environment';

/** A resource that policies can be generated for. */
export interface Target {
  readonly environment: Environment;
  readonly resource: Resource;
}

/** A whole namespace, or any job of one family in it. */
export interface NamespaceTarget {
  readonly environment: Environment;
  readonly namespace: string;
  readonly family?: JobFamily | undefined;
}

export type AnyTarget = Target | NamespaceTarget;

/** The jobs and webhook servers among some resources. */
export function targetsAmong(subjects: readonly Subject[], environment: Environment): Target[] {
  const servesWebhook = (resource: Resource): boolean =>
    environment.model
      .flowsAt(resource)
      .some(({ need, to }) => need.kind === 'webhook' && isPodGroup(to) && to.resource === resource);
  return subjects
    .filter(({ resource }) => resource.provenance !== 'cluster')
    .filter(({ resource, prediction }) => prediction.pods?.length && (prediction.isJob ?? servesWebhook(resource)))
    .map(({ resource }) => ({ environment, resource }));
}

/** Names one target among all builds and alternatives. */
export function targetId(target: AnyTarget): string {
  const { name } = target.environment;
  if (!('resource' in target)) return JSON.stringify([name, target.namespace, target.family?.kind ?? '']);
  const { resource } = target;
  return JSON.stringify([resource.provenance === 'file' ? '' : name, resource.file.path, identityOf(resource)]);
}

export function scopeOf(target: AnyTarget): Scope {
  const { model } = target.environment;
  if ('resource' in target) return resourceScope(target.resource, model);
  return target.family ? familyScope(target.family, target.namespace, model) : namespaceScope(target.namespace, model);
}

/** Every environment sees a loose job. Its policies come from the one that holds the most of its peers. */
export function distinctTargets(targets: readonly Target[]): Target[] {
  const knownPeers = ({ environment, resource }: Target): number =>
    environment.model.flowsAt(resource).filter(({ from, to }) => isPodGroup(from) && isPodGroup(to)).length;
  return [...groupBy(targets, targetId).values()].map(
    (same) => minBy(same, (target) => -knownPeers(target)) ?? same[0],
  );
}

/** The namespaces with pods, each in the environments that add to what the loose manifests put there. */
export function namespaceTargets(environments: readonly Environment[]): NamespaceTarget[] {
  const seen = new Set<Resource>();
  return environments.flatMap((environment) => {
    const fresh = environment.model
      .allPods()
      .filter(({ resource }) => resource.namespace && resource.provenance !== 'cluster' && !seen.has(resource));
    for (const { resource } of fresh) seen.add(resource);
    return unique(fresh.map(({ namespace }) => namespace)).map((namespace) => ({ environment, namespace }));
  });
}

/** Whether `Kind/name` or `namespace/Kind/name` names a resource. The kind may have its group, and any case. */
export function isNamed(resource: Resource, reference: string): boolean {
  const [name, kind = '', namespace = resource.namespace] = reference.split('/').reverse();
  const kinds = [resource.kind, `${resource.kind}.${resource.group}`].map((text) => text.toLowerCase());
  return name === displayName(resource) && kinds.includes(kind.toLowerCase()) && namespace === resource.namespace;
}
