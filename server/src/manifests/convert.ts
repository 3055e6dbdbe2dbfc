import { isAlias, isMap, isScalar, type ParsedNode, type Scalar as YamlScalar, type YAMLMap, type YAMLSeq } from 'yaml';
import type { Step } from './field';
import { checkNesting, type ValueBudget } from './limits';
import type { Entry, ListNode, MapNode, Node, ScalarNode } from './nodes';
import { resolvePlain } from './scalars';
import type { Span } from './source-file';
import { NO_BREAK_SPACE_FAULT } from './syntax';
import type { Template } from './templates';

export interface SyntaxFault {
  readonly at: Span;
  readonly message: string;
}

/** A key that was written twice; the later entry replaced the earlier. */
export interface Duplicate {
  readonly kept: Entry;
  readonly lost: Entry;
}

interface Anchor {
  readonly node: Node;
  readonly values: number;
  readonly height: number;
}

/** A long string counts as many values in the budget, since each alias of it costs later readers that much. */
const BYTES_PER_VALUE = 100;

/** Turns the `yaml` library's tree into nodes, resolving scalars, aliases and merge keys as kubectl does. */
export class Converter {
  readonly duplicates: Duplicate[] = [];
  error: SyntaxFault | undefined;
  private readonly anchors = new Map<string, Anchor>();
  private readonly path: Step[] = [];
  private deepest = 0;

  constructor(
    private readonly document: Span,
    private readonly budget: ValueBudget,
    private readonly template: Template | undefined,
  ) {}

  getSpan([start, end]: readonly [number, number, ...number[]]): Span {
    const { file, start: offset, end: last } = this.document;
    return { file, start: Math.min(offset + start, last), end: Math.min(offset + Math.max(start, end), last) };
  }

  /** @throws LimitExceeded */
  convert(yaml: ParsedNode): Node {
    if (isAlias(yaml)) return this.resolveAlias(yaml.source, this.getSpan(yaml.range));
    const { deepest, budget } = this;
    const [depth, spent] = [this.path.length, budget.spent];
    checkNesting(depth);
    budget.spend(1);
    this.deepest = depth;
    // An alias inside its own anchor is a cycle, and must not find an earlier anchor of that name.
    if (yaml.anchor) this.anchors.delete(yaml.anchor);
    const node = isScalar(yaml) ? this.scalar(yaml) : isMap(yaml) ? this.map(yaml) : this.list(yaml);
    if (yaml.anchor)
      this.anchors.set(yaml.anchor, { node, values: budget.spent - spent, height: this.deepest - depth });
    this.deepest = Math.max(this.deepest, deepest);
    return node;
  }

  private child(yaml: ParsedNode, step: Step): Node {
    this.path.push(step);
    const node = this.convert(yaml);
    this.path.pop();
    return node;
  }

  private scalar({ source, type, tag, range }: YamlScalar.Parsed): ScalarNode {
    const { file, start, end } = this.getSpan(range);
    const style = type === 'PLAIN' ? 'plain' : type?.startsWith('BLOCK') ? 'block' : 'quoted';
    const text = this.template?.restore(source, { start: range[0], end: range[1], style, path: this.path }) ?? source;
    const isTyped = tag === undefined ? style === 'plain' : /:(int|float|bool|null)$/.test(tag);
    // Measuring also makes V8 join the pieces of a quoted text, which take thirty times its size.
    this.budget.spend(Math.floor(Buffer.byteLength(text) / BYTES_PER_VALUE));
    const last = style === 'block' ? start + measureBlock(file.text.slice(start, end)) : end;
    return { kind: 'scalar', value: isTyped ? resolvePlain(text) : text, file, start, end: last };
  }

  private list(yaml: YAMLSeq.Parsed): ListNode {
    const { file, start, end } = this.getSpan(yaml.range);
    const items = yaml.items.map((item, at) => this.child(item, at));
    const last = items.at(-1);
    const flow = yaml.flow ?? false;
    return { kind: 'list', items, flow, file, start, end: flow || !last ? end : (last.alias ?? last).end };
  }

  private map(yaml: YAMLMap.Parsed): MapNode {
    const { file, start, end } = this.getSpan(yaml.range);
    const entries = new Map<string, Entry>();
    let lastEnd = start;
    for (const pair of yaml.items) {
      const key = this.child(pair.key, '');
      const name = key.kind === 'scalar' ? String(key.value) : '';
      const at = key.alias ?? key;
      const value: Node = pair.value
        ? this.child(pair.value, name)
        : { kind: 'scalar', value: null, file, start: at.end, end: at.end };
      lastEnd = (value.alias ?? value).end;
      if (key.kind !== 'scalar' || key.value === null) {
        this.error ??= { at, message: 'A key must be text' };
      } else if (file.text[key.start] === '\u00a0') {
        // YAML takes a no-break space for part of the key, which would silently leave the field above it empty.
        this.error ??= { at, message: NO_BREAK_SPACE_FAULT };
      } else if (name === '<<' && file.text[key.start] === '<') {
        this.merge(value, entries);
      } else {
        const entry = { key: name, value, file, start: at.start, end: at.end };
        const lost = entries.get(name);
        if (lost && !lost.merged) this.duplicates.push({ kept: entry, lost });
        entries.set(name, entry);
      }
    }
    const flow = yaml.flow ?? false;
    return { kind: 'map', entries: [...entries.values()], flow, file, start, end: flow ? end : lastEnd };
  }

  /** Applies a `<<` merge as kubectl does: it overrides the keys written before it, and yields to those after it. */
  private merge(value: Node, entries: Map<string, Entry>): void {
    for (const source of value.kind === 'list' ? value.items.toReversed() : [value]) {
      if (source.kind !== 'map') this.error ??= { at: source.alias ?? source, message: '"<<" can only merge maps' };
      else for (const entry of source.entries) entries.set(entry.key, { ...entry, merged: true });
    }
  }

  private resolveAlias(name: string, alias: Span): Node {
    const anchor = this.anchors.get(name);
    if (!anchor) {
      this.error ??= { at: alias, message: 'This alias has no complete anchor before it' };
      return { kind: 'scalar', value: null, ...alias };
    }
    this.budget.spend(anchor.values);
    this.deepest = Math.max(this.deepest, this.path.length + anchor.height);
    checkNesting(this.deepest);
    // The anchored node is already part of the tree, and only now is it known to be shared.
    return { ...Object.assign(anchor.node, { shared: true }), alias };
  }
}

/** The length of a block scalar. Its trailing blank lines count only if its header has `+`. */
export function measureBlock(text: string): number {
  return (/^.\d?\+/.test(text) ? text.replace(/\r?\n$/, '') : text.trimEnd()).length;
}
