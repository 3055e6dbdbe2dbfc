import { Labels, writtenLabels, type Label } from '../../kubernetes/labels';
import { matches, OPERATORS, readLabelSelector, readSelector, type Selector } from '../../kubernetes/selector';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { groupBy, unique } from '../../util/collections';
import { listed } from '../../util/words';
import { knownNamespaces, knownServices, type Selectable } from '../selectable';
import { endsWith, type Site, type Suggestion } from './suggestion';

interface Offer {
  readonly label: Label;
  readonly target: Selectable;
}

/** The keys and values of labels, in a selector or in `metadata.labels`. */
export function labelSuggestions(site: Site): Suggestion[] {
  const { field, role } = site;
  const item = endsWith(field, 'values', '#') ? field.parent?.parent : field.parent;
  const selector = item?.parent?.parent;
  if (item && selector && endsWith(item, 'matchExpressions', '#')) {
    if (role === 'value' && field.step === 'operator')
      return OPERATORS.map((value) => ({ kind: 'value', value, detail: 'selector operator' }));
    const key = item.get('key').text();
    const offers = selectorOffers(site, readSelector(selector), key);
    if (role === 'value') return field.step === 'key' ? keysOf(offers, 'value') : [];
    const present = item.get('values').texts();
    const unused = offers.filter(({ label }) => !present.includes(label.value));
    return key !== undefined && typeof field.step === 'number' ? valuesOf(unused, key) : [];
  }
  const map = role === 'key' ? field : field.parent;
  const offers = map ? mapOffers(site, map).filter(({ label }) => isLiteral(label.value)) : [];
  if (role === 'value') return valuesOf(offers, field.key);
  return keysOf(
    offers.filter(({ label }) => !field.get(label.key).exists),
    'key',
  );
}

/** The names of namespaces, where a field takes one. */
export function namespaceSuggestions(site: Site): Suggestion[] {
  const { field, role } = site;
  const takesName =
    role === 'value'
      ? field.step === 'namespace'
      : endsWith(field, 'matchNames', '#') || endsWith(field, 'namespaces', '#');
  return takesName ? namespacesOf(site).map(({ id }) => ({ kind: 'value', value: id, detail: 'namespace' })) : [];
}

function mapOffers(site: Site, map: Field): Offer[] {
  const { kind } = site.resource;
  if (map.parent && map.step === 'matchLabels') return selectorOffers(site, readSelector(map.parent));
  if (endsWith(map, 'spec', 'selector') && (kind === 'Service' || kind === 'ReplicationController'))
    return selectorOffers(site, readLabelSelector(map));
  if (!endsWith(map, 'metadata', 'labels')) return [];
  const peers = kind === 'Namespace' ? namespacesOf(site) : site.model.allPods();
  // Writing a label that an operator sets is useless at best.
  return offersOf(peers).filter(({ label }) => typeof label.origin !== 'string');
}

/** The labels of whatever the rest of the selector leaves, or of all in its reach when that is nothing. */
function selectorOffers(site: Site, selector: Selector, typedKey?: string): Offer[] {
  const all = withinReach(site, selector.field);
  const requirements = selector.requirements.filter(({ key }) => key !== '' && key !== typedKey);
  const left = all.filter(({ labels }) => matches({ requirements }, labels) !== 'no');
  return offersOf(left.length > 0 ? left : all);
}

function withinReach(site: Site, selector: Field): readonly Selectable[] {
  const { resource, model } = site;
  if (selector.step === 'namespaceSelector' || selector.step === 'namespaces') return namespacesOf(site);
  if (resource.kind === 'ServiceMonitor') return knownServices(model, resource);
  const own = writtenLabels((selector.parent ?? selector).get('template', 'metadata', 'labels'));
  if (own.length > 0) return [{ id: 'its pod template', labels: Labels.NONE.with(own) }];

  const namespaces = selector.parent?.get('namespaceSelector');
  const query = { resource, scope: namespaces?.exists ? readSelector(namespaces) : resource.namespace || undefined };
  const platform = namespaces?.exists ? model.wellKnownPods.filter((pods) => model.selects(query, pods) !== 'no') : [];
  const pods = [...model.podsSelected(query), ...platform];
  return pods.length > 0 ? pods : model.allPods();
}

function namespacesOf({ model, resource }: Site): Selectable[] {
  return knownNamespaces(
    model,
    resource,
    model.wellKnownPods.map(({ namespace }) => namespace),
  );
}

function offersOf(targets: readonly Selectable[]): Offer[] {
  return targets.flatMap((target) =>
    target.labels.all.filter(({ key }) => isLiteral(key)).map((label) => ({ label, target })),
  );
}

function keysOf(offers: readonly Offer[], kind: Suggestion['kind']): Suggestion[] {
  return Array.from(
    groupBy(offers, ({ label }) => label.key),
    ([value, same]) => ({ kind, value, detail: describe(same) }),
  );
}

function valuesOf(offers: readonly Offer[], key: string): Suggestion[] {
  const fitting = offers.filter(({ label }) => label.key === key && isLiteral(label.value));
  return Array.from(
    groupBy(fitting, ({ label }) => label.value),
    ([value, same]) => ({ kind: 'value', value, detail: describe(same) }),
  );
}

function describe(offers: readonly [Offer, ...Offer[]]): string {
  const { origin } = offers[0].label;
  const carriers = listed(unique(offers.map(({ target }) => target.id)), 'and', 2);
  return typeof origin === 'string' ? `added by ${origin} to ${carriers}` : `on ${carriers}`;
}
