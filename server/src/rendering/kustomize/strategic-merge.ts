import { findEntry, type ListNode, type MapNode, type Node } from '../../manifests/nodes';
import { isDefined } from '../../util/collections';
import { BuildError } from '../failure';
import { findTextAt, isAbsent, withEntry, withValue } from '../tree';
import type { MergeSchema } from './merge-keys';

const DIRECTIVE = '$patch';

/** Applies a strategic merge patch. Undefined when the patch deletes the value. @throws BuildError */
export function mergeStrategically(
  base: Node | undefined,
  patch: Node,
  schema: MergeSchema | undefined,
): Node | undefined {
  if (isAbsent(patch)) return undefined;
  if (!isAbsent(base) && base.kind !== patch.kind) {
    throw new BuildError(patch, `the patch has a ${patch.kind} where the object has a ${base.kind}`);
  }
  if (patch.kind === 'map') return mergeMap(base?.kind === 'map' ? base : undefined, patch, schema);
  if (patch.kind === 'list' && schema?.keys) return mergeList(base?.kind === 'list' ? base : undefined, patch, schema);
  return patch;
}

function mergeMap(base: MapNode | undefined, patch: MapNode, schema: MergeSchema | undefined): Node | undefined {
  const directive = getDirective(patch);
  if (directive === 'delete') return undefined;
  const fields = schema?.fields ?? {};
  let result: MapNode = base && directive === 'merge' ? base : { ...patch, entries: [] };
  for (const entry of patch.entries) {
    if (entry.key === DIRECTIVE) continue;
    const old = findEntry(result, entry.key)?.value;
    const value = mergeStrategically(
      old,
      entry.value,
      Object.hasOwn(fields, entry.key) ? fields[entry.key] : undefined,
    );
    result = value && !old ? withEntry(result, { ...entry, value }) : withValue(result, entry.key, value, entry);
  }
  return result;
}

function mergeList(base: ListNode | undefined, patch: ListNode, schema: MergeSchema): Node | undefined {
  const marker = patch.items.find(
    (item) => item.kind === 'map' && item.entries.length === 1 && findEntry(item, DIRECTIVE),
  );
  const directive = marker ? getDirective(marker) : 'merge';
  if (directive === 'delete') return undefined;
  const kept = directive === 'merge' ? base : undefined;
  const { keys = [] } = schema;
  const merged = new Map<Node, Node | undefined>();
  const patched = patch.items
    .filter((item) => item !== marker)
    .map((item) => {
      const old = kept?.items.find((each) => isSameItem(each, item, keys));
      // Kustomize drops a patch for a port when only one side states the protocol.
      const isDropped = old && keys.some((key) => findTextAt(old, key) !== findTextAt(item, key));
      const value = isDropped ? old : mergeStrategically(old, item, { fields: schema.fields ?? {} });
      if (old) merged.set(old, value);
      return { old, value };
    });
  // Kustomize puts the items of the patch first. Where two keys are in use, only the new ones move there.
  const staysInPlace =
    keys.length > 1 && [...(kept?.items ?? []), ...patch.items].some((item) => findEntry(item, keys[1] ?? ''));
  const first = patched.map(({ old, value }) => (old && staysInPlace ? undefined : value));
  const rest = (kept?.items ?? []).map((item) =>
    merged.has(item) ? (staysInPlace ? merged.get(item) : undefined) : item,
  );
  return { ...(kept ?? patch), items: [...first, ...rest].filter(isDefined) };
}

/**
 * Whether two list items have the same merge keys. A second key, such as a port's protocol, only counts if both have
 * it.
 */
function isSameItem(a: Node, b: Node, [primary, secondary]: readonly string[]): boolean {
  if (primary === undefined) return findTextAt(a) === findTextAt(b);
  if (findTextAt(a, primary) === undefined || findTextAt(a, primary) !== findTextAt(b, primary)) return false;
  if (secondary === undefined) return true;
  const [ours, theirs] = [findTextAt(a, secondary), findTextAt(b, secondary)];
  return ours === undefined || theirs === undefined || ours === theirs;
}

function getDirective(patch: Node): 'merge' | 'replace' | 'delete' {
  const directive = findTextAt(patch, DIRECTIVE) ?? 'merge';
  if (directive === 'merge' || directive === 'replace' || directive === 'delete') return directive;
  throw new BuildError(findEntry(patch, DIRECTIVE) ?? patch, `"${directive}" is not a patch strategy`);
}
