/** Keeps the schemas of a CustomResourceDefinition from the parser. They are most of the bytes in a real repository. */
import type { Entry, Node } from './nodes';
import type { Document } from './parse';
import type { Span } from './source-file';

/** A document without its schemas, as a file of its own. */
export interface Excerpt {
  readonly span: Span;
  readonly original: Span;
  /** Where in the excerpt each schema was, and how long. */
  readonly cuts: readonly { readonly at: number; readonly length: number }[];
}

/** A CRD without its schemas. Undefined for other documents, and where an alias may need an anchor inside a schema. */
export function cutSchemas(original: Span, text: string): Excerpt | undefined {
  if (!/^kind: ["']?CustomResourceDefinition\b/m.test(text)) return undefined;
  const schemaKey = /^( +)openAPIV3Schema:(?= *\r?\n)/gm;
  const cuts = [];
  let [kept, from] = ['', 0];
  for (let key = schemaKey.exec(text); key; key = schemaKey.exec(text)) {
    const start = schemaKey.lastIndex;
    const nextSibling = new RegExp(`\\n {0,${key[1]?.length ?? 0}}[^\\s#]`, 'g');
    nextSibling.lastIndex = start;
    const end = nextSibling.exec(text)?.index ?? text.length;
    const schema = text.slice(start, end);
    if (schema.includes('&') && /&(?<=(: |^ *- )&)[\w.-]+\s/m.test(schema)) return undefined;
    kept += text.slice(from, start);
    cuts.push({ at: kept.length, length: schema.length });
    schemaKey.lastIndex = from = end;
  }
  kept += text.slice(from);
  return { span: { file: { ...original.file, text: kept }, start: 0, end: kept.length }, original, cuts };
}

/** Moves every span of a parsed excerpt to its place in the original file. */
export function placeInOriginal({ root, error, incomplete, duplicates }: Document, excerpt: Excerpt): Document {
  const { original, cuts } = excerpt;
  const moveOffset = (offset: number): number =>
    cuts.reduce((moved, { at, length }) => (at < offset ? moved + length : moved), original.start + offset);
  const move = <T extends Span>(span: T): T => ({
    ...span,
    file: original.file,
    start: moveOffset(span.start),
    end: moveOffset(span.end),
  });
  const moveEntry = (entry: Entry): Entry => move({ ...entry, value: moveNode(entry.value) });
  const moveNode = (node: Node): Node => {
    const moved = move(node.alias ? { ...node, alias: move(node.alias) } : node);
    if (moved.kind === 'map') return { ...moved, entries: moved.entries.map(moveEntry) };
    return moved.kind === 'list' ? { ...moved, items: moved.items.map(moveNode) } : moved;
  };
  return {
    span: original,
    root: root && moveNode(root),
    error: error && { ...error, at: move(error.at) },
    incomplete,
    duplicates: duplicates.map(({ kept, lost }) => ({ kept: moveEntry(kept), lost: moveEntry(lost) })),
  };
}
