import { findEntry, toJson, type Entry, type Json, type Node } from './nodes';
import { isLiteral } from './placeholders';
import type { Span } from './source-file';

/** A value that a template has yet to fill in. It may turn out to be anything, so no default applies. */
export interface Unknown {
  /** The field that holds the template. */
  readonly templated: Field;
}

/** What reading a field gives: its value, undefined if it is absent or of another type, or the reason it is unknown. */
export type Read<T> = T | undefined | Unknown;

export type Step = string | number;

/**
 * A place in a document, which may hold nothing yet. Reading never fails: a missing or mistyped value reads as
 * undefined or empty, because half-typed input is normal. Edits take fields too, and create whatever is missing.
 */
export class Field {
  private constructor(
    readonly node: Node | undefined,
    /** The parent field or, for the root, the root's own node. */
    private readonly holder: Field | Node,
    readonly step: Step,
  ) {}

  static root(node: Node): Field {
    return new Field(node, node, '');
  }

  get parent(): Field | undefined {
    return this.holder instanceof Field ? this.holder : undefined;
  }

  get(...steps: readonly Step[]): Field;
  // This is the most frequent call of all, and usually has one or two steps, so those are handled without a loop.
  get(first?: Step, second?: Step, ...rest: readonly Step[]): Field {
    if (first === undefined) return this;
    const child = new Field(findChild(this.node, first), this, first);
    if (second === undefined) return child;
    const grandchild = new Field(findChild(child.node, second), child, second);
    return rest.length === 0 ? grandchild : grandchild.get(...rest);
  }

  /** Whether the field has a value. Null does not count, since Kubernetes reads it as absent. */
  get exists(): boolean {
    return this.node !== undefined && (this.node.kind !== 'scalar' || this.node.value !== null);
  }

  get key(): string {
    return String(this.step);
  }

  get entry(): Entry | undefined {
    return typeof this.step === 'string' ? findEntry(this.parent?.node, this.step) : undefined;
  }

  /** The narrowest text that stands for this field: its scalar, else its key, else the nearest place that exists. */
  get span(): Span {
    const { node, holder } = this;
    if (!node) return holder instanceof Field ? holder.span : holder;
    if (node.alias) return node.alias;
    if (node.kind === 'scalar' && node.end > node.start) return node;
    return this.entry ?? (node.kind === 'map' ? node.entries[0] : undefined) ?? node;
  }

  get keySpan(): Span {
    return this.entry ?? this.span;
  }

  /** The key and the whole value, where one file holds both. */
  get fullSpan(): Span {
    const [key, value] = [this.entry, this.node?.alias ?? this.node];
    if (!value) return this.span;
    return key?.file === value.file && key.start <= value.start ? { ...key, end: Math.max(key.end, value.end) } : value;
  }

  /** The path of the field, as the API server prints it: `spec.ingress[0].ports`. */
  get path(): string {
    const before = this.parent?.path;
    if (before === undefined) return '';
    if (typeof this.step === 'number') return `${before}[${this.step}]`;
    return before === '' ? this.step : `${before}.${this.step}`;
  }

  string(): string | undefined {
    return this.node?.kind === 'scalar' && typeof this.node.value === 'string' ? this.node.value : undefined;
  }

  /** Any scalar but null, as text. */
  text(): string | undefined {
    return this.node?.kind === 'scalar' && this.node.value !== null ? String(this.node.value) : undefined;
  }

  /** An `Unknown` if a template has yet to fill in the value, whether that is to be a string, a map or a list. */
  get unknown(): Unknown | undefined {
    return isLiteral(this.string() ?? '') ? undefined : { templated: this };
  }

  /** A whole number, quoted or not. */
  integer(): Read<number> {
    const text = this.text();
    return text !== undefined && /^-?\d+$/.test(text) ? Number(text) : this.nearestUnknown;
  }

  boolean(): Read<boolean> {
    return this.node?.kind === 'scalar' && typeof this.node.value === 'boolean' ? this.node.value : this.nearestUnknown;
  }

  /** The `Unknown` of this field or, if it is absent, of its nearest ancestor: a templated map may hold any key. */
  private get nearestUnknown(): Unknown | undefined {
    return this.node ? this.unknown : this.parent?.nearestUnknown;
  }

  items(): Field[] {
    return this.node?.kind === 'list' ? this.node.items.map((item, at) => new Field(item, this, at)) : [];
  }

  /** The scalars of a list, as text. */
  texts(): string[] {
    return this.items().flatMap((item) => item.text() ?? []);
  }

  entries(): Field[] {
    return this.node?.kind === 'map' ? this.node.entries.map(({ key, value }) => new Field(value, this, key)) : [];
  }

  /** The item of a list whose `name` is the one given. */
  named(name: string): Field | undefined {
    return this.items().find((item) => item.get('name').text() === name);
  }

  /** Wraps this value in a derived map that has `key` as its only key. */
  under(key: string): Field {
    const { file, start, end } = this.span;
    const entries = this.node ? [{ key, value: this.node, file, start, end }] : [];
    return Field.root({ kind: 'map', entries, file, start, end, derived: true });
  }

  /** A field at the same place with another value, such as the parsed form of the YAML in its string. */
  holding(node: Node): Field {
    return new Field(node, this.holder, this.step);
  }

  json(): Json | undefined {
    return this.node && toJson(this.node);
  }
}

function findChild(node: Node | undefined, step: Step): Node | undefined {
  if (typeof step === 'string') return findEntry(node, step)?.value;
  return node?.kind === 'list' ? node.items[step] : undefined;
}
