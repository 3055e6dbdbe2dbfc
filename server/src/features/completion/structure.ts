/** The keys and values that a schema allows at the cursor. */
import { findForms, listKeys, listValues, takesKey, type Schema } from '../../manifests/schema';
import { getLineStart } from '../../manifests/source-file';
import { uniqueBy } from '../../util/collections';
import type { Outline } from './outline';
import type { Completion } from './suggestion';
import { DASH, getColumn, writeInline, writeKey, type Collection } from './writing';

/** @param isAsked The user asked for the list. If it opens by itself, Enter after `key: ` must not insert a value. */
export function completeStructure(schema: Schema, outline: Outline, isAsked: boolean): Completion[] {
  const completions = findForms(schema, outline.path).flatMap((form) => {
    if (outline.role === 'value') {
      const takesBrackets = isAsked && !outline.field.exists;
      return [...completeValues(form, outline), ...(takesBrackets ? completeBrackets(form, outline) : [])];
    }
    if (form.type === 'array') return outline.brackets ? [] : completeNewItem(form, outline);
    const isBare = typeof outline.path.at(-1) === 'number' && outline.brackets !== 'map' && outline.keys.length === 0;
    return [
      ...completeKeys(form, outline),
      ...(isBare && !outline.hasColon ? completeValues(form, outline) : []),
      ...(outline.keys.length === 0 && outline.brackets !== 'map' && !outline.hasColon
        ? completeEmptyMap(form, outline)
        : []),
    ];
  });
  return uniqueBy(completions, ({ label }) => label);
}

function completeKeys(map: Schema, outline: Outline, column?: number): Completion[] {
  return listKeys(map)
    .filter(([key]) => takesKey(map, key, outline.keys))
    .map(([key, value]) => {
      const collection = getCollection(value);
      const isFree = !collection && findForms(value, []).every((form) => listValues(form).length === 0);
      return {
        kind: 'key',
        label: key,
        detail: value.description ?? '',
        ...writeKey(key, collection, outline, column),
        ...(isFree && !outline.hasColon && { leadsOn: false, freeValue: outline.field.get(key) }),
      };
    });
}

function completeValues(scalar: Schema, outline: Outline): Completion[] {
  const present = typeof outline.field.step === 'number' ? (outline.field.parent?.texts() ?? []) : [];
  return listValues(scalar)
    .filter((value) => !present.includes(String(value)))
    .map((value) => ({
      kind: 'value',
      label: String(value),
      detail: '',
      help: scalar.description,
      text: writeInline(value, outline),
    }));
}

/** Offers `{}`. If that is chosen on the line below its key, it moves up beside the key. */
function completeEmptyMap({ whenEmpty }: Schema, { word: { file, start } }: Outline): Completion[] {
  if (whenEmpty === undefined) return [];
  const before = file.text.slice(0, start).trimEnd();
  const isBelowKey =
    before.length < getLineStart(file.text, start) &&
    /^[^#]*:$/.test(before.slice(getLineStart(before, before.length)));
  const also = isBelowKey ? { file, start: before.length, end: start, text: ' ' } : undefined;
  return [{ kind: 'value', label: '{}', detail: whenEmpty, text: '{}', also }];
}

/** Offers a collection in brackets, on the line of its key. */
function completeBrackets(form: Schema, outline: Outline): Completion[] {
  const items = findForms(form, [0]).flatMap((item) => completeValues(item, outline));
  return [...completeEmptyMap(form, outline), ...items.map((item) => ({ ...item, text: `[${item.text}`, tail: ']' }))];
}

/** Offers a new item on a line under the key of a list, or after its items, before a dash is typed. */
function completeNewItem(list: Schema, outline: Outline): Completion[] {
  const inItem = { ...outline, field: outline.field.get(outline.field.items().length) };
  return findForms(list, [0])
    .flatMap((item) => [
      ...completeKeys(item, inItem, getColumn(outline) + DASH.length),
      ...completeValues(item, inItem),
    ])
    .map((item) => ({ ...item, text: DASH + item.text }));
}

function getCollection({ type }: Schema): Collection {
  if (type === 'array') return 'list';
  return type === 'object' ? 'map' : undefined;
}
