import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import {
  appendItem,
  insertItem,
  removeField,
  renameKey,
  setField,
  type Edit,
} from '../../../server/src/manifests/edits/edit';
import type { Field, Step } from '../../../server/src/manifests/field';
import type { Json } from '../../../server/src/manifests/nodes';
import { applied, rootOf } from './support';

const KEYS = ['a', 'b', 'c', 'values', 'x/y.z', 'on', 'a b', '010', '<<', '#'];
const TEXTS = ['web', '', 'yes', '1.0', 'a: b', 'a #b', '- x', "it's", '"', 'é😀', 'one\ntwo\n', '[', '*', ' x', '---'];
const scalar = fc.oneof(fc.constantFrom<Json>(null, true, 80, -1.5), fc.constantFrom(...TEXTS));
const mapOf = (value: fc.Arbitrary<Json>, minKeys = 0) =>
  fc.dictionary(fc.constantFrom(...KEYS), value, { minKeys, maxKeys: 4, noNullPrototype: true });
const tree = (depth: number): fc.Arbitrary<Json> =>
  depth === 0 ? scalar : fc.oneof(scalar, fc.array(tree(depth - 1), { maxLength: 3 }), mapOf(tree(depth - 1)));

/** Prints a value in a style that `pick` chooses anew at every step, with numbered comments wherever they fit. */
function print(root: Json, pick: (choices: number) => number) {
  let comments = 0;
  const note = () => (pick(4) === 0 ? ` # note-${comments++}.` : '');
  const word = (value: Json) => {
    if (typeof value !== 'string' || value.includes('\n')) return JSON.stringify(value);
    if (/^(web|[abc]|values|a b)$/.test(value) && pick(3) > 0) return value;
    return pick(2) ? JSON.stringify(value) : `'${value.replaceAll("'", "''")}'`;
  };
  const flow = (value: Json, margin: string): string => {
    if (value === null || typeof value !== 'object') return word(value);
    const [open, close] = Array.isArray(value) ? '[]' : '{}';
    const parts = Object.entries(value).map(
      ([key, item]) => (Array.isArray(value) ? '' : `${word(key)}: `) + flow(item!, `${margin} `),
    );
    if (pick(2)) return open + parts.join(', ') + close;
    const lines = parts.map((part, at) => `\n${margin} ${part}${at < parts.length - 1 || pick(2) ? ',' : ''}${note()}`);
    return `${open}${note()}${lines.join('')}\n${margin}${close}`;
  };
  const block = (value: object, margin: string) =>
    Object.entries(value)
      .map(([key, item], at) => {
        const above = at > 0 && pick(5) === 0 ? `${note().trim()}\n${margin}` : '';
        const isItem = Array.isArray(value);
        return above + (isItem ? '-' : `${word(key)}:`) + after(item, margin, isItem);
      })
      .join(`\n${margin}`);
  const after = (value: Json, margin: string, isItem: boolean): string => {
    const inner = margin + ' '.repeat(1 + pick(4));
    if (value === null && pick(2)) return note();
    if (value === 'one\ntwo\n' && pick(3)) return ` |${note()}\n${margin}      one\n${margin}      two`;
    const isBlock = value !== null && typeof value === 'object' && Object.keys(value).length > 0 && pick(4) > 0;
    if (!isBlock) return ` ${flow(value, inner)}${note()}`;
    if (isItem && pick(4)) return ` ${block(value, `${margin}  `)}`;
    const at = !isItem && Array.isArray(value) && pick(2) ? margin : inner;
    return `${note()}\n${at}${block(value, at)}`;
  };
  const form = pick(6);
  const body = form < 2 ? JSON.stringify(root, null, ['', '\t', '  '][pick(3)]) : block(root as object, '');
  const text = (form === 2 ? '---\n' : '') + body + (pick(3) ? '\n' : '');
  return { text: pick(3) ? text : text.replaceAll('\n', '\r\n'), isJson: form < 2 };
}

function pathsOf(value: Json, path: Step[] = []): Step[][] {
  if (value === null || typeof value !== 'object') return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const own = [...path, Array.isArray(value) ? Number(key) : key];
    return [own, ...pathsOf(item!, own)];
  });
}

const GONE = 'removed item';

/** The items to put before those of a list, by index. They join it last, since every path means the list as written. */
const INSERTED = new WeakMap<object, Json[][]>();

/** Makes one edit, and the same change to a plain copy of the document. */
function editAt(root: Field, model: Json, path: Step[], choice: number, value: Json, id: number): Edit {
  const field = root.get(...path);
  const holder = path.slice(0, -1).reduce((node, step) => node[step], model);
  const step = path.at(-1)!;
  if (choice > 5 && typeof step === 'number') {
    const before = INSERTED.get(holder) ?? [];
    INSERTED.set(holder, before);
    (before[step] ??= []).push(value);
    return insertItem(field.parent!, step, value);
  }
  if (choice === 0) {
    holder[step] = GONE;
    return removeField(field);
  }
  if (choice === 1 && typeof step === 'string') {
    [holder[`new${id}`], holder[step]] = [holder[step], GONE];
    return renameKey(field, `new${id}`);
  }
  if (choice < 4 && Array.isArray(holder[step] ?? [])) {
    (holder[step] ??= []).push(value);
    return appendItem(field, value);
  }
  if (choice < 4 && typeof holder[step] === 'object') {
    holder[step].made = { here: value };
    return setField(field.get('made', 'here'), value);
  }
  holder[step] = value;
  return setField(field, value);
}

function withoutGone(value: Json): Json {
  if (value === null || typeof value !== 'object') return value;
  const kept = Object.entries(value).flatMap(([key, item]) => (item === GONE ? [] : [[key, withoutGone(item!)]]));
  if (!Array.isArray(value)) return Object.fromEntries(kept);
  return value.flatMap((item, at) => [
    ...(INSERTED.get(value)?.[at] ?? []),
    ...(item === GONE ? [] : [withoutGone(item)]),
  ]);
}

test('after any edits, a document reads as exactly the expected value and keeps every comment', () => {
  const wishes = fc.array(fc.tuple(fc.nat(), fc.nat(7), tree(2)), { minLength: 1, maxLength: 4 });
  const choices = fc.array(fc.nat(59), { minLength: 40, maxLength: 40 });
  const property = fc.property(mapOf(tree(3), 1), choices, wishes, (value, picks, wanted) => {
    let next = 0;
    const { text, isJson } = print(value, (count) => picks[next++ % picks.length]! % count);
    const root = rootOf(text);
    expect(root.json(), text).toEqual(value);
    const model = structuredClone(value);
    let free = pathsOf(value);
    const edits = wanted.flatMap(([place, choice, item], id) => {
      const path = free[place % free.length];
      if (!path) return [];
      const edit = editAt(root, model, path, choice, item, id);
      // The item after an insertion can still be changed or removed, and the list around it cannot be replaced.
      const isApart = (other: Step[]) => other.some((step, at) => at < path.length && step !== path[at]);
      free = free.filter((other) => isApart(other) || (edit.action === 'insert' && other.length >= path.length));
      return edit;
    });
    const result = applied(text, edits);
    const story = `${text}\n${JSON.stringify(edits.map((edit) => ({ ...edit, field: edit.field.path })))}\n${result}`;
    expect(result, story).toBeDefined();
    expect(isJson ? JSON.parse(result!) : parse(result!), story).toEqual(withoutGone(model));
    const notes = (yaml: string) => (yaml.match(/# note-\d+\./g) ?? []).sort();
    expect(notes(result!), story).toEqual(notes(text));
    if (text.includes('\r\n')) expect(result, story).not.toMatch(/(?<!\r)\n/);
  });
  fc.assert(property, { seed: 3, numRuns: 1500 });
});
