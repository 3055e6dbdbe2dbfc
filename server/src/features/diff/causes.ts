/** The changed connections, under the edits that caused them. */
import type { Span } from '../../manifests/source-file';
import { compareText, groupBy, isDefined, uniqueBy } from '../../util/collections';
import { capitalise, pluralise } from '../../util/words';
import type { ChangedPair } from './connections';
import type { ResourceEdit } from './edits';
import { joinFirstNames, joinPhrases, phrase, type DiffReportLine, type Phrase } from './phrase';
import type { Narrator } from './statements';

export interface TracedPair extends ChangedPair {
  readonly causes: readonly ResourceEdit[];
}

export interface EditSummary {
  readonly title: Phrase;
  readonly at: readonly Span[];
  readonly lines: readonly DiffReportLine[];
}

export function summariseByEdit(pairs: readonly TracedPair[], narrator: Narrator): EditSummary[] {
  return Array.from(groupBy(pairs, makeCausesKey), ([key, same]) => {
    const edits = uniqueBy(new Set(same.flatMap(({ causes }) => causes)), makeEditKey);
    edits.sort((a, b) => compareText(makeEditKey(a), makeEditKey(b)));
    const lines: DiffReportLine[] =
      key === 'removes'
        ? [{ mark: '-', text: [`closes the ${pluralise(same.length, 'connection')} of the pods that are gone`] }]
        : narrator.describe(same);
    return { title: describeEdits(edits), at: edits.map(({ at }) => at).filter(isDefined), lines };
  });
}

/**
 * A key for the causes of a pair. Workloads that come together, or go together, talk to each other and are one edit.
 */
function makeCausesKey({ causes }: TracedPair): string {
  const [first] = causes;
  if (first?.of === 'workload' && first.verb !== 'changes') return first.verb;
  return [...new Set(causes.map(makeEditKey))].sort(compareText).join('\n');
}

function makeEditKey({ verb, id }: ResourceEdit): string {
  return `${verb} ${id}`;
}

function describeEdits(edits: readonly ResourceEdit[]): Phrase {
  if (edits.length === 0) return ['Changes something that policies refer to'];
  return joinPhrases(
    [...groupBy(edits, ({ verb }) => verb)].map(
      ([verb, same], at) => phrase`${[at === 0 ? capitalise(verb) : verb]} ${joinFirstNames(same.map(({ id }) => id))}`,
    ),
  );
}
