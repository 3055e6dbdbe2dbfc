import type { Span } from './source-file';

/**
 * A YAML value that knows where it was written. Nodes never change, so a Kustomize build can share them between
 * trees, and one tree can hold nodes of many files.
 */
export type Node = ScalarNode | MapNode | ListNode;

export type Scalar = string | number | boolean | null;

export type Json = Scalar | readonly Json[] | { readonly [key: string]: Json | undefined };

interface NodeBase extends Span {
  /** Where `*name` stands, when this node is the value of an alias. The node's own span is that of the anchor. */
  readonly alias?: Span;
  /** An alias refers to this node, so a change here would also change that place. */
  readonly shared?: boolean;
  /** The text at this span caused the value but does not contain it, so the span can be shown but not edited. */
  readonly derived?: boolean;
}

export interface ScalarNode extends NodeBase {
  readonly kind: 'scalar';
  readonly value: Scalar;
  /** The span is that of a variable's definition, which must stay text and may only be given another value. */
  readonly isVariable?: boolean;
}

interface CollectionBase extends NodeBase {
  /** The collection is in flow style: written in brackets, as JSON is. */
  readonly flow?: boolean;
}

export interface MapNode extends CollectionBase {
  readonly kind: 'map';
  /** One entry for each key. If a key is repeated, the last entry wins. */
  readonly entries: readonly Entry[];
}

export interface ListNode extends CollectionBase {
  readonly kind: 'list';
  readonly items: readonly Node[];
}

/** An entry of a map. Its span is that of the key. */
export interface Entry extends Span {
  readonly key: string;
  readonly value: Node;
  /** The entry came through a `<<` merge key. */
  readonly merged?: boolean;
}

/** Maps with this many entries get an index. Nearly all are smaller, and are searched faster without one. */
const INDEXED_FROM = 64;
const indexes = new WeakMap<readonly Entry[], ReadonlyMap<string, Entry>>();

export function findEntry(node: Node | undefined, key: string): Entry | undefined {
  if (node?.kind !== 'map') return undefined;
  const { entries } = node;
  if (entries.length >= INDEXED_FROM) return indexEntries(entries).get(key);
  // This is the hottest loop, and a counter is much cheaper than an iterator until V8 has optimised the code.
  for (let at = 0; at < entries.length; at += 1) if (entries[at]?.key === key) return entries[at];
  return undefined;
}

function indexEntries(entries: readonly Entry[]): ReadonlyMap<string, Entry> {
  const index = indexes.get(entries) ?? new Map(entries.map((entry) => [entry.key, entry]));
  indexes.set(entries, index);
  return index;
}

export function toJson(node: Node): Json {
  switch (node.kind) {
    case 'scalar':
      return node.value;
    case 'list':
      return node.items.map(toJson);
    case 'map':
      return Object.fromEntries(node.entries.map(({ key, value }) => [key, toJson(value)]));
  }
}

export function isList(value: Json | undefined): value is readonly Json[] {
  return Array.isArray(value);
}

/** Makes a node for a value that is written in no file, with the span of the text that causes it. */
export function deriveNode(value: Json, cause: Span): Node {
  const { file, start, end } = cause;
  if (value === null || typeof value !== 'object') return { kind: 'scalar', value, file, start, end, derived: true };
  if (isList(value))
    return { kind: 'list', items: value.map((item) => deriveNode(item, cause)), file, start, end, derived: true };
  const entries = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .map((key) => ({ key, value: deriveNode(value[key] ?? null, cause), file, start, end }));
  return { kind: 'map', entries, file, start, end, derived: true };
}
