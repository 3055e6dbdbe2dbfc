/** The parameters that a generator gives for one Application. They are nodes, and so know where they are written. */
import type { Field } from '../../../manifests/field';
import { deriveNode, type Entry, type Json, type MapNode, type Node } from '../../../manifests/nodes';
import type { Span } from '../../../manifests/source-file';
import { makeEmptyMap, mergeMaps } from '../../../rendering/tree';
import type { Templating } from './templating';

/** Puts parameters into the form that the ApplicationSet's templates take: nested for Go templates, otherwise flat. */
export function toParameters(node: Node, { isGo }: Templating): MapNode {
  if (node.kind !== 'map') return makeEmptyMap(node);
  return isGo ? node : flattenParameters(node);
}

export function deriveParameters(values: Readonly<Record<string, Json>>, at: Span, templating: Templating): MapNode {
  return toParameters(deriveNode(values, at), templating);
}

/** Puts each scalar under its path, with dots between the steps. */
export function flattenParameters(map: MapNode): MapNode {
  const flatten = (entry: Entry): Entry[] => {
    const { key, value } = entry;
    if (value.kind === 'scalar') return [entry];
    const children =
      value.kind === 'map'
        ? value.entries
        : value.items.map((item, at) => ({ ...entry, key: String(at), value: item }));
    return children.flatMap((child) => flatten({ ...child, key: `${key}.${child.key}` }));
  };
  return { ...map, entries: map.entries.flatMap(flatten) };
}

/**
 * Adds the `values` of a generator, which may use its other parameters.
 * @param outer The parameters of the generators before it in a matrix.
 * @throws BuildError
 */
export function addValues(own: MapNode, values: Field, outer: MapNode | undefined, templating: Templating): MapNode {
  const { node } = values.under('values');
  if (!values.exists || !node) return own;
  const filled = templating.fill(node, outer ? mergeMaps(own, outer) : own);
  return mergeMaps(own, toParameters(filled, templating));
}
