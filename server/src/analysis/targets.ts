import { buildFamilyScope, buildNamespaceScope, buildResourceScope } from '../generate/build-scope';
import { makeFaithfulName } from '../generate/names';
import { joinViews, makeSourceKey, type Scope, type ScopeView } from '../generate/scope';
import { getDisplayName, getIdentity, type Resource } from '../manifests/resource';
import { toVisibleSpan } from '../manifests/source-file';
import { isPodGroup } from '../model/endpoints';
import type { Subject } from '../model/model';
import type { JobFamily } from '../operators/generation';
import { groupBy, unique } from '../util/collections';
import type { Environment } from './environment';

/** A resource that policies can be generated for. */
export interface Target {
  readonly environment: Environment;
  readonly resource: Resource;
  /** The same manifest in the other environments that the target's policies will apply in. */
  readonly twins?: readonly Target[];
}

/** A whole namespace, or any job of one family in it. */
export interface NamespaceTarget {
  readonly environment: Environment;
  readonly namespace: string;
  readonly family?: JobFamily | undefined;
  /** The other environments that have the same pods there, and that the target's policies will apply in. */
  readonly sharers?: readonly Environment[];
  /** The environment adds pods to loose ones, whose policies are generated separately. */
  readonly isAddition?: boolean;
}

export type AnyTarget = Target | NamespaceTarget;

/** The jobs and webhook servers among some resources. */
export function listTargetsAmong(subjects: readonly Subject[], environment: Environment): Target[] {
  const servesWebhook = (resource: Resource): boolean =>
    environment.model
      .listFlowsAt(resource)
      .some(({ need, to }) => need.kind === 'webhook' && isPodGroup(to) && to.resource === resource);
  return subjects
    .filter(({ resource }) => resource.provenance !== 'cluster')
    .filter(({ resource, prediction }) => prediction.pods?.length && (prediction.isJob ?? servesWebhook(resource)))
    .map(({ resource }) => ({ environment, resource }));
}

/** Every job and webhook server, each once. */
export function listTargets(environments: readonly Environment[]): Target[] {
  return dropRepeatedTargets(
    environments.flatMap((environment) => listTargetsAmong(environment.listSubjects(), environment)),
  );
}

/** Names one target among all builds and alternatives. */
export function makeTargetId(target: AnyTarget): string {
  const { name } = target.environment;
  if (!('resource' in target)) return JSON.stringify([name, target.namespace, target.family?.kind ?? '']);
  const { resource } = target;
  return JSON.stringify([resource.provenance === 'file' ? '' : name, resource.file.path, getIdentity(resource)]);
}

export function buildScope(target: AnyTarget): Scope {
  if ('resource' in target) return joinViews([makeResourceView(target), ...(target.twins ?? []).map(makeResourceView)]);
  const { environment, namespace, family, sharers = [], isAddition } = target;
  const sources = new Set(sharers.length > 0 ? getNamespaceContents(target).inside.map(makeSourceKey) : []);
  const isShared = (resource: Resource): boolean =>
    resource.provenance === 'cluster' || sources.has(makeSourceKey(resource));
  const variant = isAddition ? makeFaithfulName(environment.name, '/') : undefined;
  const viewIn = ({ name, model }: Environment, covers?: typeof isShared): ScopeView => {
    const scope = family
      ? buildFamilyScope(family, namespace, model, covers)
      : buildNamespaceScope(namespace, model, covers);
    return { environment: name, model, scope: { ...scope, variant } };
  };
  return joinViews([viewIn(environment), ...sharers.map((sharer) => viewIn(sharer, isShared))]);
}

/** Joins the targets for a loose job that several environments hold. The one with the most of its peers leads. */
export function dropRepeatedTargets(targets: readonly Target[]): Target[] {
  const knownPeers = ({ environment, resource }: Target): number =>
    environment.model.listFlowsAt(resource).filter(({ from, to }) => isPodGroup(from) && isPodGroup(to)).length;
  return [...groupBy(targets, makeTargetId).values()].map((same) => {
    const [first, ...twins] = same.sort((a, b) => knownPeers(b) - knownPeers(a));
    return { ...first, twins };
  });
}

/** The namespaces with pods, each in the environments that add to what the loose manifests put there. */
export function listNamespaceTargets(environments: readonly Environment[]): NamespaceTarget[] {
  const seen = new Set<ReturnType<typeof makeSourceKey>>();
  return environments.flatMap((environment) => {
    const fresh = environment.model
      .listAllPods()
      .filter(({ resource }) => resource.namespace && resource.provenance !== 'cluster')
      .filter(({ resource }) => !seen.has(makeSourceKey(resource)));
    for (const { resource } of fresh) seen.add(makeSourceKey(resource));
    return unique(fresh.map(({ namespace }) => namespace)).map((namespace) =>
      shareNamespace({ environment, namespace }, environments),
    );
  });
}

/**
 * The target with all the environments that its policies will apply in, whichever one it was found in.
 * @param environments All the environments of the workspace, the loose one first.
 */
export function shareTarget(target: AnyTarget, environments: readonly Environment[]): AnyTarget {
  if (!('resource' in target)) return shareNamespace(target, environments);
  if (target.resource.provenance !== 'file') return target;
  const twins = environments.flatMap((environment) => {
    const resource = findTwinIn(environment, target.resource);
    return resource ? { environment, resource } : [];
  });
  return dropRepeatedTargets(twins)[0] ?? target;
}

/** The Namespace of a target, and the resources of the workspace that have pods in it. */
export function getNamespaceContents({ environment: { model }, namespace }: NamespaceTarget): {
  declared: Resource | undefined;
  inside: Resource[];
} {
  const groups = model
    .listAllPods()
    .filter((group) => group.namespace === namespace && group.resource.provenance !== 'cluster');
  return {
    declared: model.objects.resolve(undefined, 'Namespace', '', namespace),
    inside: unique(groups.map(({ resource }) => resource)),
  };
}

function shareNamespace(target: NamespaceTarget, environments: readonly Environment[]): NamespaceTarget {
  const { declared, inside } = getNamespaceContents(target);
  const contents = declared && declared.provenance !== 'cluster' ? [declared, ...inside] : inside;
  const [environment = target.environment, ...sharers] = contents.every(({ provenance }) => provenance === 'file')
    ? environments.filter((each) => contents.every((resource) => findTwinIn(each, resource)))
    : [];
  const [loose = environment] = environments;
  const isAddition = environment !== loose && inside.some((resource) => findTwinIn(loose, resource));
  return { ...target, environment, sharers, isAddition };
}

function findTwinIn(environment: Environment, resource: Resource): Resource | undefined {
  const source = makeSourceKey(resource);
  const subjects = environment.listSubjectsIn(toVisibleSpan(resource.root.span).file.path);
  return (
    subjects.find((subject) => subject.resource === resource) ??
    subjects.find((subject) => makeSourceKey(subject.resource) === source)
  )?.resource;
}

function makeResourceView({ environment: { name, model }, resource }: Target): ScopeView {
  return { environment: name, model, scope: buildResourceScope(resource, model) };
}

/** Whether `Kind/name` or `namespace/Kind/name` names a resource. The kind may have its group, and any case. */
export function isNamed(resource: Resource, reference: string): boolean {
  const [name, kind = '', namespace = resource.namespace] = reference.split('/').reverse();
  const kinds = [resource.kind, `${resource.kind}.${resource.group}`].map((text) => text.toLowerCase());
  return name === getDisplayName(resource) && kinds.includes(kind.toLowerCase()) && namespace === resource.namespace;
}
