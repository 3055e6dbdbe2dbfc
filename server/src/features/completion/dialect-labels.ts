/** Labels in the selectors of dialects that have keys of their own, or that write a selector as one text. */
import { matches } from '../../kubernetes/selector';
import { getText } from '../../manifests/documents';
import type { Field } from '../../manifests/field';
import { ACCOUNT_NAME, type Holder } from '../../policy/condition';
import { findSyntax, readAsWritten } from '../../policy/dialects';
import { DIRECTIONS, listPodsPeers, listRules, type PodsPeer } from '../../policy/policy';
import type { DialectSyntax } from '../../policy/syntax';
import { listKnownAccounts, listKnownServices, type Selectable } from '../selectors/selectable';
import { findPeerPods, listNamespaces, suggestFromTargets } from './labels';
import { endsWith, type Site, type Suggestion } from './suggestion';

/** What a selector chooses among, for each owner of labels. */
type Reach = (holder: Holder) => readonly Selectable[];

/** Suggests labels in a dialect's own selector. Undefined unless the cursor is on a key or a value of one. */
export function suggestDialectLabels(site: Site): Suggestion[] | undefined {
  const { field, role, word, resource } = site;
  const syntax = findSyntax(resource);
  if (!syntax) return undefined;
  const typed = getText(word).replace(/["']/g, '');
  const map = role === 'key' ? field : field.parent;
  if (map?.step === 'matchLabels' && map.parent) {
    const reach = getReach(site, map.parent);
    if (role === 'value') return suggestValues(syntax, reach, 'pod', field.key);
    const present = map.entries().flatMap(({ key, exists }) => (exists ? key : []));
    return suggestKeys(syntax, reach, 'pod', typed).filter(({ value }) => !present.includes(String(value)));
  }
  const isValue = endsWith(field, 'matchExpressions', '#', 'values', '#');
  const item = isValue ? field.parent?.parent : field.parent;
  const selector = item?.parent?.parent;
  if (!item || !selector) return undefined;
  if (isValue) return suggestValues(syntax, getReach(site, selector), 'pod', item.get('key').text() ?? '');
  if (role !== 'value' || !endsWith(field, 'matchExpressions', '#', 'key')) return undefined;
  return suggestKeys(syntax, getReach(site, selector), 'pod', typed).map((each) => ({ ...each, kind: 'value' }));
}

/** Suggests labels in a selector that is one text. Undefined unless the cursor is where a label may stand. */
export function suggestSelectorText(site: Site): Suggestion[] | undefined {
  const { field, role, inner, resource } = site;
  const syntax = findSyntax(resource);
  const [, quote, before = ''] = /^(["']?)(.*)$/s.exec(inner.before) ?? [];
  const unescaped = quote === "'" ? before.replaceAll("''", "'") : before.replaceAll('\\"', '"');
  const slot = role === 'value' ? syntax?.findSlot?.(field, unescaped) : undefined;
  if (!syntax || !slot) return undefined;
  const { holder, key, needsQuotes } = slot;
  const reach = getReach(site, field);
  if (key === undefined) return suggestKeys(syntax, reach, holder, getText(inner.word));
  const mark = needsQuotes ? (quote === "'" ? '"' : "'") : '';
  // Right before a quoted value, a second one would be no selector.
  if (needsQuotes && inner.word.file.text[inner.word.end] === mark) return [];
  return suggestValues(syntax, reach, holder, key).map((each) => ({ ...each, text: mark + String(each.value) + mark }));
}

/** Suggests keys. A prefix that is typed already stays, and says whose labels are meant. */
function suggestKeys(syntax: DialectSyntax, reach: Reach, holder: Holder, typed: string): Suggestion[] {
  const { of, key } = syntax.resolveKey(typed, holder);
  const isPrefixed = typed.endsWith(key);
  const prefix = isPrefixed ? typed.slice(0, typed.length - key.length) : (/^.*:/.exec(typed)?.[0] ?? '');
  const owner = isPrefixed ? of : holder;
  const isIgnored = (each: string): boolean => owner === 'pod' && (syntax.ignoredKeys?.test(each) ?? false);
  // The name of an account has a key of the dialect's own.
  const labels = suggestFromTargets(
    'key',
    reach(owner),
    (label) => label.key !== ACCOUNT_NAME && !isIgnored(label.key) && label.key,
  );
  const own = owner === holder ? syntax.ownKeys.filter((each) => each.in === holder) : [];
  return [...labels, ...own.map(({ key: value, detail }): Suggestion => ({ kind: 'key', value, detail }))].map(
    (each) => ({ ...each, value: prefix + String(each.value) }),
  );
}

function suggestValues(syntax: DialectSyntax, reach: Reach, holder: Holder, written: string): Suggestion[] {
  const { of, key } = syntax.resolveKey(written, holder);
  return suggestFromTargets('value', reach(of), (label) => label.key === key && label.value);
}

/** What a selector could choose: whatever the rest of it leaves, or all in its scope when that is nothing. */
function getReach(site: Site, selector: Field): Reach {
  const { resource, model } = site;
  const policies = readAsWritten(resource, model.objects);
  const peers = policies
    .flatMap((policy) => DIRECTIONS.flatMap((direction) => listRules(policy, direction)))
    .flatMap((rule) => [...rule.peers, ...(rule.onlyFor ?? [])]);
  const isOfServices = peers.some((peer) => peer.kind === 'service' && selector.path.startsWith(`${peer.field.path}.`));
  const isHere = ({ field }: PodsPeer): boolean => [selector.path, selector.parent?.path].includes(field.path);
  const peer = [...policies.map(({ subject }) => subject), ...listPodsPeers(peers)].find(isHere);
  const query = { resource, scope: peer?.scope ?? (resource.namespace || undefined) };
  return (holder) => {
    if (isOfServices) return listKnownServices(model, resource);
    if (holder === 'namespace') return listNamespaces(site);
    const groups = model.selectPods(query);
    if (holder === 'account') return listKnownAccounts(groups.length > 0 ? groups : model.listAllPods(), model);
    const isElsewhere = typeof query.scope === 'object' && policies.every(({ subject }) => subject !== peer);
    const inScope = isElsewhere ? findPeerPods(site, query) : groups;
    const all = inScope.length > 0 ? inScope : model.listAllPods();
    const requirements =
      peer?.podSelector?.requirements.filter(({ key, values }) => key !== '' && values.length > 0) ?? [];
    const left = all.filter(({ labels }) => matches({ requirements }, labels) !== 'no');
    return left.length > 0 ? left : all;
  };
}
