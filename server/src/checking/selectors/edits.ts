import type { LabelMap } from '../../kubernetes/labels';
import { isExpression, type Requirement } from '../../kubernetes/selector';
import { replacePiece, spanOfPiece, spellingOf, textOfPiece } from '../../kubernetes/spelling';
import { append, remove, rename, set, type Edit } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';
import { peerOf, type Selection } from '../../model/selections';
import { writerOf } from '../../policy/dialects';
import { type SelectorSpec } from '../../policy/specs';

export function changeKey(requirement: Requirement, key: string): Edit[] {
  const piece = spellingOf(requirement).key;
  return piece ? [replacePiece(piece, key)] : [];
}

export function changeValue(requirement: Requirement, from: string, to: string): Edit[] {
  return spellingOf(requirement)
    .values.filter((piece) => textOfPiece(piece) === from)
    .map((piece) => replacePiece(piece, to));
}

/**
 * Asks for some labels in place of a requirement, leaving out those that its map has already.
 * @param written The value to replace, of those that an expression lists.
 */
export function replaceByLabels(requirement: Requirement, labels: LabelMap, written = ''): Edit[] {
  const { field } = requirement;
  const { parent } = field;
  if (requirement.spelling) {
    const [only, another] = Object.entries(labels);
    const isWhole = only !== undefined && another === undefined;
    return isWhole ? [...changeKey(requirement, only[0]), ...changeValue(requirement, written, only[1])] : [];
  }
  if (!parent) return [];
  const [first, ...rest] = Object.entries(labels).filter(([key]) => !parent.get(key).exists);
  if (!first) return [remove(field)];
  if (!isExpression(requirement)) {
    return [rename(field, first[0]), set(field, first[1]), ...rest.map(([key, value]) => set(parent.get(key), value))];
  }
  const added = rest.map(([key, value]) => append(parent, { key, operator: 'In', values: [value] }));
  return [...changeKey(requirement, first[0]), ...changeValue(requirement, written, first[1]), ...added];
}

export function keySpanOf(requirement: Requirement): Span {
  const piece = spellingOf(requirement).key;
  return piece ? spanOfPiece(piece) : requirement.field.keySpan;
}

export function valueSpanOf(requirement: Requirement, value: string): Span {
  const piece = spellingOf(requirement).values.find((each) => textOfPiece(each) === value);
  return piece ? spanOfPiece(piece) : requirement.field.span;
}

export function requirementSpan(requirement: Requirement): Span {
  const { key, values } = spellingOf(requirement);
  if (key?.isInKey) return requirement.field.fullSpan;
  return !key && values[0] ? spanOfPiece(values[0]) : keySpanOf(requirement);
}

/** Replaces what a subject or a peer asks of a pod's own labels, in the syntax of its policy. */
export function selectPods(selection: Selection, selector: SelectorSpec): Edit[] {
  const peer = peerOf(selection);
  return (peer && writerOf(selection.policy)?.selectPods(peer, selector)) ?? [];
}

/** @param selector Undefined for the namespace of the policy. */
export function selectNamespaces(selection: Selection, selector: SelectorSpec | undefined): Edit[] {
  const peer = peerOf(selection);
  return (peer && writerOf(selection.policy)?.selectNamespaces(peer, selector)) ?? [];
}
