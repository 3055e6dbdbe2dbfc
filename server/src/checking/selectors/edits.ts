import type { LabelMap } from '../../kubernetes/labels';
import { isExpression, type Requirement } from '../../kubernetes/selector';
import { getPieceSpan, getPieceText, getSpelling, replacePiece } from '../../kubernetes/spelling';
import { appendItem, removeField, renameKey, setField, type Edit } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';
import { findPeer, type Selection } from '../../model/selections';
import { findWriter } from '../../policy/dialects';
import type { SelectorSpec } from '../../policy/specs';

export function changeKey(requirement: Requirement, key: string): Edit[] {
  const piece = getSpelling(requirement).key;
  return piece ? [replacePiece(piece, key)] : [];
}

export function changeValue(requirement: Requirement, from: string, to: string): Edit[] {
  return getSpelling(requirement)
    .values.filter((piece) => getPieceText(piece) === from)
    .map((piece) => replacePiece(piece, to));
}

/**
 * The edits that replace a requirement with some labels, leaving out those that its map has already.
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
  const [first, ...rest] = Object.entries(labels).filter(([key]) => key === field.step || !parent.get(key).exists);
  if (!first) return [removeField(field)];
  if (!isExpression(requirement)) {
    return [
      renameKey(field, first[0]),
      setField(field, first[1]),
      ...rest.map(([key, value]) => setField(parent.get(key), value)),
    ];
  }
  const added = rest.map(([key, value]) => appendItem(parent, { key, operator: 'In', values: [value] }));
  return [...changeKey(requirement, first[0]), ...changeValue(requirement, written, first[1]), ...added];
}

export function getKeySpan(requirement: Requirement): Span {
  const piece = getSpelling(requirement).key;
  return piece ? getPieceSpan(piece) : requirement.field.keySpan;
}

export function getValueSpan(requirement: Requirement, value: string): Span {
  const piece = getSpelling(requirement).values.find((each) => getPieceText(each) === value);
  return piece ? getPieceSpan(piece) : requirement.field.span;
}

export function getRequirementSpan(requirement: Requirement): Span {
  const { key, values } = getSpelling(requirement);
  if (key?.isInKey) return requirement.field.fullSpan;
  return !key && values[0] ? getPieceSpan(values[0]) : getKeySpan(requirement);
}

/** Replaces what a subject or a peer asks of a pod's own labels, in the syntax of its policy. */
export function editPodSelector(selection: Selection, selector: SelectorSpec): Edit[] {
  const peer = findPeer(selection);
  return (peer && findWriter(selection.policy)?.selectPods(peer, selector)) ?? [];
}

/** Replaces the namespaces that a peer selects. An undefined selector means the policy's own namespace. */
export function selectNamespaces(selection: Selection, selector: SelectorSpec | undefined): Edit[] {
  const peer = findPeer(selection);
  return (peer && findWriter(selection.policy)?.selectNamespaces(peer, selector)) ?? [];
}
