/** The namespaces, labels and destinations that an end under `flows` or `never` in `.jobnet.yaml` can name. */
import { matches, readLabelSelector } from '../../kubernetes/selector';
import type { Field } from '../../manifests/field';
import { compareText, unique } from '../../util/collections';
import type { Selectable } from '../selectors/selectable';
import type { EndCandidates } from './end-candidates';
import { suggestFromTargets } from './labels';
import type { Outline } from './outline';
import type { Suggestion } from './suggestion';

type Position = Pick<Outline, 'field' | 'role'>;

const END = /^(?:flows|never)\[\d+\]\.(?:from|to)(?:\.except\[\d+\])?$/;

/** Whether the cursor is where an end names something that only the manifests or other settings know. */
export function isAtEndName({ field, role }: Position): boolean {
  const takesName = role === 'value' && isFieldOfEnd(field, ['namespace', 'destination']);
  return takesName || findLabelMap({ field, role }) !== undefined;
}

/** @param outline A place where `isAtEndName` holds. */
export function suggestEndNames(
  outline: Outline,
  candidates: EndCandidates = { pods: [], namespaces: [] },
): Suggestion[] {
  const map = findLabelMap(outline);
  if (map) return suggestLabelsIn(map, outline, listTargets(map, candidates));
  const { field, root } = outline;
  const names =
    field.key === 'destination'
      ? root
          .get('destinations')
          .entries()
          .map(({ key }) => key)
      : unique(candidates.namespaces.map(({ id }) => id)).sort(compareText);
  return names.map((value) => ({ kind: 'value', value, detail: field.key }));
}

function isFieldOfEnd({ key, parent }: Field, keys: readonly string[]): boolean {
  return keys.includes(key) && END.test(parent?.path ?? '');
}

function findLabelMap({ field, role }: Position): Field | undefined {
  const map = role === 'key' ? field : field.parent;
  return map && isFieldOfEnd(map, ['labels', 'namespaceLabels']) ? map : undefined;
}

function suggestLabelsIn(map: Field, { field, role }: Position, targets: readonly Selectable[]): Suggestion[] {
  if (role === 'value') return suggestFromTargets('value', targets, ({ key, value }) => key === field.key && value);
  return suggestFromTargets('key', targets, ({ key }) => !map.get(key).exists && key);
}

/** What the labels could choose: whatever the rest of their end leaves. */
function listTargets(map: Field, { pods, namespaces }: EndCandidates): Selectable[] {
  const namespace = map.parent?.get('namespace').text();
  const inScope =
    map.key === 'namespaceLabels' ? namespaces : pods.filter((each) => !namespace || each.namespace === namespace);
  const selector = readLabelSelector(map);
  return inScope.filter(({ labels }) => matches(selector, labels) !== 'no');
}
