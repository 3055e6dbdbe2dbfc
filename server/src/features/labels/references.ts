import type { Environment } from '../../analysis/environment';
import type { Span } from '../../manifests/source-file';
import { uniqueBy } from '../../util/collections';
import { findLabelOrigin } from '../selectors/selectable';
import { isAt, type CursorPlace } from '../view';
import { listUses, type CarriedLabel } from './uses';
import { findWordAt, getWordId, getWordSpan, listLabelWords } from './words';

export interface References {
  readonly labels: readonly Span[];
  readonly selectors: readonly Span[];
}

/** From a label, every selector that uses it. From a selector, every one that uses the same labels. */
export function findReferencesAt(place: CursorPlace, environments: readonly Environment[]): References {
  const word = findWordAt(place);
  if (!word) return { labels: [], selectors: [] };
  const uses = listUses({ key: word.key, value: undefined }, environments);
  const isHere = (label: CarriedLabel): boolean =>
    listLabelWords(label.label).some((each) => isAt(place, getWordSpan(each)));
  const written = uses.flatMap(({ labels }) => labels).filter(isHere);
  const own = (word.value === undefined ? uses : listUses(word, environments)).filter(
    (use) => getWordId(use.word) === getWordId(word),
  );
  const meant = written.length > 0 ? written : own.flatMap(({ labels }) => labels);
  const ids = new Set(meant.map(identifyLabel));
  const related = uses.filter((use) => use.labels.some((each) => ids.has(identifyLabel(each))));
  return {
    labels: meant.flatMap(({ label, target }) => findLabelOrigin(label, target) ?? []),
    selectors: uniqueBy(
      related.map((use) => use.word),
      getWordId,
    ).map(getWordSpan),
  };
}

/** A key for a label: its place if it is written, or else what carries it. */
function identifyLabel({ label, target }: CarriedLabel): string {
  const [key] = listLabelWords(label);
  return key ? getWordId(key) : `${target.id} ${target.resource?.file.path ?? ''}`;
}
