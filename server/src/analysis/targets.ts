import { familyScope, namespaceScope, resourceScope } from '../generate/build-scope';
import { faithfulName } from '../generate/names';
import { scopeAcross, sourceOf, type Scope, type View } from '../generate/scope';
import { displayName, identityOf, type Resource } from '../manifests/resource';
import { visibleSpan } from '../manifests/source-file';
import { isPodGroup } from '../model/endpoints';
import type { Subject } from '../model/model';
import type { JobFamily } from '../operators/recipes';
import { groupBy, unique } from '../util/collections';
import type { Environment } from './environment';

/** A resource that policies can be generated for. */
export interface Target {
  readonly environment: Environment;
  readonly resource: Resource;
  /** The same manifest in the other environments that its policies will apply in. */
  readonly twins?: readonly Target[];
}

/** A whole namespace, or any job of one family in it. */
export interface NamespaceTarget {
  readonly environment: Environment;
  readonly namespace: string;
  readonly family?: JobFamily | undefined;
  /** The other environments that have the same pods there, and that its policies will apply in. */
  readonly sharers?: readonly Environment[];
  /** The environment adds pods to loose ones, whose policies are apart from its own. */
  readonly isAddition?: boolean;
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

/** Every job and webhook server, each once. */
export function listTargets(environments: readonly Environment[]): Target[] {
  return distinctTargets(environments.flatMap((environment) => targetsAmong(environment.subjects(), environment)));
}

/** Names one target among all builds and alternatives. */
export function targetId(target: AnyTarget): string {
  const { name } = target.environment;
  if (!('resource' in target)) return JSON.stringify([name, target.namespace, target.family?.kind ?? '']);
  const { resource } = target;
  return JSON.stringify([resource.provenance === 'file' ? '' : name, resource.file.path, identityOf(resource)]);
}

export function scopeOf(target: AnyTarget): Scope {
  if ('resource' in target) return scopeAcross([resourceView(target), ...(target.twins ?? []).map(resourceView)]);
  const { environment, namespace, family, sharers = [], isAddition } = target;
  const sources = new Set(sharers.length > 0 ? contentsOf(target).inside.map(sourceOf) : []);
  const isShared = (resource: Resource): boolean =>
    resource.provenance === 'cluster' || sources.has(sourceOf(resource));
  const variant = isAddition ? faithfulName(environment.name, '/') : undefined;
  const viewIn = ({ name, model }: Environment, covers?: typeof isShared): View => {
    const scope = family ? familyScope(family, namespace, model, covers) : namespaceScope(namespace, model, covers);
    return { environment: name, model, scope: { ...scope, variant } };
  };
  return scopeAcross([viewIn(environment), ...sharers.map((sharer) => viewIn(sharer, isShared))]);
}

/** Several environments can hold a loose job, which is still one target. The one with the most of its peers comes first. */
export function distinctTargets(targets: readonly Target[]): Target[] {
  const knownPeers = ({ environment, resource }: Target): number =>
    environment.model.flowsAt(resource).filter(({ from, to }) => isPodGroup(from) && isPodGroup(to)).length;
  return [...groupBy(targets, targetId).values()].map((same) => {
    const [first, ...twins] = same.sort((a, b) => knownPeers(b) - knownPeers(a));
    return { ...first, twins };
  });
}

/** The namespaces with pods, each in the environments that add to what the loose manifests put there. */
export function namespaceTargets(environments: readonly Environment[]): NamespaceTarget[] {
  const seen = new Set<ReturnType<typeof sourceOf>>();
  return environments.flatMap((environment) => {
    const fresh = environment.model
      .allPods()
      .filter(({ resource }) => resource.namespace && resource.provenance !== 'cluster')
      .filter(({ resource }) => !seen.has(sourceOf(resource)));
    for (const { resource } of fresh) seen.add(sourceOf(resource));
    return unique(fresh.map(({ namespace }) => namespace)).map((namespace) =>
      sharedNamespace({ environment, namespace }, environments),
    );
  });
}

/**
 * The target with all the environments that its policies will apply in, whichever one it was found in.
 * @param environments All of the workspace, the loose one first.
 */
export function sharedTarget(target: AnyTarget, environments: readonly Environment[]): AnyTarget {
  if (!('resource' in target)) return sharedNamespace(target, environments);
  if (target.resource.provenance !== 'file') return target;
  const twins = environments.flatMap((environment) => {
    const resource = twinIn(environment, target.resource);
    return resource ? { environment, resource } : [];
  });
  return distinctTargets(twins)[0] ?? target;
}

/** The Namespace of a target, and the resources of the workspace that have pods in it. */
export function contentsOf({ environment: { model }, namespace }: NamespaceTarget): {
  declared: Resource | undefined;
  inside: Resource[];
} {
  const groups = model
    .allPods()
    .filter((group) => group.namespace === namespace && group.resource.provenance !== 'cluster');
  return {
    declared: model.objects.resolve(undefined, 'Namespace', '', namespace),
    inside: unique(groups.map(({ resource }) => resource)),
  };
}

function sharedNamespace(target: NamespaceTarget, environments: readonly Environment[]): NamespaceTarget {
  const { declared, inside } = contentsOf(target);
  const contents = declared && declared.provenance !== 'cluster' ? [declared, ...inside] : inside;
  const [environment = target.environment, ...sharers] = contents.every(({ provenance }) => provenance === 'file')
    ? environments.filter((each) => contents.every((resource) => twinIn(each, resource)))
    : [];
  const [loose = environment] = environments;
  const isAddition = environment !== loose && inside.some((resource) => twinIn(loose, resource));
  return { ...target, environment, sharers, isAddition };
}

function twinIn(environment: Environment, resource: Resource): Resource | undefined {
  const source = sourceOf(resource);
  const subjects = environment.subjectsIn(visibleSpan(resource.root.span).file.path);
  return (
    subjects.find((subject) => subject.resource === resource) ??
    subjects.find((subject) => sourceOf(subject.resource) === source)
  )?.resource;
}

function resourceView({ environment: { name, model }, resource }: Target): View {
  return { environment: name, model, scope: resourceScope(resource, model) };
}

/** Whether `Kind/name` or `namespace/Kind/name` names a resource. The kind may have its group, and any case. */
export function isNamed(resource: Resource, reference: string): boolean {
  const [name, kind = '', namespace = resource.namespace] = reference.split('/').reverse();
  const kinds = [resource.kind, `${resource.kind}.${resource.group}`].map((text) => text.toLowerCase());
  return name === displayName(resource) && kinds.includes(kind.toLowerCase()) && namespace === resource.namespace;
}
