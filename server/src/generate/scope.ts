/**
 * A loose manifest can be in several environments, and so can its policies. Each environment has a view of the scope.
 */
import { describeSelector } from '../kubernetes/selector';
import { getIdentity, type Resource } from '../manifests/resource';
import { isPodGroup, type Endpoint, type Listener, type Listening, type Pods } from '../model/endpoints';
import type { Demand } from '../model/flows';
import type { Model } from '../model/model';
import { isUnguarded } from '../model/ports';
import type { PodQuery } from '../policy/policy';
import { groupBy } from '../util/collections';
import type { DraftingModel } from './drafts/rule-drafts';

export interface Scope {
  /** The scope as the marker names it. */
  readonly target: string;
  /** The scope as a sentence names it. */
  readonly title: string;
  /** What the scope's policies and their file are named after. */
  readonly stem: string;
  /** Set for one of several definitions of an object. */
  readonly variant?: string | undefined;
  readonly namespace: string;
  /** Set when the scope is one resource. */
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
  /** The scope in each environment that the policies will apply in. */
  readonly views?: ScopeViews;
  /** The demands of all the views. */
  readonly sharedDemands?: readonly Demand[];
}

/** A scope as one environment sees it. */
export interface ScopeView {
  readonly environment: string;
  readonly scope: Scope;
  readonly model: Model;
}

export type ScopeViews = readonly [ScopeView, ...ScopeView[]];

/** The model of one view, with the answers that have to hold in all of them. */
export interface SharedModel extends DraftingModel {
  /** The listeners that run code without authentication in any view. */
  readonly unguardedOf: (pods: Endpoint) => readonly Listener[];
}

/** Joins views into one scope, which takes its names from the first. */
export function joinViews([first, ...rest]: ScopeViews): Scope {
  const sharedDemands = [first, ...rest].flatMap(({ scope }) => scope.demands);
  const share = (view: ScopeView): ScopeView => ({ ...view, scope: { ...view.scope, sharedDemands } });
  return { ...first.scope, sharedDemands, views: [share(first), ...rest.map(share)] };
}

export function getViews(scope: Scope, model: Model): ScopeViews {
  return scope.views ?? [{ environment: '', scope, model }];
}

/** A key that is equal for a plain manifest's object in all environments, though each unwraps wrapped objects anew. */
export function makeSourceKey(resource: Resource): Resource | string {
  return resource.provenance === 'file' ? makeResourceKey(resource) : resource;
}

/** A key that is equal for the same pods in all views. */
export function makeEndKey(end: Endpoint): string {
  return isPodGroup(end) ? `${end.id} ${makeResourceKey(end.resource)}` : end.id;
}

/** Gives the shared model for each view. A label singles out a loose job only if it does so wherever the job is. */
export function shareModels(views: ScopeViews): (model: Model) => SharedModel {
  const subjects = groupBy(
    views.flatMap(({ scope }) => scope.subjects),
    makeEndKey,
  );
  const unguardedOf = (pods: Endpoint): Listener[] =>
    (subjects.get(makeEndKey(pods)) ?? (isPodGroup(pods) ? [pods] : [])).flatMap(({ listeners }) =>
      listeners.filter(isUnguarded),
    );
  const found = new Map<string, ReturnType<Model['selectPods']>>();
  const selectedAnywhere = (query: PodQuery): ReturnType<Model['selectPods']> => {
    const key = JSON.stringify([
      makeResourceKey(query.resource),
      query.podSelector && describeSelector(query.podSelector),
    ]);
    const isOwn = ({ resource }: Pods): boolean =>
      !!resource && makeSourceKey(resource) === makeSourceKey(query.resource);
    const selected =
      found.get(key) ??
      views.flatMap(({ model }) => {
        const groups = model.selectPods(query);
        return groups.some(isOwn) ? groups.filter((group) => !isOwn(group)) : [];
      });
    found.set(key, selected);
    return selected;
  };
  return (model) => ({
    config: model.config,
    objects: model.objects,
    wellKnownPods: model.wellKnownPods,
    listPods: (resource) => model.listPods(resource),
    selectPods: (query) => [
      ...model.selectPods(query),
      ...(views.length > 1 && query.resource.provenance === 'file' ? selectedAnywhere(query) : []),
    ],
    unguardedOf,
  });
}

function makeResourceKey(resource: Resource): string {
  return `${resource.file.path} ${resource.root.node?.start ?? ''} ${getIdentity(resource)}`;
}
