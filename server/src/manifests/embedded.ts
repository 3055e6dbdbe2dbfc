import { Field } from './field';
import { withinLimits } from './limits';
import { derivedNode, toJson, type Node } from './nodes';
import { parseFile } from './parse';

const parsed = new WeakMap<Node, Field>();

/** The YAML inside a string, for reading only: all of it stands at the string's key. Empty if it does not parse. */
export function embeddedYaml(field: Field): Field {
  const [node, text] = [field.node, field.string()];
  if (!node || text === undefined) return Field.root(derivedNode(null, field.keySpan));
  const known = parsed.get(node);
  if (known) return known;
  const [document] = withinLimits(() => parseFile({ path: node.file.path, text })) ?? [];
  const value = document?.root && !document.error ? toJson(document.root) : null;
  const root = Field.root(derivedNode(value, field.keySpan));
  parsed.set(node, root);
  return root;
}
