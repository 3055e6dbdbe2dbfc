/** Every selector that a resource spells out, with the way to find what it selects. */
import { matches, readLabelSelector, readSelector, type Selector } from '../kubernetes/selector';
import type { Field } from '../manifests/field';
import { typeOf, type Resource } from '../manifests/resource';
import type { PodGroup, Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import type { Subject } from '../model/prediction';
import { selectionsOf, type Selection } from '../model/selections';
import type { Policy, Scope } from '../policy/policy';
import { uniqueBy } from '../util/collections';
import {
  knownServices,
  matchesAmong,
  namespacesMatching,
  podsMatching,
  wellKnownMatching,
  type Match,
} from './selectable';
import { isAt, subjectsAt, type Place } from './view';

export interface WrittenSelector {
  readonly resource: Resource;
  readonly selector: Selector;
  readonly noun: 'pod group' | 'namespace' | 'Service';
  /** What a selector in this place would select. Among alternatives, it sees those that `from` sees. */
  readonly find: (selector: Selector, from?: Resource) => Match[];
  /** For a peer: whether a selector in this place could take in some pods outside the workspace. */
  readonly admits?: (selector: Selector, pods: Pods) => boolean;
}

/** Kinds whose `spec.selector` chooses pods of their own namespace, and that play no other part in the model. */
const POD_SELECTING = /^(PodDisruptionBudget\.policy|\w+\.security\.istio\.io)$/;

export function selectorsOf(subject: Subject, model: Model): WrittenSelector[] {
  const { resource, prediction } = subject;
  const all = [
    ...serviceSelectors(subject, model),
    ...[...policiesOf(subject).flatMap(selectionsOf), ...(prediction.selections ?? [])].flatMap((selection) =>
      selectionSelectors(selection, model),
    ),
    ...policiesOf(subject).flatMap(({ doubt, subject: { podSelector, scope } }) =>
      doubt ? [ofPods(resource, podSelector, scope, model)] : [],
    ),
    ...(prediction.pods ?? []).flatMap((group) => [ownSelector(group), ...placementSelectors(group, model)]),
    ...resource.root
      .get('webhooks')
      .items()
      .flatMap((webhook) => webhookSelectors(resource, webhook, model)),
    ...(POD_SELECTING.test(typeOf(resource))
      ? [ofPods(resource, readSelector(resource.root.get('spec', 'selector')), resource.namespace, model)]
      : []),
  ];
  const written = all.filter(({ selector: { field } }) => field.exists && !field.node?.derived);
  return uniqueBy(written, ({ selector }) => selector.field.path);
}

export function selectorAt(place: Place): WrittenSelector | undefined {
  return subjectsAt(place)
    .flatMap((subject) => selectorsOf(subject, place.model))
    .find(({ selector }) => isAt(place, selector.field.fullSpan));
}

/** A policy that the API server would reject is read anyway: its author needs the editor's help most. */
export function policiesOf({ resource, prediction: { policies = [] } }: Subject): readonly Policy[] {
  return resource.incomplete ? policies : policies.flatMap((policy) => policy.asWritten ?? policy);
}

function ofPods(resource: Resource, selector: Selector, scope: Scope | undefined, model: Model): WrittenSelector {
  const find = (podSelector: Selector, from = resource): Match[] =>
    podsMatching({ resource: from, podSelector, scope }, model);
  return { resource, selector, noun: 'pod group', find };
}

function ofNamespaces(resource: Resource, selector: Selector, model: Model): WrittenSelector {
  return {
    resource,
    selector,
    noun: 'namespace',
    find: (each, from = resource) => namespacesMatching(each, from, model),
  };
}

function selectionSelectors(
  { resource, podSelector, scope, condition, use }: Selection,
  model: Model,
): WrittenSelector[] {
  const find = (selector: Selector, from = resource): Match[] => {
    const query = { resource: from, podSelector: selector, scope, condition };
    const found = podsMatching(query, model);
    if (use !== 'peer' || found.some(({ isSure }) => isSure)) return found;
    return [...found, ...uniqueBy(wellKnownMatching(query, model), ({ target }) => target.id)];
  };
  const admits = (selector: Selector, pods: Pods): boolean =>
    use === 'peer' && model.selects({ resource, podSelector: selector, scope }, pods) !== 'no';
  return [
    ...(podSelector ? [{ resource, selector: podSelector, noun: 'pod group' as const, find, admits }] : []),
    ...(typeof scope === 'string' ? [] : [ofNamespaces(resource, scope, model)]),
  ];
}

/** A controller only ever manages the pods that it made. */
function ownSelector(group: PodGroup): WrittenSelector {
  const { resource, template } = group;
  const field = (template.parent ?? template).get('selector');
  return {
    resource,
    selector: resource.kind === 'ReplicationController' ? readLabelSelector(field) : readSelector(field),
    noun: 'pod group',
    find: (selector) => matchesAmong([group], ({ labels }) => matches(selector, labels)),
  };
}

/** Affinity and spreading choose pods by label too, so a rename must not leave them behind. */
function placementSelectors({ resource, template, namespace }: PodGroup, model: Model): WrittenSelector[] {
  const spec = template.get('spec');
  const terms = ['podAffinity', 'podAntiAffinity']
    .flatMap((kind) => spec.get('affinity', kind).entries())
    .flatMap((list) => list.items())
    .map((item) => (item.get('podAffinityTerm').exists ? item.get('podAffinityTerm') : item));
  return [...terms, ...spec.get('topologySpreadConstraints').items()].flatMap((term) => {
    const [pods, namespaces] = [readSelector(term.get('labelSelector')), readSelector(term.get('namespaceSelector'))];
    const listed = term.get('namespaces').texts();
    const scopes = [...listed, ...(namespaces.field.exists ? [namespaces] : [])];
    const find = (podSelector: Selector): Match[] =>
      (scopes.length > 0 ? scopes : [namespace]).flatMap((scope) =>
        podsMatching({ resource, podSelector, scope }, model),
      );
    return [{ resource, selector: pods, noun: 'pod group', find }, ofNamespaces(resource, namespaces, model)];
  });
}

function serviceSelectors({ resource, prediction: { serviceSelection } }: Subject, model: Model): WrittenSelector[] {
  if (!serviceSelection) return [];
  const find = (selector: Selector): Match[] =>
    matchesAmong(knownServices(model, resource, serviceSelection.namespaces), ({ labels }) =>
      matches(selector, labels),
    );
  return [{ resource, selector: serviceSelection.selector, noun: 'Service', find }];
}

function webhookSelectors(resource: Resource, webhook: Field, model: Model): WrittenSelector[] {
  const namespaces = readSelector(webhook.get('namespaceSelector'));
  const interceptsPods = webhook
    .get('rules')
    .items()
    .flatMap((rule) => rule.get('resources').texts())
    .some((name) => /^(pods|\*)(\/\*)?$/.test(name));
  return [
    ofNamespaces(resource, namespaces, model),
    ...(interceptsPods ? [ofPods(resource, readSelector(webhook.get('objectSelector')), namespaces, model)] : []),
  ];
}
