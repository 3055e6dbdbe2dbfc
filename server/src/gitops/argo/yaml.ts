/** The ways in which Argo CD reads and combines YAML. */
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import { listInlineDocuments, listRoots } from '../../rendering/kustomize/documents';
import { mergeStrategically } from '../../rendering/kustomize/strategic-merge';

/** Maps merge at any depth, and anything else is replaced. A null removes its key. */
export function mergeNodes(base: Node, patch: Node): Node {
  return mergeStrategically(base, patch, undefined) ?? base;
}

/** Drops empty and false settings, which Go cannot tell from missing ones. Undefined if nothing is left. */
export function withoutEmpty(node: Node | undefined): Node | undefined {
  if (node?.kind !== 'map') return (node?.kind === 'list' ? node.items.length : node?.value) ? node : undefined;
  const entries = node.entries.flatMap((entry) => {
    // Helm values are free-form, so there `false` is a value.
    const value = entry.key === 'valuesObject' ? entry.value : withoutEmpty(entry.value);
    return value ? { ...entry, value } : [];
  });
  return entries.length > 0 ? { ...node, entries } : undefined;
}

/**
 * The YAML inside a string. In a literal block, its values keep their places.
 * @throws BuildError
 */
export function parseInlineYaml(field: Field): Node | undefined {
  if (field.node?.kind !== 'scalar' || !field.text()) return undefined;
  const documents = listInlineDocuments(field.node);
  if (listRoots(documents).length === 0) return undefined;
  // Kustomize's reader takes `no` for text, where Argo CD and Helm have a boolean, so a derived root is parsed again.
  return documents[0]?.root?.derived ? parseEmbeddedYaml(field).node : documents[0]?.root;
}
