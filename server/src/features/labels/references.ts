import type { Environment } from '../../analysis/environment';
import type { Span } from '../../manifests/source-file';
import { uniqueBy } from '../../util/collections';
import { originOf } from '../selectable';
import { isAt, type Place } from '../view';
import { usesOf, type CarriedLabel } from './uses';
import { idOf, labelWords, spanOf, wordAt } from './words';

export interface References {
  readonly labels: readonly Span[];
  readonly selectors: readonly Span[];
}

/** From a label, every selector that uses it. From a selector, every one that uses the same labels. */
export function referencesAt(place: Place, environments: readonly Environment[]): References {
  const word = wordAt(place);
  if (!word) return { labels: [], selectors: [] };
  const uses = usesOf({ key: word.key, value: undefined }, environments);
  const isHere = (label: CarriedLabel): boolean => labelWords(label.label).some((each) => isAt(place, spanOf(each)));
  const written = uses.flatMap(({ labels }) => labels).filter(isHere);
  const own = (word.value === undefined ? uses : usesOf(word, environments)).filter(
    (use) => idOf(use.word) === idOf(word),
  );
  const meant = written.length > 0 ? written : own.flatMap(({ labels }) => labels);
  const ids = new Set(meant.map(identify));
  const related = uses.filter((use) => use.labels.some((each) => ids.has(identify(each))));
  return {
    labels: meant.flatMap(({ label, target }) => originOf(label, target) ?? []),
    selectors: uniqueBy(
      related.map((use) => use.word),
      idOf,
    ).map(spanOf),
  };
}

/** A written label is its text, and an operator's is told by what carries it. */
function identify({ label, target }: CarriedLabel): string {
  const [key] = labelWords(label);
  return key ? idOf(key) : `${target.id} ${target.resource?.file.path ?? ''}`;
}
