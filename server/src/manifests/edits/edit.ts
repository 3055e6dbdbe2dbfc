import type { Field } from '../field';
import type { Scalar } from '../nodes';
import type { Splice } from '../source-file';

/** A value to write. */
export type Value = Scalar | Commented | readonly Value[] | { readonly [key: string]: Value | undefined };

/** A list item or a document with a comment above it. The comment is dropped where the format has no room for one. */
export class Commented {
  constructor(
    readonly comment: string,
    readonly value: Value,
  ) {}
}

/** A change to the meaning of a document. `toSplices` turns it into the smallest change to the text. */
export type Edit =
  | { readonly action: 'set'; readonly field: Field; readonly value: Value; readonly part?: TextChange }
  | { readonly action: 'append' | 'add-document'; readonly field: Field; readonly value: Value }
  | { readonly action: 'insert'; readonly field: Field; readonly value: Value; readonly index: number }
  | { readonly action: 'rename'; readonly field: Field; readonly key: string }
  | { readonly action: 'remove'; readonly field: Field };

/** Replaces a part of a scalar. Offsets are into its value. */
export interface TextChange {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** An edit that has not been proved yet. */
export interface Fix {
  readonly title: string;
  readonly edits: readonly Edit[];
  /** Changes to text that is no value, such as a comment. */
  readonly splices?: readonly Splice[];
  /** Objects to add for one environment alone, in a file named after `stem` in the overlay that builds `beside`. */
  readonly newFile?: { readonly stem: string; readonly beside: string; readonly objects: readonly Value[] };
  /** The fix admits the flows that a mistake blocks, but leaves the mistake. It is only offered where it is safe. */
  readonly isWorkaround?: boolean;
  /** The fix leaves closed some ports that a flow can do without, so its finding may remain as a note. */
  readonly leavesNote?: boolean;
  readonly tradeOff?: TradeOff | undefined;
}

/** What a fix gives up that no comparison of connections and webhooks can see. */
export interface TradeOff {
  /** A clause for the title, such as "the pods lose mutual TLS". */
  readonly cost: string;
  /** The fix switches a protection off, so no command applies it automatically. */
  readonly isLastResort?: boolean;
  /** The id of a rule whose new findings are expected, and do not count against the fix. */
  readonly causes?: string;
}

/** Replaces a value, or adds it along with the maps that lead to it. */
export function setField(field: Field, value: Value): Edit {
  return { action: 'set', field, value };
}

/** Adds an item to a list, which need not exist yet. */
export function appendItem(list: Field, value: Value): Edit {
  return { action: 'append', field: list, value };
}

/** Inserts an item before the one now at `index`, or appends it if the list is shorter. */
export function insertItem(list: Field, index: number, value: Value): Edit {
  return list.get(index).node ? { action: 'insert', field: list, value, index } : appendItem(list, value);
}

/** Replaces a part of a string. Several such edits can apply to different parts of one string. */
export function setPart(field: Field, part: TextChange): Edit {
  return { action: 'set', field, value: changeText(field.text() ?? '', [part]), part };
}

export function changeText(text: string, parts: readonly TextChange[]): string {
  return parts
    .toSorted((a, b) => b.start - a.start)
    .reduce((result, part) => result.slice(0, part.start) + part.text + result.slice(part.end), text);
}

export function renameKey(field: Field, key: string): Edit {
  return { action: 'rename', field, key };
}

/** Removes a map entry or a list item. */
export function removeField(field: Field): Edit {
  return { action: 'remove', field };
}

/** Adds an object after the one whose root is given: as a document, or as an item if that object is in a list. */
export function addDocument(after: Field, value: Value): Edit {
  return { action: 'add-document', field: after, value };
}

export function isValueList(value: Value | undefined): value is readonly Value[] {
  return Array.isArray(value);
}
