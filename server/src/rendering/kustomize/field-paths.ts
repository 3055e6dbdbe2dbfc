/** The dotted paths of `replacements` and `vars`, such as `spec.containers.[name=main].args.0`. */
import { printAsJson, printBlock } from '../../manifests/edits/print';
import type { Field } from '../../manifests/field';
import { LIMITS } from '../../manifests/limits';
import { deriveNode, findEntry, toJson, type ListNode, type Node, type ScalarNode } from '../../manifests/nodes';
import { BuildError } from '../failure';
import { findTextAt, isAbsent, makeEmptyMap, mapItems, rewriteScalar, withValue } from '../tree';
import { listInlineDocuments, listRoots } from './documents';
import { compilePattern } from './targets';

export interface PathUpdate {
  /** The field that holds the path, or that would hold it. */
  readonly path: Field;
  readonly create: boolean;
  readonly update: (node: Node | undefined) => Node;
}

const ITEM_TEST = /^\[([^=]*)=(.*)\]$/s;

export function findValueAt(root: Node, path: Field): Node | undefined {
  return parseSteps(path).reduce<Node | undefined>((node, step) => {
    if (node?.kind !== 'list') return findEntry(node, step)?.value;
    const [, key, value] = ITEM_TEST.exec(step) ?? [];
    if (key === undefined) return step === '-' ? node.items.at(-1) : node.items[Number(step)];
    return node.items.find((item) => (key ? findTextAt(item, key) : findTextAt(item)) === value);
  }, root);
}

/** @throws BuildError when the path leads nowhere. */
export function updateAt(root: Node, change: PathUpdate): Node {
  let found = 0;
  const update = (node: Node | undefined): Node => {
    found += 1;
    return change.update(node);
  };
  const result = descendPath(root, parseSteps(change.path), { ...change, update });
  if (result && found > 0) return result;
  throw new BuildError(change.path.span, `the target has no field ${change.path.text() ?? ''}`);
}

function parseSteps(path: Field): string[] {
  const steps = (path.text() || 'metadata.name').match(/\[[^\]]*\]|(?:\\\.|[^.[])+/g) ?? [];
  return steps
    .slice(0, LIMITS.nesting)
    .map((step) => (ITEM_TEST.test(step) ? step : step.replace(/^\[['"]?|['"]?\]$/g, '').replaceAll('\\.', '.')));
}

function descendPath(node: Node | undefined, steps: readonly string[], change: PathUpdate): Node | undefined {
  const [step, ...rest] = steps;
  if (!node && !change.create) return undefined;
  if (step === undefined) return change.update(node);
  if (isAbsent(node) && !change.create) return node;
  const cause = change.path.span;
  const entersList = step === '*' || /^\d+$/.test(step) || ITEM_TEST.test(step);
  const holder = isAbsent(node) ? (entersList ? deriveNode([], cause) : makeEmptyMap(cause)) : node;
  switch (holder.kind) {
    case 'map':
      return withValue(holder, step, descendPath(findEntry(holder, step)?.value, rest, change));
    case 'list':
      return descendList(holder, step, rest, change);
    case 'scalar':
      return descendText(holder, steps, change);
  }
}

function descendList(list: ListNode, step: string, rest: readonly string[], change: PathUpdate): Node {
  const [, key, value = ''] = ITEM_TEST.exec(step) ?? [];
  const pattern = key === undefined ? undefined : compilePattern(value, change.path);
  const isMeant = (item: Node, at: number): boolean => {
    const text = key ? findTextAt(item, key) : findTextAt(item);
    return pattern ? text !== undefined && pattern.test(text) : step === '*' || step === String(at);
  };
  if (list.items.some(isMeant)) {
    return mapItems(list, (item, at) => (isMeant(item, at) ? descendPath(item, rest, change) : undefined) ?? item);
  }
  if (!change.create || !(pattern ?? step === String(list.items.length))) return list;
  const added = descendPath(pattern && deriveNode(key ? { [key]: value } : value, change.path.span), rest, change);
  return added ? { ...list, items: [...list.items, added] } : list;
}

/** Follows a path into the JSON or YAML that a string holds. */
function descendText(text: ScalarNode, steps: readonly string[], change: PathUpdate): Node {
  const [root] = listRoots(listInlineDocuments(text));
  const updated = root && root.kind !== 'scalar' ? descendPath(root, steps, change) : undefined;
  if (!updated) return text;
  const written = String(text.value);
  const value = toJson(updated);
  return rewriteScalar(
    text,
    /^\s*[[{]/.test(written) ? printAsJson(value, written.includes('\n ') ? 2 : 0) : printBlock(value),
  );
}
