/** Renames a label together with everything that is connected to it, or says why that cannot be done. */
import type { Environment } from '../../analysis/environment';
import { editedTexts, splicesFor } from '../../analysis/proof';
import type { Workspace } from '../../analysis/workspace';
import { labelValue, qualifiedName } from '../../kubernetes/validation/formats';
import { rename, set, type Edit } from '../../manifests/edits/edit';
import { describeResource, identityOf } from '../../manifests/resource';
import { visibleSpan, type Span, type Splice } from '../../manifests/source-file';
import { groupBy, uniqueBy } from '../../util/collections';
import type { Place } from '../view';
import { obstacleTo, overwriterAt, Refusal } from './obstacles';
import { selectorsIn, usesOf, type CarriedLabel, type Use } from './uses';
import { idOf, labelWords, spanOf, wordAt, type Word } from './words';

export interface Renaming {
  readonly word: Word;
  readonly at: Span;
  readonly text: string;
  /** All that has to change with it, itself included. */
  readonly words: readonly Word[];
}

/**
 * Undefined when the cursor is on no label or selector.
 * @throws Refusal
 */
export function prepareRename(place: Place, workspace: Workspace): Renaming | undefined {
  const word = wordAt(place);
  if (!word) {
    const overwritten = overwriterAt(place);
    if (overwritten) throw overwritten;
    return undefined;
  }
  const environments = workspace.environments();
  const { words, labels } = connectedTo(word, usesOf(word, environments));
  const refusal = obstacleTo(words, labels, environments);
  if (refusal) throw refusal;
  return { word, at: visibleSpan(spanOf(word)), text: word.value ?? word.key, words: uniqueBy(words, idOf) };
}

/** @throws Refusal */
export function renameTo(name: string, { word, text, words }: Renaming, workspace: Workspace): Splice[] {
  if (name === text) return [];
  const isKey = word.value === undefined;
  const fault = isKey ? qualifiedName(name) : labelValue(name);
  if (fault) throw new Refusal(`"${name}" is not a valid label ${isKey ? 'key' : 'value'}: it ${fault}.`);
  const taken = words.find(({ field, isMapKey }) => isMapKey && field.parent?.get(name).node);
  if (taken) throw Refusal.at(taken, `already has a label "${name}"`);

  const edit = ({ field, isMapKey }: Word): Edit => (isMapKey ? rename(field, name) : set(field, name));
  const splices = splicesFor(workspace, words.map(edit));
  if (!splices) {
    const stuck = words.find((each) => !splicesFor(workspace, [edit(each)])) ?? word;
    throw Refusal.at(stuck, 'cannot be edited safely: it is computed, or its document does not parse');
  }

  const keys = isKey ? [word.key, name] : [word.key];
  const before = selectedBy(keys, workspace.environments());
  const after = workspace.trial((trial) => {
    for (const [path, edited] of editedTexts(splices)) trial.setText(path, edited);
    return selectedBy(keys, workspace.environments());
  });
  const changed = [...before].find(([id, { selected }]) => after.get(id)?.selected !== selected)?.[1];
  if (changed) throw new Refusal(`Renaming it to "${name}" would change what ${changed.owner} selects.`);
  return splices;
}

/** Follows selectors to their labels, and labels to their other selectors, until nothing more is found. */
function connectedTo(start: Word, uses: readonly Use[]): { words: Word[]; labels: CarriedLabel[] } {
  const wordsOf = ({ word, labels }: Use): Word[] => [
    word,
    ...labels.flatMap(({ label }) =>
      labelWords(label).filter(({ isMapKey }) => isMapKey === (start.value === undefined)),
    ),
  ];
  const usesByWord = groupBy(
    uses.flatMap((use) => wordsOf(use).map((word) => ({ id: idOf(word), use }))),
    ({ id }) => id,
  );
  const [ids, reached] = [new Set([idOf(start)]), new Set<Use>()];
  for (const id of ids) {
    for (const { use } of usesByWord.get(id) ?? []) {
      if (!reached.has(use)) for (const word of wordsOf(use)) ids.add(idOf(word));
      reached.add(use);
    }
  }
  return { words: [start, ...[...reached].flatMap(wordsOf)], labels: [...reached].flatMap(({ labels }) => labels) };
}

/** What each selector that asks about one of the keys selects, in a form that outlasts an edit. */
function selectedBy(
  keys: readonly string[],
  environments: readonly Environment[],
): Map<string, { owner: string; selected: string }> {
  const entries = environments.flatMap((environment) =>
    selectorsIn(environment)
      .filter(({ selector }) => selector.requirements.some(({ key }) => keys.includes(key)))
      .map(({ resource, selector, find }) => {
        const id = JSON.stringify([environment.name, resource.file.path, identityOf(resource), selector.field.path]);
        const selected = find(selector).map(({ target, isSure }) => `${target.id} ${String(isSure)}`);
        return [id, { owner: describeResource(resource), selected: selected.sort().join() }] as const;
      }),
  );
  return new Map(entries);
}
