import { Field } from './field';
import { deriveNode, type Node, type Scalar } from './nodes';
import type { Span } from './source-file';

/** Like JSON, with fields among its values. */
export type JsonWithFields =
  Field | Scalar | readonly JsonWithFields[] | { readonly [key: string]: JsonWithFields | undefined };

/**
 * Builds a value from parts, for something that no file holds whole. Fields keep their spans; unset ones are dropped.
 */
export function composeField(parts: JsonWithFields, cause: Span): Field {
  return Field.root(composeNode(parts, cause) ?? deriveNode(null, cause));
}

function composeNode(parts: JsonWithFields | undefined, cause: Span): Node | undefined {
  if (parts instanceof Field) return parts.exists ? parts.node : undefined;
  if (parts === undefined) return undefined;
  if (parts === null || typeof parts !== 'object') return deriveNode(parts, cause);
  const { file, start, end } = cause;
  const entries = Object.entries(parts).flatMap(([key, part]: [string, JsonWithFields | undefined]) => {
    const value = composeNode(part, cause);
    return value ? { key, value, file, start, end } : [];
  });
  return Array.isArray(parts)
    ? { kind: 'list', items: entries.map(({ value }) => value), file, start, end, derived: true }
    : { kind: 'map', entries, file, start, end, derived: true };
}
