import type { Field, Step } from '../field';
import { isLiteral } from '../placeholders';
import { changeText, Commented, isValueList, type Edit, type TextChange, type Value } from './edit';

/**
 * Everything that a set of edits does at and below one field. Steps always mean the document as it is written, so the
 * order of edits does not shift an index.
 */
export class EditDraft {
  readonly children = new Map<Step, EditDraft>();
  readonly appended: Value[] = [];
  /** New list items, by the index of the item that they go before. */
  readonly inserted = new Map<number, Value[]>();
  /** The value that replaces the written one. */
  replacement: Value | undefined;
  newKey: string | undefined;
  removed = false;
  private parts: readonly TextChange[] = [];

  constructor(readonly field: Field) {}

  child(step: Step): EditDraft {
    const child = this.children.get(step) ?? new EditDraft(this.field.get(step));
    this.children.set(step, child);
    return child;
  }

  /** Records an edit of the field that `steps` lead to. Returns false if the edit does not fit the document. */
  record(steps: readonly Step[], edit: Edit, written: Value | undefined): boolean {
    const current = this.replacement === undefined ? written : this.replacement;
    const [step, ...rest] = steps;
    if (this.removed && !(step === undefined && edit.action !== 'append' && edit.action !== 'insert')) return false;
    if (typeof step === 'number') {
      const item = isValueList(current) ? current[step] : undefined;
      return item !== undefined && this.child(step).record(rest, edit, item);
    }
    if (step !== undefined) {
      return isMap(current ?? {}) && this.child(step).record(rest, edit, new Map(listEntries(current)).get(step));
    }
    switch (edit.action) {
      case 'set':
        [this.replacement, this.removed] = [this.joinParts(edit, written), false];
        this.children.clear();
        this.inserted.clear();
        this.appended.length = 0;
        return true;
      case 'insert':
        this.inserted.set(edit.index, [...(this.inserted.get(edit.index) ?? []), edit.value]);
        // An item that a build added, or moved, has no place in this text.
        return isValueList(current) && isSameValue(current[edit.index], edit.field.get(edit.index).json());
      case 'rename':
        this.newKey = edit.key;
        return (
          this.field.entry !== undefined && (edit.key === this.field.key || !this.field.parent?.get(edit.key).node)
        );
      case 'remove':
        this.removed = true;
        return current !== undefined && this.field.parent !== undefined;
      default:
        this.appended.push(edit.value);
        return isValueList(current ?? []);
    }
  }

  /** The value after the edits, or undefined if it is removed. */
  value(): Value | undefined {
    return this.applyTo(this.field.json());
  }

  /** The value that a `set` edit writes, combined with earlier changes to other parts of the same string. */
  private joinParts({ field, value, part }: Edit & { action: 'set' }, written: Value | undefined): Value {
    this.parts = part ? [...this.parts.filter(({ start, end }) => end <= part.start || start >= part.end), part] : [];
    return this.parts.length > 1 && typeof written === 'string' && written === field.text()
      ? changeText(written, this.parts)
      : value;
  }

  private applyTo(written: Value | undefined): Value | undefined {
    if (this.removed) return undefined;
    const base = this.replacement === undefined ? written : this.replacement;
    if (this.children.size + this.inserted.size + this.appended.length === 0) return base;
    if (isValueList(base) || this.appended.length > 0) {
      const items = isValueList(base) ? base : [];
      const kept = items.flatMap((item, at) => [
        ...(this.inserted.get(at) ?? []),
        this.children.has(at) ? this.child(at).applyTo(item) : item,
      ]);
      return [...kept.filter((item) => item !== undefined), ...this.appended];
    }
    const entries = new Map(listEntries(base));
    for (const [step, child] of this.children) entries.set(String(step), child.applyTo(entries.get(String(step))));
    const kept = [...entries].filter(([, value]) => value !== undefined);
    return Object.fromEntries(kept.map(([key, value]) => [this.children.get(key)?.newKey ?? key, value]));
  }

  /** Restates the replacement of a collection as changes to its members, so that unchanged members keep their text. */
  narrow(): EditDraft {
    const { field } = this;
    const value = this.replacement === undefined ? undefined : this.value();
    const draft = new EditDraft(field);
    if (field.node?.kind === 'list' && isValueList(value) && !value.some((item) => item instanceof Commented)) {
      const items = field.items();
      const isAt = (offset: number): boolean => items.every((item, at) => isSameValue(item.json(), value[offset + at]));
      const added = value.length - items.length;
      if (added > 0 && !isAt(0) && isAt(added)) {
        draft.inserted.set(0, value.slice(0, added));
        return draft;
      }
      // When the list shrinks, remove the items that differ, so that the remaining items keep their comments.
      let surplus = items.length - value.length;
      let next = 0;
      for (const item of items) {
        const isSurplus = surplus > 0 && !isSameValue(item.json(), value[next]);
        if (isSurplus) surplus -= 1;
        draft.child(item.step).change(isSurplus ? undefined : value[next++]);
      }
      draft.appended.push(...value.slice(next));
    } else if (field.node?.kind === 'map' && isMap(value)) {
      if (field.node.entries.some(({ merged }) => merged)) return this;
      for (const { key } of field.entries()) draft.child(key).change(undefined);
      for (const [key, item] of listEntries(value)) if (item !== undefined) draft.child(key).change(item);
    } else {
      return this;
    }
    return draft;
  }

  private change(value: Value | undefined): void {
    [this.replacement, this.removed] = [value, value === undefined];
  }
}

/** Whether two values are equal, ignoring comments and the order of keys. */
export function isSameValue(ours: Value | undefined, theirs: Value | undefined): boolean {
  if (ours instanceof Commented) return isSameValue(ours.value, theirs);
  if (theirs instanceof Commented) return isSameValue(ours, theirs.value);
  if (typeof ours === 'string' && typeof theirs === 'string' && isLiteral(ours) !== isLiteral(theirs)) {
    // Text such as `$HOME` reads back as a placeholder.
    return ours.replace(/[‹›{}]/g, '') === theirs.replace(/[‹›{}]/g, '');
  }
  if (!ours || !theirs || typeof ours !== 'object' || typeof theirs !== 'object') return ours === theirs;
  if (isValueList(ours) !== isValueList(theirs)) return false;
  const [a, b] = [new Map(Object.entries(ours)), new Map(Object.entries(theirs))];
  return [...new Set([...a.keys(), ...b.keys()])].every((key) => isSameValue(a.get(key), b.get(key)));
}

function isMap(value: Value | undefined): value is Readonly<Record<string, Value | undefined>> {
  return typeof value === 'object' && value !== null && !isValueList(value) && !(value instanceof Commented);
}

function listEntries(value: Value | undefined): [string, Value | undefined][] {
  return isMap(value) ? Object.entries(value) : [];
}
