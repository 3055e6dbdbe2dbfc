/** Renames a label together with everything that is connected to it, or says why that cannot be done. */
import type { Environment } from '../../analysis/environment';
import type { Finding } from '../../analysis/findings';
import { editedTexts, splicesFor } from '../../analysis/splices';
import type { Workspace } from '../../analysis/workspace';
import { labelValue, qualifiedName } from '../../kubernetes/validation/formats';
import { rename, set, type Edit } from '../../manifests/edits/edit';
import { describeResource, identityOf } from '../../manifests/resource';
import { visibleSpan, type Span, type Splice } from '../../manifests/source-file';
import type { LabelTest } from '../../rendering/kustomize/inputs';
import { renameInSelector } from '../../rendering/kustomize/selector-text';
import { uniqueBy } from '../../util/collections';
import type { Place } from '../view';
import { ConfiguredLabels } from './configured';
import { findConnected } from './connected';
import { labelTests } from './kustomize-uses';
import { describeLine, obstacleTo, overwriterAt, Refusal } from './obstacles';
import { selectorsIn } from './uses';
import { idOf, spanOf, wordAt, type Word } from './words';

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
  const configured = new ConfiguredLabels(workspace);
  const { words, labels } = findConnected(word, workspace, configured);
  const refusal = obstacleTo(words, labels, workspace.environments(), configured);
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

  const edit = (each: Word): Edit => editOf(each, name);
  const splices = splicesFor(workspace, words.map(edit));
  if (!splices) {
    const stuck = words.find((each) => !splicesFor(workspace, [edit(each)])) ?? word;
    throw Refusal.at(stuck, 'cannot be edited safely: it is computed, or its document does not parse');
  }

  const keys = isKey ? [word.key, name] : [word.key];
  const before = outcomeFor(keys, workspace);
  const after = workspace.trial((trial) => {
    for (const [path, edited] of editedTexts(splices)) trial.setText(path, edited);
    return outcomeFor(keys, workspace);
  });
  const harm = describeHarm(before, after);
  if (harm) throw new Refusal(`Renaming it to "${name}" would ${harm}.`);
  return splices;
}

function editOf({ key, value, field, isMapKey, isInSelectorText }: Word, name: string): Edit {
  if (isMapKey) return rename(field, name);
  return set(field, isInSelectorText ? renameInSelector(field.text() ?? '', key, value, name) : name);
}

/** What a rename has to leave as it is. */
interface Outcome {
  readonly selected: ReturnType<typeof selectedBy>;
  readonly labelTests: readonly LabelTest[];
  /** The steps of builds that fail, and the settings that are not valid. */
  readonly faults: readonly Finding[];
}

function outcomeFor(keys: readonly string[], workspace: Workspace): Outcome {
  return {
    selected: selectedBy(keys, workspace.environments()),
    labelTests: labelTests(workspace),
    faults: workspace.findings().filter(({ rule }) => rule === 'input-skipped' || rule === 'invalid-config'),
  };
}

/** The first harm that an edit does, as the end of a sentence that starts with "It would". */
function describeHarm(before: Outcome, after: Outcome): string | undefined {
  const known = new Set(before.faults.map(({ at }) => describeLine(at)));
  const fault = after.faults.find(({ at }) => !known.has(describeLine(at)));
  if (fault) return `break ${describeLine(fault.at)}`;
  const changed = [...before.selected].find(([id, { selected }]) => after.selected.get(id)?.selected !== selected);
  if (changed) return `change what ${changed[1].owner} selects`;
  const test = before.labelTests.find(({ isMatch }, at) => after.labelTests[at]?.isMatch !== isMatch);
  return test && `change what the selector on ${describeLine(test.selector.span)} selects`;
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
