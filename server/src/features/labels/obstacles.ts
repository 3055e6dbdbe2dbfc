/** The reasons for which a label cannot be renamed, whatever the new name. */
import { posix } from 'node:path';
import type { Environment } from '../../analysis/environment';
import type { Label } from '../../kubernetes/labels';
import { getPieceText } from '../../kubernetes/spelling';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource } from '../../manifests/resource';
import { isLivePath, toPosition, toVisibleSpan, type Span } from '../../manifests/source-file';
import { isFetchedPath } from '../../rendering/remote';
import { capitalise } from '../../util/words';
import { isAt, listSubjectsAt, type CursorPlace } from '../view';
import type { ConfiguredLabels } from './configured';
import { findSelectorText } from './text-selectors';
import { findUnfollowedUser } from './unfollowed';
import type { CarriedLabel } from './uses';
import { getWordSpan, type LabelWord } from './words';

/** A rename that cannot be done. The message is for the user. */
export class RenameRefusal extends Error {
  /** @param why What follows the place in a sentence. */
  static at(word: LabelWord, why: string): RenameRefusal {
    return refuseAt(getWordSpan(word), why);
  }
}

export function describeLine(span: Span): string {
  const { file, start } = toVisibleSpan(span);
  return `line ${toPosition(file, start).line + 1} of ${posix.basename(file.path)}`;
}

function refuseAt(span: Span, why: string): RenameRefusal {
  return new RenameRefusal(`${capitalise(describeLine(span))} ${why}.`);
}

export function findObstacleTo(
  words: readonly LabelWord[],
  labels: readonly CarriedLabel[],
  environments: readonly Environment[],
  configured: ConfiguredLabels,
): RenameRefusal | undefined {
  return (
    refuseOperatorLabel(words, labels, environments) ??
    findConfiguredUse(words, labels, configured) ??
    refuseUneditableWord(words) ??
    refuseUnseenUse(words, labels, environments) ??
    refuseSelectorText(labels, environments)
  );
}

/** The refusal for a label on a pod template that never reaches the pods, because the operator sets its own. */
export function findOverwriterAt(place: CursorPlace): RenameRefusal | undefined {
  for (const { lostLabels, labels } of listSubjectsAt(place).flatMap(({ prediction }) => prediction.pods ?? [])) {
    const lost = lostLabels.find(({ origin, staysOn }) => !staysOn && isAt(place, origin.fullSpan));
    if (lost) return refuseOwnedLabel(labels.get(lost.key));
  }
  return undefined;
}

function refuseOwnedLabel(label: Label | undefined): RenameRefusal | undefined {
  if (typeof label?.origin !== 'string') return undefined;
  return new RenameRefusal(`${capitalise(label.origin)} sets the label "${label.key}", so it cannot be renamed.`);
}

function refuseOperatorLabel(
  [word]: readonly LabelWord[],
  labels: readonly CarriedLabel[],
  environments: readonly Environment[],
): RenameRefusal | undefined {
  const isAdded = (label: Label | undefined): boolean => typeof label?.origin === 'string';
  if (labels.length > 0 || !word) return refuseOwnedLabel(labels.map(({ label }) => label).find(isAdded));
  // A selector for a job that is in no file still names the label that its kind always gets.
  const groups = environments.flatMap(({ model }) => model.listAllPods());
  return refuseOwnedLabel(
    groups
      .find(({ identity }) => Object.hasOwn({ ...identity.owner, ...identity.role }, word.key))
      ?.labels.get(word.key),
  );
}

/** The refusal for a label that an operator's description names. Changing the description would not change the pods. */
function findConfiguredUse(
  [word]: readonly LabelWord[],
  labels: readonly CarriedLabel[],
  configured: ConfiguredLabels,
): RenameRefusal | undefined {
  if (!word) return undefined;
  const values = word.value === undefined ? labels.map(({ label }) => label.value) : [word.value];
  const added = configured.listOperatorLabels().find((field) => {
    const text = field.text() ?? '';
    const mayBeAny = labels.length === 0 && (word.value === undefined || text.includes('$('));
    return field.key === word.key && (mayBeAny || values.includes(text));
  });
  if (added)
    return refuseAt(added.keySpan, `says that an operator sets the label "${word.key}", so it cannot be renamed`);
  const reference = word.value === undefined ? configured.findReferenceTo(word.key) : undefined;
  return reference && refuseAt(reference.span, 'says that an operator reads this label, so it cannot be renamed');
}

/** The refusal for a label that a selector in plain text names, as nothing says whether that is for these pods. */
function refuseSelectorText(
  labels: readonly CarriedLabel[],
  environments: readonly Environment[],
): RenameRefusal | undefined {
  const found = findSelectorText(labels, environments);
  return found && refuseAt(found.span, 'names this label in a selector that JobNet does not follow');
}

function refuseUneditableWord(words: readonly LabelWord[]): RenameRefusal | undefined {
  for (const word of words) {
    const { key, value, piece, isInSelectorText } = word;
    const { field, isInKey } = piece;
    if (isLivePath(getWordSpan(word).file.path))
      return RenameRefusal.at(word, 'is in the cluster, which JobNet never changes');
    if (isFetchedPath(getWordSpan(word).file.path))
      return RenameRefusal.at(word, 'is in a fetched file, which cannot be edited');
    if (isShared(field))
      return RenameRefusal.at(word, 'is shared through a YAML anchor, so it cannot be edited safely');
    const text = value ?? key;
    const isSpelt = (isInSelectorText ?? getPieceText(piece) === text) && (isInKey || !field.node?.derived);
    if (!isSpelt || !isLiteral(text))
      return RenameRefusal.at(word, 'does not spell the label out, so it cannot be edited safely');
  }
  return undefined;
}

function isShared(field: Field | undefined): boolean {
  if (!field) return false;
  return Boolean(field.node?.alias ?? field.node?.shared ?? field.entry?.merged) || isShared(field.parent);
}

function refuseUnseenUse(
  [word]: readonly LabelWord[],
  labels: readonly CarriedLabel[],
  environments: readonly Environment[],
): RenameRefusal | undefined {
  const user = word && findUnfollowedUser(word, labels, environments);
  return user && new RenameRefusal(`${describeResource(user)} uses this label in a way that JobNet does not follow.`);
}
