import {
  isAlias,
  isMap,
  isScalar,
  parseDocument,
  type ParsedNode,
  type Scalar as YamlScalar,
  type YAMLMap,
} from 'yaml';
import { LimitExceeded, LIMITS } from './limits';
import type { Entry, MapNode, Node, Scalar } from './nodes';
import { resolvePlain } from './scalars';
import type { SourceFile, Span } from './source-file';

export interface Document {
  readonly span: Span;
  /** What could be understood, even when there is an error. */
  readonly root: Node | undefined;
  readonly error: { readonly at: Span; readonly message: string } | undefined;
  /** Keys that were written twice; the later one replaced the earlier. */
  readonly duplicates: readonly { readonly kept: Entry; readonly lost: Entry }[];
}

/**
 * Cuts a file at its `---` lines before any parsing, as kubectl does, so that an open quote in one document cannot
 * swallow the next.
 */
export function documentSpans(file: SourceFile): Span[] {
  const starts = [0, ...Array.from(file.text.matchAll(/(?<=\n)---(?=\s|$)/g), ({ index }) => index)];
  return starts.map((start, at) => ({ file, start, end: starts[at + 1] ?? file.text.length }));
}

/** @throws LimitExceeded */
export function parseFile(file: SourceFile): Document[] {
  return documentSpans(file).map((span) => parseSpan(span));
}

/**
 * @param text Stands in for the span's own text, and has the same length.
 * @throws LimitExceeded
 */
export function parseSpan(span: Span, text = span.file.text.slice(span.start, span.end)): Document {
  // Scalars and merge keys are resolved here instead, because kubectl follows no published schema.
  const parsed = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  const converter = new Converter(span);
  const root = parsed.contents ? converter.convert(parsed.contents, 0) : undefined;
  const [first] = parsed.errors;
  const error = first ? { at: converter.spanOf(first.pos), message: first.message } : converter.error;
  return { span, root, error, duplicates: converter.duplicates };
}

class Converter {
  readonly duplicates: { kept: Entry; lost: Entry }[] = [];
  error: Document['error'];
  private readonly anchors = new Map<string, { node: Node; values: number }>();
  private values = 0;

  constructor(private readonly document: Span) {}

  spanOf([start, end]: readonly [number, number, ...number[]]): Span {
    const { file, start: offset } = this.document;
    return { file, start: offset + start, end: Math.min(offset + end, this.document.end) };
  }

  convert(yaml: ParsedNode, depth: number): Node {
    if (depth > LIMITS.nesting) throw new LimitExceeded(`it nests more than ${LIMITS.nesting} levels deep`);
    const before = this.values;
    const node = this.convertValue(yaml, depth);
    this.values += 1;
    if (this.values > LIMITS.values) throw new LimitExceeded(`a document expands to over ${LIMITS.values} values`);
    if (!isAlias(yaml) && yaml.anchor) this.anchors.set(yaml.anchor, { node, values: this.values - before });
    return node;
  }

  private convertValue(yaml: ParsedNode, depth: number): Node {
    const { file, start, end } = this.spanOf(yaml.range);
    if (isScalar(yaml)) {
      const isBlock = yaml.type === 'BLOCK_LITERAL' || yaml.type === 'BLOCK_FOLDED';
      const last = isBlock ? start + file.text.slice(start, end).trimEnd().length : end;
      return { kind: 'scalar', value: scalarValue(yaml), file, start, end: last };
    }
    if (isAlias(yaml)) return this.resolveAlias(yaml.source, { file, start, end });
    if (isMap(yaml)) return this.convertMap(yaml, depth);
    const items = yaml.items.map((item) => this.convert(item, depth + 1));
    const last = items.at(-1);
    return { kind: 'list', items, file, start, end: yaml.flow || !last ? end : (last.alias ?? last).end };
  }

  private convertMap(yaml: YAMLMap.Parsed, depth: number): MapNode {
    const { file, start, end } = this.spanOf(yaml.range);
    const entries = new Map<string, Entry>();
    let lastEnd = start;
    for (const pair of yaml.items) {
      const key = this.convert(pair.key, depth + 1);
      const value: Node = pair.value
        ? this.convert(pair.value, depth + 1)
        : { kind: 'scalar', value: null, file, start: key.end, end: key.end };
      lastEnd = (value.alias ?? value).end;
      if (key.kind !== 'scalar') {
        this.error ??= { at: key, message: 'A key must be text' };
      } else if (key.value === '<<') {
        this.merge(value, entries);
      } else {
        const entry = { key: String(key.value), value, file, start: key.start, end: key.end };
        const lost = entries.get(entry.key);
        if (lost && !lost.merged) this.duplicates.push({ kept: entry, lost });
        entries.set(entry.key, entry);
      }
    }
    return { kind: 'map', entries: [...entries.values()], file, start, end: yaml.flow ? end : lastEnd };
  }

  /** kubectl merges in place: over the keys written before, and under those written after. */
  private merge(value: Node, entries: Map<string, Entry>): void {
    for (const source of value.kind === 'list' ? value.items.toReversed() : [value]) {
      if (source.kind !== 'map') this.error ??= { at: source.alias ?? source, message: '"<<" can only merge maps' };
      else for (const entry of source.entries) entries.set(entry.key, { ...entry, merged: true });
    }
  }

  private resolveAlias(name: string, alias: Span): Node {
    const anchor = this.anchors.get(name);
    if (!anchor) {
      this.error ??= { at: alias, message: `The alias *${name} has no complete anchor before it` };
      return { kind: 'scalar', value: null, ...alias };
    }
    this.values += anchor.values;
    // The anchored node is already part of the tree, and only now is it known to be shared.
    return { ...Object.assign(anchor.node, { shared: true }), alias };
  }
}

function scalarValue({ source, type, tag }: YamlScalar.Parsed): Scalar {
  const isTyped = tag === undefined ? type === 'PLAIN' : /:(int|float|bool|null)$/.test(tag);
  return isTyped ? resolvePlain(source) : source;
}
