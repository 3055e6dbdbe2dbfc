/** Every selector that a resource spells out, with the way to find what it selects. */
import { matches, readLabelSelector, readSelector, type Requirement, type Selector } from '../kubernetes/selector';
import { isWholePiece, spanOfPiece, spellingOf } from '../kubernetes/spelling';
import type { Field } from '../manifests/field';
import { typeOf, type Resource } from '../manifests/resource';
import type { PodGroup } from '../model/endpoints';
import type { Model, Subject } from '../model/model';
import type { Policy, Scope } from '../policy/policy';
import { uniqueBy } from '../util/collections';
import { ofServices, policySelectors, selectionSelectors, type WrittenSelector } from './policy-selectors';
import { matchesAmong, namespacesMatching, podsMatching, type Match } from './selectable';
import { isAt, subjectsAt, type Place } from './view';

/** Kinds whose `spec.selector` chooses pods of their own namespace, and that play no other part in the model. */
const POD_SELECTING = /^(PodDisruptionBudget\.policy|\w+\.security\.istio\.io)$/;

export function selectorsOf(subject: Subject, model: Model): WrittenSelector[] {
  const { resource, prediction } = subject;
  const all = [
    ...serviceSelectors(subject, model),
    ...policiesOf(subject).flatMap((policy) => policySelectors(policy, model)),
    ...(prediction.selections ?? []).flatMap((selection) => selectionSelectors(selection, model)),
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
  return uniqueBy(written, ({ noun, selector }) => `${noun} ${selector.field.path}`);
}

/** All that it asks about, be that required or one of several choices. */
export function requirementsOf({
  selector,
  logic,
}: Pick<WrittenSelector, 'selector' | 'logic'>): readonly Requirement[] {
  return logic ? [...selector.requirements, ...logic.mentions] : selector.requirements;
}

/** Where one text is a selector of pods and of namespaces, the words under the cursor decide. */
export function selectorAt(place: Place): WrittenSelector | undefined {
  const all = subjectsAt(place).flatMap((subject) => selectorsOf(subject, place.model));
  const isOn = ({ field }: Selector | Requirement): boolean => isAt(place, field.fullSpan);
  return (
    all.find((written) => requirementAt(place, written)) ??
    all.find((written) => isOn(written.selector) || requirementsOf(written).some(isOn))
  );
}

export function requirementAt(place: Place, written: WrittenSelector): Requirement | undefined {
  return requirementsOf(written).find((requirement) => {
    const { key, values } = spellingOf(requirement);
    const { field } = requirement;
    // A field that holds a whole expression is shared by all of its requirements.
    const isShared =
      key?.isInKey === false ? key.field === field : values.some((each) => each.field === field && !isWholePiece(each));
    if (!isShared) return isAt(place, field.fullSpan);
    return [...(key ? [key] : []), ...values].some((piece) => isAt(place, spanOfPiece(piece)));
  });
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
  return [ofServices(resource, serviceSelection.selector, serviceSelection.namespaces, model)];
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
