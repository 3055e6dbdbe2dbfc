/** Renames a label together with everything that is connected to it, or says why that cannot be done. */
import type { Environment } from '../../analysis/environment';
import type { Finding } from '../../analysis/findings/finding';
import { editedTexts, splicesFor } from '../../analysis/splices';
import type { Workspace } from '../../analysis/workspace';
import { isWholePiece, replacePiece, textOfPiece } from '../../kubernetes/spelling';
import { labelValue, qualifiedName } from '../../kubernetes/validation/formats';
import { textOf } from '../../manifests/documents';
import { set } from '../../manifests/edits/edit';
import { describeResource, identityOf } from '../../manifests/resource';
import { visibleSpan, type Span, type Splice } from '../../manifests/source-file';
import { meaningOf } from '../../model/meaning';
import { DIRECTIONS, rulesOf } from '../../policy/policy';
import type { LabelTest } from '../../rendering/inputs';
import { renameInSelector } from '../../rendering/kustomize/selector-text';
import { uniqueBy } from '../../util/collections';
import { requirementsOf } from '../selectors';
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
  const taken = words.find(
    ({ piece }) => piece.isInKey && piece.field.parent?.get(piece.field.key.slice(0, piece.start) + name).node,
  );
  if (taken) throw Refusal.at(taken, `already has a label "${name}"`);

  const splices = spliceWords(words, name, workspace);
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

/** @throws Refusal */
function spliceWords(words: readonly Word[], name: string, workspace: Workspace): Splice[] {
  return words.flatMap((word) => {
    const { key, value, piece, isInSelectorText } = word;
    const edit = isInSelectorText
      ? set(piece.field, renameInSelector(piece.field.text() ?? '', key, value, name))
      : replacePiece(piece, name);
    const whole = splicesFor(workspace, [edit]);
    if (!whole) throw Refusal.at(word, 'cannot be edited safely: it is computed, or its document does not parse');
    if (isWholePiece(piece)) return whole;
    // Within a longer text a label needs no quotes, and changing just its letters keeps the escapes and the lines.
    const exact = { ...spanOf(word), text: name };
    const splice = exact.file.template ? exact.file.template.transfer(exact) : exact;
    if (splice && textOf(exact) === textOfPiece(piece)) return splice;
    throw Refusal.at(word, 'does not spell the label out, so it cannot be edited safely');
  });
}

interface Selected {
  readonly owner: string;
  readonly selected: string;
}

/** What a rename has to leave as it is. */
interface Outcome {
  readonly selected: ReadonlyMap<string, Selected>;
  readonly labelTests: readonly LabelTest[];
  /** The steps of builds that fail, and the settings that are not valid. */
  readonly faults: readonly Finding[];
}

function outcomeFor(keys: readonly string[], workspace: Workspace): Outcome {
  return {
    selected: new Map([
      ...selectedBy(keys, workspace.environments()),
      ...selectedBesidesPods(workspace.environments()),
    ]),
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
function selectedBy(keys: readonly string[], environments: readonly Environment[]): Map<string, Selected> {
  const entries = environments.flatMap((environment) =>
    selectorsIn(environment)
      .filter((written) => requirementsOf(written).some(({ key }) => keys.includes(key)))
      .map(({ resource, selector, noun, find }) => {
        const id = JSON.stringify([
          environment.name,
          resource.file.path,
          identityOf(resource),
          noun,
          selector.field.path,
        ]);
        const selected = find(selector).map(({ target, isSure }) => `${target.id} ${String(isSure)}`);
        return [id, { owner: describeResource(resource), selected: selected.sort().join() }] as const;
      }),
  );
  return new Map(entries);
}

/** A selector of pods may also choose sets of addresses by their labels, which a policy holds as further peers. */
function selectedBesidesPods(environments: readonly Environment[]): [string, Selected][] {
  return environments.flatMap((environment) =>
    environment.subjects().flatMap(({ resource, prediction: { policies = [] } }): [string, Selected][] => {
      if (policies.length === 0) return [];
      const peers = policies
        .flatMap((policy) => DIRECTIONS.flatMap((direction) => rulesOf(policy, direction)))
        .flatMap((rule) => rule.peers.map((peer) => (peer.kind === 'addresses' ? peer.blocks : peer.kind)));
      const selected = meaningOf([peers, policies.map(({ subject }) => subject.selectsOthers)]);
      const id = JSON.stringify([environment.name, resource.file.path, identityOf(resource)]);
      return [[id, { owner: describeResource(resource), selected }]];
    }),
  );
}
