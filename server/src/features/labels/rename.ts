/** Renames a label together with everything that is connected to it, or says why that cannot be done. */
import type { Environment } from '../../analysis/environment';
import type { Finding } from '../../analysis/findings/finding';
import { computeEditedTexts, computeSplices } from '../../analysis/splices';
import type { Workspace } from '../../analysis/workspace';
import { getPieceText, isWholePiece, replacePiece } from '../../kubernetes/spelling';
import { labelValue, qualifiedName } from '../../kubernetes/validation/formats';
import { getText } from '../../manifests/documents';
import { setField } from '../../manifests/edits/edit';
import { describeResource, getIdentity } from '../../manifests/resource';
import { toVisibleSpan, type Span, type Splice } from '../../manifests/source-file';
import { serializeMeaning } from '../../model/meaning';
import { DIRECTIONS, listRules } from '../../policy/policy';
import type { PatchTargetTest } from '../../rendering/inputs';
import { renameInSelector } from '../../rendering/kustomize/selector-text';
import { uniqueBy } from '../../util/collections';
import type { CursorPlace } from '../view';
import { ConfiguredLabels } from './configured';
import { collectConnectedWords } from './connected';
import { listLabelTests } from './kustomize-uses';
import { describeLine, findObstacleTo, findOverwriterAt, RenameRefusal } from './obstacles';
import { getSelectedByOwner, type SelectedByOwner } from './uses';
import { findWordAt, getWordId, getWordSpan, type LabelWord } from './words';

export interface Renaming {
  readonly word: LabelWord;
  readonly at: Span;
  readonly text: string;
  /** All the words that have to change, including the one at the cursor. */
  readonly words: readonly LabelWord[];
}

/** Finds what a rename would change. Undefined when the cursor is on no label or selector. @throws RenameRefusal */
export function prepareRename(place: CursorPlace, workspace: Workspace): Renaming | undefined {
  const word = findWordAt(place);
  if (!word) {
    const overwritten = findOverwriterAt(place);
    if (overwritten) throw overwritten;
    return undefined;
  }
  const configured = new ConfiguredLabels(workspace);
  const { words, labels } = collectConnectedWords(word, workspace, configured);
  const refusal = findObstacleTo(words, labels, workspace.listEnvironments(), configured);
  if (refusal) throw refusal;
  return {
    word,
    at: toVisibleSpan(getWordSpan(word)),
    text: word.value ?? word.key,
    words: uniqueBy(words, getWordId),
  };
}

/** @throws RenameRefusal */
export function renameTo(name: string, { word, text, words }: Renaming, workspace: Workspace): Splice[] {
  if (name === text) return [];
  const isKey = word.value === undefined;
  const fault = isKey ? qualifiedName(name) : labelValue(name);
  if (fault) throw new RenameRefusal(`"${name}" is not a valid label ${isKey ? 'key' : 'value'}: it ${fault}.`);
  const taken = words.find(
    ({ piece }) => piece.isInKey && piece.field.parent?.get(piece.field.key.slice(0, piece.start) + name).node,
  );
  if (taken) throw RenameRefusal.at(taken, `already has a label "${name}"`);

  const splices = spliceWords(words, name, workspace);
  const keys = isKey ? [word.key, name] : [word.key];
  const before = recordInvariants(keys, workspace);
  const after = workspace.trial((trial) => {
    for (const [path, edited] of computeEditedTexts(splices)) trial.setText(path, edited);
    return recordInvariants(keys, workspace);
  });
  const harm = describeHarm(before, after);
  if (harm) throw new RenameRefusal(`Renaming it to "${name}" would ${harm}.`);
  return splices;
}

/** @throws RenameRefusal */
function spliceWords(words: readonly LabelWord[], name: string, workspace: Workspace): Splice[] {
  return words.flatMap((word) => {
    const { key, value, piece, isInSelectorText } = word;
    const edit = isInSelectorText
      ? setField(piece.field, renameInSelector(piece.field.text() ?? '', key, value, name))
      : replacePiece(piece, name);
    const whole = computeSplices(workspace, [edit]);
    if (!whole) throw RenameRefusal.at(word, 'cannot be edited safely: it is computed, or its document does not parse');
    if (isWholePiece(piece)) return whole;
    // Within a longer text a label needs no quotes, and changing just its letters keeps the escapes and the lines.
    const exact = { ...getWordSpan(word), text: name };
    const splice = exact.file.template ? exact.file.template.transfer(exact) : exact;
    if (splice && getText(exact) === getPieceText(piece)) return splice;
    throw RenameRefusal.at(word, 'does not spell the label out, so it cannot be edited safely');
  });
}

/** What a rename has to leave as it is. */
interface RenameInvariants {
  readonly selected: ReadonlyMap<string, SelectedByOwner>;
  readonly labelTests: readonly PatchTargetTest[];
  /** The steps of builds that fail, and the settings that are not valid. */
  readonly faults: readonly Finding[];
}

function recordInvariants(keys: readonly string[], workspace: Workspace): RenameInvariants {
  return {
    selected: new Map([
      ...getSelectedByOwner(keys, workspace.listEnvironments()),
      ...listSelectedBesidesPods(workspace.listEnvironments()),
    ]),
    labelTests: listLabelTests(workspace),
    faults: workspace.listFindings().filter(({ rule }) => rule === 'input-skipped' || rule === 'invalid-config'),
  };
}

/** The first harm that an edit does, as the end of a sentence that starts with "It would". */
function describeHarm(before: RenameInvariants, after: RenameInvariants): string | undefined {
  const known = new Set(before.faults.map(({ at }) => describeLine(at)));
  const fault = after.faults.find(({ at }) => !known.has(describeLine(at)));
  if (fault) return `break ${describeLine(fault.at)}`;
  const changed = [...before.selected].find(([id, { selected }]) => after.selected.get(id)?.selected !== selected);
  if (changed) return `change what ${changed[1].owner} selects`;
  const test = before.labelTests.find(({ isMatch }, at) => after.labelTests[at]?.isMatch !== isMatch);
  return test && `change what the selector on ${describeLine(test.selector.span)} selects`;
}

/**
 * What pod selectors choose besides pods: sets of addresses with those labels, which a policy holds as further peers.
 */
function listSelectedBesidesPods(environments: readonly Environment[]): [string, SelectedByOwner][] {
  return environments.flatMap((environment) =>
    environment.listSubjects().flatMap(({ resource, prediction: { policies = [] } }): [string, SelectedByOwner][] => {
      if (policies.length === 0) return [];
      const peers = policies
        .flatMap((policy) => DIRECTIONS.flatMap((direction) => listRules(policy, direction)))
        .flatMap((rule) => rule.peers.map((peer) => (peer.kind === 'addresses' ? peer.blocks : peer.kind)));
      const selected = serializeMeaning([peers, policies.map(({ subject }) => subject.selectsOthers)]);
      const id = JSON.stringify([environment.name, resource.file.path, getIdentity(resource)]);
      return [[id, { owner: describeResource(resource), selected }]];
    }),
  );
}
