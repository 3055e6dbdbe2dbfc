/** Spells what a completion inserts in the style of the text around the cursor: block, flow or JSON. */
import { getText, isJsonText } from '../../manifests/documents';
import type { Value } from '../../manifests/edits/edit';
import { detectIndentation, printAsJson, printBlock, printFlow } from '../../manifests/edits/print';
import { getLineStart, type Span } from '../../manifests/source-file';
import type { Outline } from './outline';
import type { Completion, Suggestion } from './suggestion';

/** The collection that a key's value is. Undefined for a scalar. */
export type Collection = 'map' | 'list' | undefined;

export const DASH = '- ';

export function writeSuggestion({ kind, value, detail, filter }: Suggestion, outline: Outline): Completion {
  const written = kind === 'key' ? writeKey(String(value), undefined, outline) : { text: writeInline(value, outline) };
  return { kind, label: String(value), detail, filter, ...written };
}

/** A key with its colon, up to where its value or the first part of that goes. */
export function writeKey(key: string, collection: Collection, outline: Outline, column = getColumn(outline)): Written {
  const name = writeInline(key, outline);
  if (outline.hasColon) return { text: name };
  if (outline.brackets === 'list')
    return wrapWritten('{', writeKey(key, collection, { ...outline, brackets: 'map' }), '}');
  if (!collection) return { text: `${name}: `, leadsOn: true };
  // A list is left empty, because `ingress: [{}]` admits everyone until its rule is filled in.
  const [open, close] = collection === 'map' ? ['{', '}'] : ['[', ']'];
  if (outline.brackets) return { text: `${name}: ${open}`, tail: close, leadsOn: true };
  const { indent, indentLists } = detectIndentation(outline.document.file.text);
  const below = collection === 'map' ? ' '.repeat(indent) : ' '.repeat(indentLists ? indent : 0) + DASH;
  return { text: `${name}:\n${' '.repeat(column)}${below}`, leadsOn: true };
}

export function writeInline(value: Value, { document, word }: Outline): string {
  return isJsonText(getText(document)) || /^["']/.test(getText(word)) ? printAsJson(value) : printFlow(value);
}

/** Items of the list at the cursor. */
export function writeItems(items: readonly Value[], outline: Outline): string {
  if (outline.brackets) return items.map((item) => writeInline(item, outline)).join(', ');
  const { document, dashColumn } = outline;
  const dash = dashColumn === undefined ? DASH : '';
  const column = getColumn(outline) + dash.length;
  const nextDash = `${' '.repeat(dashColumn ?? getColumn(outline))}-`.padEnd(column);
  const blocks = items.map((item) =>
    printBlock(item, detectIndentation(document.file.text)).replaceAll('\n', `\n${' '.repeat(column)}`),
  );
  return dash + blocks.join(`\n${nextDash}`);
}

/** Adds the space or the commas that set a completion apart from the text around it. */
export function addSeparators(item: Completion, { word, lead, lacksCommaAt, lacksCommaAfter }: Outline): Completion {
  const text = lead + item.text;
  const tail = (item.tail ?? '') + (lacksCommaAfter ? ',' : '');
  if (lacksCommaAt === undefined) return { ...item, text, tail };
  // A second edit may not touch the first.
  if (lacksCommaAt === word.start) return { ...item, text: `, ${text}`, tail };
  return { ...item, text, tail, also: { file: word.file, start: lacksCommaAt, end: lacksCommaAt, text: ',' } };
}

export function writeDocuments(documents: readonly Value[], { document }: Outline): string {
  return documents.map((each) => printBlock(each, detectIndentation(document.file.text))).join('\n---\n');
}

type Written = Pick<Completion, 'text' | 'tail' | 'leadsOn'>;

function wrapWritten(before: string, { text, tail = '', ...rest }: Written, after: string): Written {
  return { ...rest, text: before + text, tail: tail + after };
}

/** The column at which a completion's own text begins. */
export function getColumn({ word, document, lead }: Outline): number {
  return word.start + lead.length - getLineStartIn(document, word.start);
}

/** The start of a line of a document, which is after any byte order mark. */
export function getLineStartIn({ file, start }: Span, offset: number): number {
  return Math.max(getLineStart(file.text, offset), start);
}
