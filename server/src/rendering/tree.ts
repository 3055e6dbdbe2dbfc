/** Changed copies of nodes. A copy keeps the span of the written collection, and shares all that did not change. */
import { Field, type Step } from '../manifests/field';
import { LIMITS } from '../manifests/limits';
import {
  deriveNode,
  findEntry,
  type Entry,
  type ListNode,
  type MapNode,
  type Node,
  type Scalar,
} from '../manifests/nodes';
import type { Span } from '../manifests/source-file';
import { BuildError } from './failure';

export function findTextAt(node: Node | undefined, ...steps: readonly Step[]): string | undefined {
  return (
    node &&
    Field.root(node)
      .get(...steps)
      .text()
  );
}

export function isAbsent(node: Node | undefined): node is undefined | (Node & { value: null }) {
  return node === undefined || (node.kind === 'scalar' && node.value === null);
}

export function makeEmptyMap({ file, start, end }: Span): MapNode {
  return { kind: 'map', entries: [], file, start, end, derived: true };
}

export function withEntry(map: MapNode, entry: Entry): MapNode {
  const old = findEntry(map, entry.key);
  return { ...map, entries: old ? map.entries.map((each) => (each === old ? entry : each)) : [...map.entries, entry] };
}

/** Maps merge at any depth, and for anything else the stronger wins. */
export function mergeMaps(weaker: MapNode, stronger: MapNode): MapNode {
  const entries = new Map(weaker.entries.map((entry) => [entry.key, entry]));
  for (const entry of stronger.entries) {
    const [old, { key, value }] = [entries.get(entry.key)?.value, entry];
    entries.set(key, old?.kind === 'map' && value.kind === 'map' ? { ...entry, value: mergeMaps(old, value) } : entry);
  }
  return { ...weaker, entries: [...entries.values()] };
}

/**
 * Sets or removes a key. A value from elsewhere gets `keySpan` for its key, so that key and value stay in one place.
 */
export function withValue(map: MapNode, key: string, value: Node | undefined, keySpan?: Span): MapNode {
  const old = findEntry(map, key);
  if (old?.value === value) return map;
  if (!value) return { ...map, entries: map.entries.filter((entry) => entry !== old) };
  if (old?.value.file === value.file && old.value.start === value.start) return withEntry(map, { ...old, value });
  const { file, start, end } = keySpan ?? value;
  return withEntry(map, { key, value, file, start, end });
}

export function mapItems(list: ListNode, change: (item: Node, at: number) => Node): ListNode {
  const items = list.items.map(change);
  return items.every((item, at) => item === list.items[at]) ? list : { ...list, items };
}

export function mapChildren(node: Node, change: (child: Node, step: Step) => Node): Node {
  if (node.kind === 'scalar') return node;
  if (node.kind === 'list') return mapItems(node, change);
  return node.entries.reduce((map, { key, value }) => withValue(map, key, change(value, key)), node);
}

/** A node for a value that Kustomize computes from a written one, with the span of the written value. */
export function rewriteScalar(node: Node, value: Scalar): Node {
  return node.kind === 'scalar' && node.value === value ? node : deriveNode(value, node.alias ?? node);
}

/** Whether two builds made the same value from the same text. */
export function isSameNode(a: Node, b: Node | undefined): boolean {
  if (a === b) return true;
  if (!b || !isSameSpan(a, b) || a.derived !== b.derived) return false;
  switch (a.kind) {
    case 'scalar':
      return b.kind === 'scalar' && a.value === b.value;
    case 'list':
      return (
        b.kind === 'list' &&
        a.items.length === b.items.length &&
        a.items.every((item, at) => isSameNode(item, b.items[at]))
      );
    case 'map':
      return (
        b.kind === 'map' &&
        a.entries.length === b.entries.length &&
        a.entries.every((entry, at) => {
          const other = b.entries[at];
          return entry.key === other?.key && isSameSpan(entry, other) && isSameNode(entry.value, other.value);
        })
      );
  }
}

function isSameSpan(a: Span, b: Span): boolean {
  return a.file === b.file && a.start === b.start && a.end === b.end;
}

/**
 * Refuses an object that has grown too large. Copying a value into itself doubles it, so a few lines could fill memory.
 * @throws BuildError
 */
export function checkTreeSize(root: Node, cause: Span): Node {
  const { bytes, depth } = measureExtent(root);
  if (bytes > LIMITS.fileBytes || depth > LIMITS.nesting) throw new BuildError(cause, 'it makes an object too large');
  return root;
}

interface Extent {
  readonly bytes: number;
  readonly depth: number;
}

const BYTES_PER_VALUE = LIMITS.fileBytes / LIMITS.values;
/** The size from which an extent is cached. A smaller value is cheaper to measure again. */
const REMEMBERED_BYTES = 500 * BYTES_PER_VALUE;
const knownExtents = new WeakMap<Node, Extent>();

function measureExtent(node: Node): Extent {
  if (node.kind === 'scalar') return { bytes: Math.max(BYTES_PER_VALUE, String(node.value).length), depth: 0 };
  const known = knownExtents.get(node);
  if (known) return known;
  const extent = { bytes: BYTES_PER_VALUE, depth: 0 };
  for (const child of node.kind === 'list' ? node.items : node.entries.map(({ value }) => value)) {
    const { bytes, depth } = measureExtent(child);
    extent.bytes += bytes;
    extent.depth = Math.max(extent.depth, depth + 1);
  }
  if (extent.bytes >= REMEMBERED_BYTES) knownExtents.set(node, extent);
  return extent;
}
