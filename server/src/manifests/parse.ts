import { runToEnd, type Steps } from '../util/steps';
import { Converter, type Duplicate, type SyntaxFault } from './convert';
import { getText, isJsonText, listDocumentSpans } from './documents';
import { checkCount, checkSize, LIMITS, ValueBudget } from './limits';
import { withoutLoneReturns } from './line-ends';
import { cutList, withItems } from './long-list';
import type { Node } from './nodes';
import { parseQuickly } from './quick-parse';
import { getLineEnd, type SourceFile, type Span } from './source-file';
import { describeFault, parseYaml } from './syntax';
import { Template } from './templates';

export interface Document {
  readonly span: Span;
  /** What could be understood, even when the document is incomplete. */
  readonly root: Node | undefined;
  /** The first syntax error. Never set for a template, which need not be YAML until it is rendered. */
  readonly error: SyntaxFault | undefined;
  /** The document has an error, or a template decides which fields it has. */
  readonly incomplete: boolean;
  readonly duplicates: readonly Duplicate[];
}

/** What a parse costs in the value budget. Even a short text takes time, and a broken one is parsed several times. */
const [DOCUMENT_COST, BROKEN_DOCUMENT_COST] = [5, 100];

/** The length in characters from which the items of a list are parsed one by one. */
const LONG_DOCUMENT = 200_000;

export interface ParseOptions {
  /** A program wrote this text, so what looks like a template is only text. */
  readonly rendered?: boolean;
  readonly budget?: ValueBudget;
}

/** @throws LimitExceeded */
export function parseFile(file: SourceFile): Document[] {
  const budget = new ValueBudget();
  return Array.from(listDocumentSpans(file), (span) => parseSpan(span, getText(span), { budget }));
}

/**
 * Parses one document.
 * @param text Is parsed in place of the span's own text, and must have the same length.
 * @throws LimitExceeded
 */
export function parseSpan(span: Span, text = getText(span), options: ParseOptions = {}): Document {
  const { rendered = span.file.template !== undefined, budget = new ValueBudget() } = options;
  return isLong(text)
    ? runToEnd(parseSpanInSteps(span, text, { rendered, budget }))
    : parseWhole(span, text, { rendered, budget });
}

export function isLong(document: string): boolean {
  return document.length > LONG_DOCUMENT;
}

/**
 * As `parseSpan`, with a pause after each item of a list.
 * @throws LimitExceeded
 */
export function* parseSpanInSteps(span: Span, text: string, options: Required<ParseOptions>): Steps<Document> {
  return (yield* parseLongList(span, text, options)) ?? parseWhole(span, text, options);
}

/** Parses a `kind: List` item by item. Undefined for any other document, or if a part does not parse by itself. */
function* parseLongList(span: Span, text: string, options: Required<ParseOptions>): Steps<Document | undefined> {
  const cut = cutList(text);
  if (!cut || (!options.rendered && Template.of(cut.envelope))) return undefined;
  checkCount('it has', cut.items.length, LIMITS.objects, 'objects');
  const envelope = parseText(span, cut.envelope, options.budget);
  if (envelope.incomplete || envelope.duplicates.length > 0) return undefined;
  const { spent } = options.budget;
  const [items, duplicates]: [Node[], Duplicate[]] = [[], []];
  for (const { start, end, text: own } of cut.items) {
    const item = parseWhole({ file: span.file, start: span.start + start, end: span.start + end }, own, options);
    if (item.incomplete || !item.root) break;
    items.push(item.root);
    for (const duplicate of item.duplicates) duplicates.push(duplicate);
    yield;
  }
  const root = items.length === cut.items.length ? withItems(envelope.root, items) : undefined;
  // The document is about to be parsed again, and its values count once.
  if (!root) options.budget.spent = spent;
  return root && { ...envelope, root, duplicates };
}

function parseWhole(span: Span, text: string, { rendered, budget }: Required<ParseOptions>): Document {
  checkSize('a document', text, LIMITS.documentBytes);
  // JSON may have tabs wherever it has spaces, and has none inside its strings.
  const spaced = isJsonText(text) ? text.replaceAll('\t', ' ') : text;
  const yaml = withoutLoneReturns(spaced);
  const template = rendered ? undefined : Template.of(yaml);
  const document = template ? parseTemplate(span, yaml, template, budget) : parseText(span, yaml, budget);
  const conflict = findConflictIn(span, text);
  return conflict ? { ...document, error: conflict, incomplete: true } : document;
}

/**
 * Parses the documents in a literal block scalar. Its lines are YAML as they stand, so values keep their true spans.
 * @throws LimitExceeded
 */
export function parseBlock({ file, start, end }: Span): Document[] {
  const body = Math.min(getLineEnd(file.text, start), end);
  const text = file.text.slice(body, end);
  const margin = /\n( *)\S/.exec(text)?.[1] ?? '';
  const documents: Document[] = [];
  let offset = body;
  for (const [at, part] of text.split(new RegExp(`(?<=\\n)(${margin}---)(?=\\s|$)`)).entries()) {
    if (at % 2 === 0) documents.push(parseSpan({ file, start: offset, end: offset + part.length }));
    offset += part.length;
  }
  return documents;
}

function parseText(span: Span, text: string, budget: ValueBudget, template?: Template): Document {
  const ordinary = parseQuickly(span, text, budget, template);
  if (!ordinary) return parseFully(span, text, budget, template);
  return { span, root: ordinary, error: undefined, incomplete: false, duplicates: [] };
}

/** @throws LimitExceeded */
export function parseFully(span: Span, text: string, budget: ValueBudget, template?: Template): Document {
  const { contents, error: fault } = parseYaml(text);
  const converter = new Converter(span, budget, template);
  const root = contents ? converter.convert(contents) : undefined;
  const error = fault ? { at: converter.getSpan(fault.pos), message: describeFault(fault, text) } : converter.error;
  budget.spend(error ? BROKEN_DOCUMENT_COST : DOCUMENT_COST);
  return { span, root, error, incomplete: error !== undefined, duplicates: converter.duplicates };
}

function parseTemplate(span: Span, text: string, template: Template, budget: ValueBudget): Document {
  const masked = parseText(span, template.masked, budget, template);
  if (!masked.error && !template.hidesShape) return masked;
  if (masked.error) {
    // Braces in two different strings can look like one expression.
    const literal = parseText(span, text, budget);
    if (!literal.error) return literal;
    if (!template.needsRendering) return masked;
  }
  const { root } = parseText(span, template.skeleton, budget, template);
  return { span, root, error: undefined, incomplete: true, duplicates: [] };
}

function findConflictIn({ file, start }: Span, text: string): SyntaxFault | undefined {
  const at = text.search(/^(<{7}|={7}|>{7})( |$)/m);
  if (at === -1) return undefined;
  const marker = { file, start: start + at, end: getLineEnd(file.text, start + at) };
  return { at: marker, message: 'A merge conflict is not resolved' };
}
