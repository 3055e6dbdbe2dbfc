import { isExpression, valueFields, type Requirement } from '../../kubernetes/selector';
import { rename, set, type Edit } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';

export function changeKey(requirement: Requirement, key: string): Edit {
  return isExpression(requirement) ? set(requirement.field.get('key'), key) : rename(requirement.field, key);
}

export function changeValue(requirement: Requirement, from: string, to: string): Edit[] {
  return valueFields(requirement)
    .filter((field) => (field.text() ?? '') === from)
    .map((field) => set(field, to));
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
