import type { Saving } from '../analysis/generation/saving';
import { ALLOW_THE_INTERNET } from '../generate/cut-off';
import { groupBy, unique } from '../util/collections';
import { formatList } from '../util/words';
import { printWarning } from './output';

/** Prints each note once, after the targets that it is about. Notes are worded for the editor too, so flags are added here. */
export function printNotes(results: readonly Pick<Saving, 'outcome' | 'notes'>[]): void {
  const all = results.flatMap(({ outcome, notes }) =>
    [...outcome.notes, ...notes].map((note) => ({ note, title: outcome.scope.title })),
  );
  for (const [note, same] of groupBy(all, (each) => each.note)) {
    const titles = formatList(unique(same.map(({ title }) => title)));
    printWarning(`${titles}: ${note.replace(ALLOW_THE_INTERNET, '$& (--internet)')}`);
  }
}
