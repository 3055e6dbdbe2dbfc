import { displayName, identityOf, type Resource } from '../manifests/resource';
import { isPodGroup } from '../model/endpoints';
import type { Subject } from '../model/prediction';
import { groupBy, minBy } from '../util/collections';
import type { Environment } from './environment';

/** A resource that policies can be generated for. */
export interface Target {
  readonly environment: Environment;
  readonly resource: Resource;
}

/** The jobs and webhook servers among some resources. */
export function targetsAmong(subjects: readonly Subject[], environment: Environment): Target[] {
  const servesWebhook = (resource: Resource): boolean =>
    environment.model
      .flowsAt(resource)
      .some(({ need, to }) => need.kind === 'webhook' && isPodGroup(to) && to.resource === resource);
  return subjects
    .filter(({ resource, prediction }) => prediction.pods?.length && (prediction.isJob ?? servesWebhook(resource)))
    .map(({ resource }) => ({ environment, resource }));
}

/** Every environment sees a loose job. Its policies come from the one that holds the most of its peers. */
export function distinctTargets(targets: readonly Target[]): Target[] {
  const knownPeers = ({ environment, resource }: Target): number =>
    environment.model.flowsAt(resource).filter(({ from, to }) => isPodGroup(from) && isPodGroup(to)).length;
  return [...groupBy(targets, targetId).values()].map(
    (same) => minBy(same, (target) => -knownPeers(target)) ?? same[0],
  );
}

/** Names one target among all builds and alternatives. */
export function targetId({ environment, resource }: Target): string {
  return JSON.stringify([
    resource.provenance === 'file' ? '' : environment.name,
    resource.file.path,
    identityOf(resource),
  ]);
}

/** Whether `Kind/name` or `namespace/Kind/name` names a resource. The kind may have its group, and any case. */
export function isNamed(resource: Resource, reference: string): boolean {
  const [name, kind = '', namespace = resource.namespace] = reference.split('/').reverse();
  const kinds = [resource.kind, `${resource.kind}.${resource.group}`].map((text) => text.toLowerCase());
  return name === displayName(resource) && kinds.includes(kind.toLowerCase()) && namespace === resource.namespace;
}
