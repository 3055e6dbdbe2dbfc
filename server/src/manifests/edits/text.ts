/** Writes one change in the form of the text around it: block or flow YAML or JSON, its indentation and line ends. */
import type { Field } from '../field';
import type { Node } from '../nodes';
import { lineEnd, lineStart, type SourceFile, type Span, type Splice } from '../source-file';
import type { Value } from './edit';
import { layoutOf, printBlock, printFlow, printJson } from './print';

export function replaceValue(field: Field, value: Value): Splice[] | undefined {
  const { node, entry } = field;
  if (!node) return undefined;
  const old = node.alias ?? node;
  const { file } = old;
  const isEmpty = old.start === old.end;
  if (isFlow(field.parent?.node) || (isFlow(node) && !isBlank(node) && !node.alias)) {
    const lead = isEmpty ? (/:\s*$/.test(file.text.slice(entry?.end, old.start)) ? ' ' : ': ') : '';
    return [splice(old, lead + printInline(field, value, old))];
  }
  if (value === null || typeof value !== 'object') {
    if (!isEmpty) return [splice(old, quotedLike(old, value) ?? printBlock(value))];
    const at = entry ? afterColon(entry) : old.start;
    return [splice({ file, start: at, end: at }, ` ${printBlock(value)}`)];
  }
  const layout = layoutOf(file.text);
  if (!entry) {
    const lead = file.text[old.start - 1] === '-' ? ' ' : '';
    return [splice(old, lead + indented(printBlock(value, layout), columnOf(old) + lead.length).trimStart())];
  }
  if (entry.file !== file) return undefined;
  const [head = '', ...body] = printBlock({ [field.key]: value }, layout).split('\n');
  const start = afterColon(entry);
  const end = isEmpty ? start : old.end;
  const lineRest = { file, start: lineEnd(file.text, end), end: lineEnd(file.text, end) };
  // The body goes below a comment that ends the line, so that the comment stays beside its key.
  return [
    splice({ file, start, end }, head.slice(printBlock(field.key).length + 1)),
    splice(lineRest, body.map((line) => `\n${indented(line, columnOf(entry))}`).join('')),
  ];
}

export function addEntries(map: Field, entries: readonly [string, Value | undefined][]): Splice[] | undefined {
  return extend(map, Object.fromEntries(entries), (near) =>
    entries.map(([key, value]) => `${printInline(map, key, near)}: ${printInline(map, value ?? null, near)}`),
  );
}

export function addItems(list: Field, items: readonly Value[]): Splice[] | undefined {
  return extend(list, items, (near) => items.map((item) => printInline(list, item, near)));
}

function extend(field: Field, block: Value, inline: (near: Span) => string[]): Splice[] | undefined {
  const { node } = field;
  if (!node || node.derived) return undefined;
  const { file } = node;
  if (!isFlow(node)) {
    const at = lineEnd(file.text, node.end);
    const text = indented(printBlock(block, layoutOf(file.text)), columnOf(node));
    return [splice({ file, start: at, end: at }, `\n${text}`)];
  }
  const last = writtenChildren(field).at(-1);
  if (!last) return undefined;
  const separator = startsLine(last) ? `,\n${marginOf(last)}` : ', ';
  const text = inline(last).map((item) => separator + item);
  return [splice({ file, start: last.end, end: last.end }, text.join(''))];
}

export function renameKey({ entry }: Field, key: string): Splice[] | undefined {
  return entry && [splice(entry, quotedLike(entry, key) ?? printFlow(key))];
}

export function removeField(field: Field): Splice[] | undefined {
  const { parent } = field;
  const span = field.fullSpan;
  if (!parent?.node || parent.node.derived || parent.node.file !== span.file) return undefined;
  const { file } = span;
  const siblings = writtenChildren(parent);
  const at = siblings.findIndex(({ start }) => start === span.start);
  const [previous, next] = [siblings[at - 1], siblings[at + 1]];
  if (at === -1) return undefined;
  if (!previous && !next) return replaceValue(parent, parent.node.kind === 'map' ? {} : []);
  if (isFlow(parent.node)) {
    return [splice(next ? { ...span, end: next.start } : { ...span, start: previous?.end ?? span.start }, '')];
  }
  const start = parent.node.kind === 'list' ? file.text.lastIndexOf('-', span.start - 1) : span.start;
  const end = lineEnd(file.text, span.end);
  const comments = commentsIn({ file, start, end }, field);
  const margin = ' '.repeat(columnOf({ file, start, end }));
  if (!startsLine({ file, start, end })) {
    // It shares its line with the dash of a list item, so the next entry moves up.
    const nextText = end + file.text.slice(end).search(/\S/);
    return [splice({ file, start, end: nextText }, comments.map((comment) => `${comment}\n${margin}`).join(''))];
  }
  const previousLineEnd = lineEnd(file.text, lineStart(file.text, Math.max(lineStart(file.text, start) - 1, 0)));
  return [splice({ file, start: previousLineEnd, end }, comments.map((comment) => `\n${margin}${comment}`).join(''))];
}

export function addDocuments({ node }: Field, values: readonly Value[]): Splice[] | undefined {
  if (!node || isJson(node)) return undefined;
  const { file } = node;
  const at = lineEnd(file.text, node.end);
  const documents = values.map((value) => `\n---\n${printBlock(value, layoutOf(file.text))}`);
  return [splice({ file, start: at, end: at }, documents.join(''))];
}

function splice({ file, start, end }: Span, text: string): Splice {
  return { file, start, end, text: text.replaceAll('\n', lineBreakOf(file)) };
}

function lineBreakOf({ text }: SourceFile): string {
  return text[text.indexOf('\n') - 1] === '\r' ? '\r\n' : '\n';
}

function isFlow(node: Node | undefined): boolean {
  return node !== undefined && node.kind !== 'scalar' && /[[{]/.test(node.file.text.charAt(node.start));
}

function isBlank(node: Node): boolean {
  return /^.\s*.$/.test(node.file.text.slice(node.start, node.end));
}

function isJson(node: Node): boolean {
  return /^\{\s*"/.test(node.file.text.slice(node.start, node.end));
}

function printInline(field: Field, value: Value, near: Span): string {
  let root = field;
  while (root.parent) root = root.parent;
  if (!root.node || !isJson(root.node)) return quotedLike(near, value) ?? printFlow(value);
  const unit = /^\{[ \t]*\r?\n([ \t]+)/.exec(root.node.file.text.slice(root.node.start))?.[1];
  return printJson(value, unit).replaceAll('\n', `\n${marginOf(near)}`);
}

/** A string in the quotes of the text that it replaces or joins. */
function quotedLike({ file, start, end }: Span, value: Value): string | undefined {
  if (typeof value !== 'string' || start === end) return undefined;
  if (file.text[start] === '"') return JSON.stringify(value);
  return file.text[start] === "'" && !/\p{C}/u.test(value) ? `'${value.replaceAll("'", "''")}'` : undefined;
}

/** The entries or items that are spelled inside a collection's own text, in order. */
function writtenChildren(field: Field): Span[] {
  const { node } = field;
  return [...field.entries(), ...field.items()]
    .map((child) => child.fullSpan)
    .filter((span) => span.file === node?.file && span.start >= node.start && span.end <= node.end)
    .sort((a, b) => a.start - b.start);
}

/** The comments among the lines of a field, which outlive it. */
function commentsIn({ file, start, end }: Span, field: Field): string[] {
  const scalars = scalarsOf(field.node);
  return Array.from(file.text.slice(start, end).matchAll(/(?<=\s)#.*/g))
    .filter(({ index }) => !scalars.some((scalar) => scalar.start <= start + index && start + index < scalar.end))
    .map(([comment]) => comment);
}

function scalarsOf(node: Node | undefined): Node[] {
  if (!node || node.kind === 'scalar') return node ? [node] : [];
  return (node.kind === 'list' ? node.items : node.entries.map(({ value }) => value)).flatMap(scalarsOf);
}

function afterColon({ file, end }: Span): number {
  return file.text.indexOf(':', end) + 1;
}

function columnOf({ file, start }: Span): number {
  return start - lineStart(file.text, start);
}

function marginOf({ file, start }: Span): string {
  return /^[ \t]*/.exec(file.text.slice(lineStart(file.text, start), start))?.[0] ?? '';
}

function startsLine(span: Span): boolean {
  return marginOf(span).length === columnOf(span);
}

function indented(text: string, column: number): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(column));
}
