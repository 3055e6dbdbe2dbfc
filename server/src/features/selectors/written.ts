/** Every selector that a resource spells out, with the way to find what it selects. */
import { matches, readLabelSelector, readSelector, type Requirement, type Selector } from '../../kubernetes/selector';
import { getPieceSpan, getSpelling, isWholePiece } from '../../kubernetes/spelling';
import type { Field } from '../../manifests/field';
import { getType, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model, Subject } from '../../model/model';
import type { NamespaceScope, Policy } from '../../policy/policy';
import { uniqueBy } from '../../util/collections';
import { isAt, listSubjectsAt, type CursorPlace } from '../view';
import { listPolicySelectors, listSelectionSelectors, selectServices, type WrittenSelector } from './policy-selectors';
import { listMatchesAmong, listNamespacesMatching, listPodsMatching, type Match } from './selectable';

/** Kinds whose `spec.selector` chooses pods of their own namespace, and that play no other part in the model. */
const POD_SELECTING = /^(PodDisruptionBudget\.policy|\w+\.security\.istio\.io)$/;

export function listSelectors(subject: Subject, model: Model): WrittenSelector[] {
  const { resource, prediction } = subject;
  const all = [
    ...listServiceSelectors(subject, model),
    ...listPolicies(subject).flatMap((policy) => listPolicySelectors(policy, model)),
    ...(prediction.selections ?? []).flatMap((selection) => listSelectionSelectors(selection, model)),
    ...(prediction.pods ?? []).flatMap((group) => [makeOwnSelector(group), ...listPlacementSelectors(group, model)]),
    ...resource.root
      .get('webhooks')
      .items()
      .flatMap((webhook) => listWebhookSelectors(resource, webhook, model)),
    ...(POD_SELECTING.test(getType(resource))
      ? [selectPods(resource, readSelector(resource.root.get('spec', 'selector')), resource.namespace, model)]
      : []),
  ];
  const written = all.filter(({ selector: { field } }) => field.exists && !field.node?.derived);
  return uniqueBy(written, ({ noun, selector }) => `${noun} ${selector.field.path}`);
}

/** All that a selector asks about, be that required or one of several choices. */
export function listRequirements({
  selector,
  logic,
}: Pick<WrittenSelector, 'selector' | 'logic'>): readonly Requirement[] {
  return logic ? [...selector.requirements, ...logic.mentions] : selector.requirements;
}

/** The selector at the cursor. Where one text selects both pods and namespaces, the words under the cursor decide. */
export function findSelectorAt(place: CursorPlace): WrittenSelector | undefined {
  const all = listSubjectsAt(place).flatMap((subject) => listSelectors(subject, place.model));
  const isOn = ({ field }: Selector | Requirement): boolean => isAt(place, field.fullSpan);
  return (
    all.find((written) => findRequirementAt(place, written)) ??
    all.find((written) => isOn(written.selector) || listRequirements(written).some(isOn))
  );
}

export function findRequirementAt(place: CursorPlace, written: WrittenSelector): Requirement | undefined {
  return listRequirements(written).find((requirement) => {
    const { key, values } = getSpelling(requirement);
    const { field } = requirement;
    // A field that holds a whole expression is shared by all of its requirements.
    const isShared =
      key?.isInKey === false ? key.field === field : values.some((each) => each.field === field && !isWholePiece(each));
    if (!isShared) return isAt(place, field.fullSpan);
    return [...(key ? [key] : []), ...values].some((piece) => isAt(place, getPieceSpan(piece)));
  });
}

/**
 * A subject's policies as written, even if the API server would reject them: their author needs the editor's help most.
 */
export function listPolicies({ resource, prediction: { policies = [] } }: Subject): readonly Policy[] {
  return resource.incomplete ? policies : policies.flatMap((policy) => policy.asWritten ?? policy);
}

function selectPods(
  resource: Resource,
  selector: Selector,
  scope: NamespaceScope | undefined,
  model: Model,
): WrittenSelector {
  const find = (podSelector: Selector, from = resource): Match[] =>
    listPodsMatching({ resource: from, podSelector, scope }, model);
  return { resource, selector, noun: 'pod group', find };
}

function selectNamespaces(resource: Resource, selector: Selector, model: Model): WrittenSelector {
  return {
    resource,
    selector,
    noun: 'namespace',
    find: (each, from = resource) => listNamespacesMatching(each, from, model),
  };
}

/** A workload's own selector, which only ever selects the pods that the workload made. */
function makeOwnSelector(group: PodGroup): WrittenSelector {
  const { resource, template } = group;
  const field = (template.parent ?? template).get('selector');
  return {
    resource,
    selector: resource.kind === 'ReplicationController' ? readLabelSelector(field) : readSelector(field),
    noun: 'pod group',
    find: (selector) => listMatchesAmong([group], ({ labels }) => matches(selector, labels)),
  };
}

/** The selectors of affinity and spreading, which a rename must not leave behind either. */
function listPlacementSelectors({ resource, template, namespace }: PodGroup, model: Model): WrittenSelector[] {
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
        listPodsMatching({ resource, podSelector, scope }, model),
      );
    return [{ resource, selector: pods, noun: 'pod group', find }, selectNamespaces(resource, namespaces, model)];
  });
}

function listServiceSelectors(
  { resource, prediction: { serviceSelection } }: Subject,
  model: Model,
): WrittenSelector[] {
  if (!serviceSelection) return [];
  return [selectServices(resource, serviceSelection.selector, serviceSelection.namespaces, model)];
}

function listWebhookSelectors(resource: Resource, webhook: Field, model: Model): WrittenSelector[] {
  const namespaces = readSelector(webhook.get('namespaceSelector'));
  const interceptsPods = webhook
    .get('rules')
    .items()
    .flatMap((rule) => rule.get('resources').texts())
    .some((name) => /^(pods|\*)(\/\*)?$/.test(name));
  return [
    selectNamespaces(resource, namespaces, model),
    ...(interceptsPods ? [selectPods(resource, readSelector(webhook.get('objectSelector')), namespaces, model)] : []),
  ];
}
