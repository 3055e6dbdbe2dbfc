import { Labels, readLabels, type Label } from '../../kubernetes/labels';
import { matches, OPERATORS, readLabelSelector, readSelector, type Selector } from '../../kubernetes/selector';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { PodQuery } from '../../policy/policy';
import { compareText, unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { listKnownNamespaces, listKnownServices, type Selectable } from '../selectors/selectable';
import { endsWith, type Site, type Suggestion } from './suggestion';

/** Suggests the keys and values of labels, in a selector or in `metadata.labels`. */
export function suggestLabels(site: Site): Suggestion[] {
  const { field, role } = site;
  const item = endsWith(field, 'values', '#') ? field.parent?.parent : field.parent;
  const selector = item?.parent?.parent;
  if (item && selector && endsWith(item, 'matchExpressions', '#')) {
    if (role === 'value' && field.step === 'operator')
      return OPERATORS.map((value) => ({ kind: 'value', value, detail: 'selector operator' }));
    const key = item.get('key').text();
    const targets = listSelectorTargets(site, readSelector(selector), key);
    if (role === 'value') return field.step === 'key' ? suggestFromTargets('value', targets, (label) => label.key) : [];
    const present = item.get('values').texts();
    return typeof field.step === 'number'
      ? suggestFromTargets(
          'value',
          targets,
          (label) => label.key === key && !present.includes(label.value) && label.value,
        )
      : [];
  }
  const map = role === 'key' ? field : field.parent;
  if (!map) return [];
  const isOwn = endsWith(map, 'metadata', 'labels');
  const targets = isOwn ? listPeers(site) : listMapTargets(site, map);
  // Writing a label that an operator sets is useless at best.
  const isOffered = ({ value, origin }: Label): boolean => isLiteral(value) && !(isOwn && typeof origin === 'string');
  if (role === 'value')
    return suggestFromTargets('value', targets, (label) => label.key === field.key && isOffered(label) && label.value);
  const present = field.entries().flatMap(({ key, exists }) => (exists ? key : []));
  return suggestFromTargets('key', targets, (label) => !present.includes(label.key) && isOffered(label) && label.key);
}

function listMapTargets(site: Site, map: Field): readonly Selectable[] {
  const { kind } = site.resource;
  if (map.parent && map.step === 'matchLabels') return listSelectorTargets(site, readSelector(map.parent));
  if (endsWith(map, 'spec', 'selector') && (kind === 'Service' || kind === 'ReplicationController'))
    return listSelectorTargets(site, readLabelSelector(map));
  return [];
}

function listPeers(site: Site): readonly Selectable[] {
  return site.resource.kind === 'Namespace' ? listNamespaces(site) : site.model.listAllPods();
}

/** What a selector could choose: whatever the rest of it leaves, or all in its reach when that is nothing. */
function listSelectorTargets(site: Site, selector: Selector, typedKey?: string): readonly Selectable[] {
  const all = listTargetsWithinReach(site, selector.field);
  const requirements = selector.requirements.filter(({ key }) => key !== '' && key !== typedKey);
  const left = all.filter(({ labels }) => matches({ requirements }, labels) !== 'no');
  return left.length > 0 ? left : all;
}

function listTargetsWithinReach(site: Site, selector: Field): readonly Selectable[] {
  const { resource, model } = site;
  if (selector.step === 'namespaceSelector' || selector.step === 'namespaces') return listNamespaces(site);
  if (resource.kind === 'ServiceMonitor') return listKnownServices(model, resource);
  const own = readLabels((selector.parent ?? selector).get('template', 'metadata', 'labels'));
  if (own.length > 0) return [{ id: 'its pod template', labels: Labels.NONE.with(own) }];

  const namespaces = selector.parent?.get('namespaceSelector');
  const query = { resource, scope: namespaces?.exists ? readSelector(namespaces) : resource.namespace || undefined };
  const pods = namespaces?.exists ? findPeerPods(site, query) : model.selectPods(query);
  return pods.length > 0 ? pods : model.listAllPods();
}

/** The pods in the namespaces that a peer names, be they the workspace's or the platform's. */
export function findPeerPods({ model, otherModels }: Site, query: PodQuery): Selectable[] {
  const here = model.selectPods(query);
  const own = here.length > 0 ? here : otherModels.flatMap((other) => other.selectPods(query));
  // A platform's pods may be in any namespace, which would bury the few labels of the one that is meant.
  const wanted = own.length > 0 ? ['yes'] : ['yes', 'unknown'];
  return [...own, ...model.wellKnownPods.filter((pods) => wanted.includes(model.selects(query, pods)))];
}

export function listNamespaces({ model, otherModels, resource }: Site): Selectable[] {
  return listKnownNamespaces(model, resource, [
    ...model.wellKnownPods.map(({ namespace }) => namespace),
    ...otherModels.flatMap((other) => listKnownNamespaces(other).map(({ id }) => id)),
  ]);
}

/** @param textOf What a label suggests, if anything. */
export function suggestFromTargets(
  kind: Suggestion['kind'],
  targets: readonly Selectable[],
  textOf: (label: Label) => string | false,
): Suggestion[] {
  const found = new Map<string, { origin: Label['origin']; carriers: string[] }>();
  for (const { id, labels } of targets) {
    for (const label of labels.all) {
      const text = textOf(label);
      if (text === false || !isLiteral(label.key) || !isLiteral(text)) continue;
      const same = found.get(text);
      if (same) same.carriers.push(id);
      else found.set(text, { origin: label.origin, carriers: [id] });
    }
  }
  return [...found]
    .sort(([a], [b]) => compareText(a, b))
    .map(([value, { origin, carriers }]) => {
      const names = formatList(unique(carriers), 'and', 2);
      return { kind, value, detail: typeof origin === 'string' ? `added by ${origin} to ${names}` : `on ${names}` };
    });
}
