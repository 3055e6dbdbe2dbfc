/** A loose manifest can be in several environments, and so can its policies. Each has its own view of it. */
import { describeSelector } from '../kubernetes/selector';
import { identityOf, type Resource } from '../manifests/resource';
import { isPodGroup, type Endpoint, type Listener, type Listening, type Pods } from '../model/endpoints';
import type { Demand } from '../model/flows';
import type { Model } from '../model/model';
import { isUnguarded } from '../model/ports';
import type { PodQuery } from '../policy/policy';
import { groupBy } from '../util/collections';
import type { DraftingModel } from './rule-drafts';

export interface Scope {
  /** As the marker names it. */
  readonly target: string;
  /** As a sentence names it. */
  readonly title: string;
  /** What its policies and its file are named after. */
  readonly stem: string;
  /** Set for one of several definitions of an object. */
  readonly variant?: string | undefined;
  readonly namespace: string;
  /** Set when it is one resource. */
  readonly resource?: Resource;
  /** The pods to isolate, the broadest first. */
  readonly subjects: readonly Listening[];
  /** Set for a whole namespace: the subject that stands for all its pods. */
  readonly everyPod?: Listening;
  /** The subjects that take clients and download, by job. */
  readonly jobs: readonly (readonly Listening[])[];
  /** The pod groups of the workspace that a wider subject covers, each with that subject. */
  readonly standIns?: ReadonlyMap<Endpoint, Listening>;
  readonly demands: readonly Demand[];
  readonly caveats: readonly string[];
  /** The scope in each environment that its policies will apply in. */
  readonly views?: Views;
  /** The demands of all those views. */
  readonly sharedDemands?: readonly Demand[];
}

/** A scope as one environment sees it. */
export interface View {
  readonly environment: string;
  readonly scope: Scope;
  readonly model: Model;
}

export type Views = readonly [View, ...View[]];

/** The model of one view, with the answers that have to hold in all of them. */
export interface SharedModel extends DraftingModel {
  /** The listeners that run code without authentication in any view. */
  readonly unguardedOf: (pods: Endpoint) => readonly Listener[];
}

/** The first view gives the scope its names. */
export function scopeAcross([first, ...rest]: Views): Scope {
  const sharedDemands = [first, ...rest].flatMap(({ scope }) => scope.demands);
  const share = (view: View): View => ({ ...view, scope: { ...view.scope, sharedDemands } });
  return { ...first.scope, sharedDemands, views: [share(first), ...rest.map(share)] };
}

export function viewsOf(scope: Scope, model: Model): Views {
  return scope.views ?? [{ environment: '', scope, model }];
}

/** Equal for one object of a plain manifest in all environments, though each unwraps wrapped objects anew. */
export function sourceOf(resource: Resource): Resource | string {
  return resource.provenance === 'file' ? placeOf(resource) : resource;
}

/** Equal for the same pods in all views. */
export function keyOfEnd(end: Endpoint): string {
  return isPodGroup(end) ? `${end.id} ${placeOf(end.resource)}` : end.id;
}

/** Gives the shared model for each view. A label singles out a loose job only if it does so wherever the job is. */
export function sharedModels(views: Views): (model: Model) => SharedModel {
  const subjects = groupBy(
    views.flatMap(({ scope }) => scope.subjects),
    keyOfEnd,
  );
  const unguardedOf = (pods: Endpoint): Listener[] =>
    (subjects.get(keyOfEnd(pods)) ?? (isPodGroup(pods) ? [pods] : [])).flatMap(({ listeners }) =>
      listeners.filter(isUnguarded),
    );
  const found = new Map<string, ReturnType<Model['podsSelected']>>();
  const selectedAnywhere = (query: PodQuery): ReturnType<Model['podsSelected']> => {
    const key = JSON.stringify([placeOf(query.resource), query.podSelector && describeSelector(query.podSelector)]);
    const isOwn = ({ resource }: Pods): boolean => !!resource && sourceOf(resource) === sourceOf(query.resource);
    const selected =
      found.get(key) ??
      views.flatMap(({ model }) => {
        const groups = model.podsSelected(query);
        return groups.some(isOwn) ? groups.filter((group) => !isOwn(group)) : [];
      });
    found.set(key, selected);
    return selected;
  };
  return (model) => ({
    config: model.config,
    objects: model.objects,
    wellKnownPods: model.wellKnownPods,
    podsOf: (resource) => model.podsOf(resource),
    podsSelected: (query) => [
      ...model.podsSelected(query),
      ...(views.length > 1 && query.resource.provenance === 'file' ? selectedAnywhere(query) : []),
    ],
    unguardedOf,
  });
}

function placeOf(resource: Resource): string {
  return `${resource.file.path} ${resource.root.node?.start ?? ''} ${identityOf(resource)}`;
}
