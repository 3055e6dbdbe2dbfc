import type { LabelMap } from '../../kubernetes/labels';
import { isExpression, valueFields, type Requirement } from '../../kubernetes/selector';
import { append, remove, rename, set, type Edit } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';
import { peerOf, type Selection } from '../../model/selections';
import { type SelectorSpec } from '../../policy/specs';

export function changeKey(requirement: Requirement, key: string): Edit {
  return isExpression(requirement) ? set(requirement.field.get('key'), key) : rename(requirement.field, key);
}

export function changeValue(requirement: Requirement, from: string, to: string): Edit[] {
  return valueFields(requirement)
    .filter((field) => (field.text() ?? '') === from)
    .map((field) => set(field, to));
}

/**
 * Asks for some labels in place of a requirement, leaving out those that its map has already.
 * @param written The value to replace, of those that an expression lists.
 */
export function replaceByLabels(requirement: Requirement, labels: LabelMap, written = ''): Edit[] {
  const { field } = requirement;
  const { parent } = field;
  if (!parent) return [];
  const [first, ...rest] = Object.entries(labels).filter(([key]) => !parent.get(key).exists);
  if (!first) return [remove(field)];
  if (!isExpression(requirement)) {
    return [rename(field, first[0]), set(field, first[1]), ...rest.map(([key, value]) => set(parent.get(key), value))];
  }
  const added = rest.map(([key, value]) => append(parent, { key, operator: 'In', values: [value] }));
  return [changeKey(requirement, first[0]), ...changeValue(requirement, written, first[1]), ...added];
}

export function keySpanOf(requirement: Requirement): Span {
  return isExpression(requirement) ? requirement.field.get('key').span : requirement.field.keySpan;
}

export function valueSpanOf(requirement: Requirement, value: string): Span {
  return valueFields(requirement).find((field) => field.text() === value)?.span ?? requirement.field.span;
}

export function requirementSpan(requirement: Requirement): Span {
  return isExpression(requirement) ? keySpanOf(requirement) : requirement.field.fullSpan;
}

/** Replaces what a subject or a peer asks of a pod's own labels, in the syntax of its policy. */
export function selectPods(selection: Selection, selector: SelectorSpec): Edit[] {
  const peer = peerOf(selection);
  return (peer && selection.policy?.writer?.selectPods(peer, selector)) ?? [];
}

/** @param selector Undefined for the namespace of the policy. */
export function selectNamespaces(selection: Selection, selector: SelectorSpec | undefined): Edit[] {
  const peer = peerOf(selection);
  return (peer && selection.policy?.writer?.selectNamespaces(peer, selector)) ?? [];
}
