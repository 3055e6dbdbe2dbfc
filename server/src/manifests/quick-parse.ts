/**
 * Reads ordinary YAML with `js-yaml`, which is ten times as fast as `yaml` but neither recovers from an error nor says
 * where everything ends. Whatever is not plainly ordinary is left to the full parser, whose nodes these must equal.
 */
// The main build makes its state with a spread, which on Node 20 has a new hidden class at each call, and is slower.
import {
  COLLECTION_STYLE,
  EVENT_ID,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
  type Event,
  type ScalarEvent,
} from 'js-yaml/browser';
import { internText } from '../util/interned';
import { measureBlock } from './convert';
import type { Step } from './field';
import type { ValueBudget } from './limits';
import type { Entry, Node } from './nodes';
import { resolvePlain } from './scalars';
import { getLineStart, type Span } from './source-file';
import { isMasked, type Template } from './templates';

/** Bounds for the quick parser. They are far below `LIMITS`, so that only the full parser has to enforce those. */
const [MOST_CHARACTERS, MOST_DEPTH] = [200_000, 50];

/** Explicit keys, indented document markers, tabs, no-break spaces, and characters that parsers treat differently. */
const UNUSUAL = /(^|[\s[{,])\?| ---\s|\r(?!\n)|[^\n\r\x20-\x7e\xa1-\u2027\u202a-\ufefe]/;
/** The header of a `|` or `|-` block. Parsers disagree on the blank lines of the other block styles. */
const LITERAL_HEADER = /^[^#]* \|-?\r?\n$/;
/** The text from the end of a key with no value to where the full parser places the empty value. */
const BEFORE_NO_VALUE = /: *(?=[\r\n#]|$)/y;
const CLOSING_BRACKET = /(?:[\s,]|#[^\n]*\n)*[\]}]/y;

/** Up to this many keys, comparing each pair finds a duplicate faster than building a set. */
const FEW_KEYS = 8;

type ValueEvent = Extract<Event, { tagStart: number }>;

class Unusual extends Error {}

/** Parses an ordinary document. Undefined if it has anchors, tags, repeated keys, errors or the like. */
export function parseQuickly(span: Span, text: string, budget: ValueBudget, template?: Template): Node | undefined {
  if (text.length > MOST_CHARACTERS || UNUSUAL.test(text)) return undefined;
  try {
    const events = parseEvents(text, { maxDepth: MOST_DEPTH });
    const reader = new EventReader(span, text, events);
    const root = reader.node();
    if (!reader.isAtLastEvent || root.kind !== 'map') return undefined;
    const restored = template ? restoreExpressions(root, [], template, span) : root;
    budget.spend(events.length);
    return restored;
  } catch (error) {
    if (error instanceof Unusual || error instanceof YAMLException) return undefined;
    throw error;
  }
}

class EventReader {
  /** The index of the next event. Event 0 only opens the document. */
  private next = 1;

  constructor(
    private readonly document: Span,
    private readonly text: string,
    private readonly events: readonly Event[],
  ) {}

  get isAtLastEvent(): boolean {
    return this.next === this.events.length - 1;
  }

  node(): Node {
    const event = this.take();
    if (event.type === EVENT_ID.SCALAR) return this.scalar(event);
    const { file, start: offset } = this.document;
    const start = offset + event.start;
    const flow = event.style === COLLECTION_STYLE.FLOW;
    // Copying drops the spare capacity of an array, which would otherwise be most of a workspace's memory.
    if (event.type === EVENT_ID.SEQUENCE) {
      const items = this.items().slice();
      return { kind: 'list', items, flow, file, start, end: this.getEnd(start, flow, items.at(-1)) };
    }
    const entries = this.entries().slice();
    return { kind: 'map', entries, flow, file, start, end: this.getEnd(start, flow, entries.at(-1)?.value) };
  }

  private take(): ValueEvent {
    const event = this.events[this.next++];
    if (!event || !('tagStart' in event) || event.tagStart !== -1 || event.anchorStart !== -1) throw new Unusual();
    return event;
  }

  private takeEnd(): boolean {
    const isEnd = this.events[this.next]?.type === EVENT_ID.POP;
    if (isEnd) this.next += 1;
    return isEnd;
  }

  private items(): Node[] {
    const items: Node[] = [];
    while (!this.takeEnd()) items.push(this.node());
    return items;
  }

  private entries(): Entry[] {
    const entries: Entry[] = [];
    while (!this.takeEnd()) {
      const name = this.node();
      const key = name.kind === 'scalar' ? name.value : undefined;
      if (typeof key !== 'string' || key === '<<') throw new Unusual();
      const value = this.takeNoValue(name) ?? this.node();
      entries.push({ key: internText(key), value, file: name.file, start: name.start, end: name.end });
    }
    if (hasRepeatedKey(entries)) throw new Unusual();
    return entries;
  }

  private takeNoValue({ file, end: keyEnd }: Span): Node | undefined {
    const event = this.events[this.next];
    if (event?.type !== EVENT_ID.SCALAR || event.valueStart !== -1) return undefined;
    BEFORE_NO_VALUE.lastIndex = keyEnd - this.document.start;
    if (!BEFORE_NO_VALUE.test(this.text)) throw new Unusual();
    this.take();
    const at = this.document.start + BEFORE_NO_VALUE.lastIndex;
    return { kind: 'scalar', value: null, file, start: at, end: at };
  }

  private scalar(event: ScalarEvent): Node {
    const { style, valueStart, valueEnd } = event;
    if (valueStart === -1 || style === SCALAR_STYLE.FOLDED_BLOCK) throw new Unusual();
    if (style === SCALAR_STYLE.LITERAL_BLOCK) return this.readLiteralBlock(event);
    if (!event.fast && this.text.slice(valueStart, valueEnd).includes('\n')) throw new Unusual();
    const text = getScalarValue(this.text, event);
    const quote = Number(style !== SCALAR_STYLE.PLAIN);
    const { file, start: offset } = this.document;
    const value = quote ? text : resolvePlain(text);
    return { kind: 'scalar', value, file, start: offset + valueStart - quote, end: offset + valueEnd + quote };
  }

  private readLiteralBlock(event: ScalarEvent): Node {
    const { text, document } = this;
    const { valueStart, valueEnd } = event;
    const header = text.slice(getLineStart(text, valueStart - 1), valueStart);
    const body = text.slice(valueStart, valueEnd);
    if (!LITERAL_HEADER.test(header) || !/^ +\S/.test(body) || !body.endsWith('\n') || /\n +\r?\n/.test(body))
      throw new Unusual();
    const start = document.start + text.lastIndexOf('|', valueStart - 1);
    const end = start + measureBlock(document.file.text.slice(start, document.start + valueEnd));
    return { kind: 'scalar', value: getScalarValue(text, event), file: document.file, start, end };
  }

  private getEnd(start: number, flow: boolean, last: Node | undefined): number {
    const lastEnd = last?.end ?? start + 1;
    if (!flow) return lastEnd;
    const offset = this.document.start;
    CLOSING_BRACKET.lastIndex = lastEnd - offset;
    // A pair in a flow list is a map with no braces of its own.
    if (!'[{'.includes(this.text.charAt(start - offset)) || !CLOSING_BRACKET.test(this.text)) throw new Unusual();
    return offset + CLOSING_BRACKET.lastIndex;
  }
}

/** Puts the placeholders of a template where the parsed text had its masks. */
function restoreExpressions(node: Node, path: readonly Step[], template: Template, document: Span): Node {
  const restore = (child: Node, step: Step): Node => restoreExpressions(child, [...path, step], template, document);
  if (node.kind === 'list') return { ...node, items: node.items.map(restore) };
  if (node.kind === 'map') {
    // Two masked keys may turn out to be the same.
    if (node.entries.some(({ key }) => isMasked(key))) throw new Unusual();
    return { ...node, entries: node.entries.map((entry) => ({ ...entry, value: restore(entry.value, entry.key) })) };
  }
  if (typeof node.value !== 'string' || !isMasked(node.value)) return node;
  const [start, end] = [node.start - document.start, node.end - document.start];
  const opening = template.masked[start];
  const style = opening === '|' ? 'block' : opening === '"' || opening === "'" ? 'quoted' : 'plain';
  return { ...node, value: template.restore(node.value, { start, end, style, path }) };
}

function hasRepeatedKey(entries: readonly Entry[]): boolean {
  if (entries.length > FEW_KEYS) return new Set(entries.map(({ key }) => key)).size < entries.length;
  for (let at = 1; at < entries.length; at += 1)
    for (let earlier = 0; earlier < at; earlier += 1) if (entries[at]?.key === entries[earlier]?.key) return true;
  return false;
}
