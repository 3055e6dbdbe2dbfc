import type { Field, Step } from '../field';
import { Commented, isValueList, type Edit, type Value } from './edit';

/** What `base`, the value of the ancestor `from`, becomes after an edit at or below it. */
export function applyToValue(base: Value | undefined, from: Field, edit: Edit): Value | undefined {
  const steps: Step[] = [];
  for (let field: Field | undefined = edit.field; field && field.path !== from.path; field = field.parent) {
    steps.unshift(field.step);
  }
  return descend(base, steps, edit);
}

export function entriesOf(value: Value | undefined): [string, Value | undefined][] {
  const isMap = typeof value === 'object' && value !== null && !isValueList(value) && !(value instanceof Commented);
  return isMap ? Object.entries(value) : [];
}

export function itemsOf(value: Value | undefined): readonly Value[] {
  return isValueList(value) ? value : [];
}

function descend(value: Value | undefined, [step, ...rest]: readonly Step[], edit: Edit): Value | undefined {
  if (step === undefined) {
    if (edit.action === 'set') return edit.value;
    if (edit.action === 'append') return [...itemsOf(value), edit.value];
    return edit.action === 'remove' ? undefined : value;
  }
  if (typeof step === 'number') {
    return itemsOf(value)
      .map((item, at) => (at === step ? descend(item, rest, edit) : item))
      .filter((item) => item !== undefined);
  }
  const entries = entriesOf(value);
  if (!entries.some(([key]) => key === step)) entries.push([step, undefined]);
  const newKey = edit.action === 'rename' && rest.length === 0 ? edit.key : step;
  return Object.fromEntries(
    entries.map(([key, item]) => (key === step ? [newKey, descend(item, rest, edit)] : [key, item])),
  );
}
