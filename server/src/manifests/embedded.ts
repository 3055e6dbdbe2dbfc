import { Field } from './field';
import { runWithinLimits } from './limits';
import { deriveNode, toJson, type Node } from './nodes';
import { parseFile } from './parse';

const parsed = new WeakMap<Node, Field>();

/** Parses the YAML inside a string, for reading only: every node has the span of the string's key. Null on an error. */
export function parseEmbeddedYaml(field: Field): Field {
  const [node, text] = [field.node, field.string()];
  if (!node || text === undefined) return Field.root(deriveNode(null, field.keySpan));
  const known = parsed.get(node);
  if (known) return known;
  const [document] = runWithinLimits(() => parseFile({ path: node.file.path, text })) ?? [];
  const value = document?.root && !document.error ? toJson(document.root) : null;
  const root = Field.root(deriveNode(value, field.keySpan));
  parsed.set(node, root);
  return root;
}
