/** Tells when yaml-language-server says what JobNet says. The client imports this file, so it imports only types. */
import type { Position } from 'vscode-languageserver';

/** What VS Code's diagnostics and the protocol's have in common. */
interface Remark<Place> {
  readonly range: { readonly start: Place; readonly end: Place };
  readonly message: string | { readonly value: string };
  readonly source?: string | undefined;
  readonly code?: string | number | { readonly value: string | number } | undefined;
}

interface Document<Place> {
  getText(): string;
  offsetAt(position: Place): number;
}

/** The rules that can say what a parser or a schema says too. */
const STRUCTURE_RULES: readonly unknown[] = ['yaml-syntax', 'invalid-manifest', 'invalid-config'];

/** From this code on, the YAML server says that it cannot load a schema. Its codes for matters of style are words. */
const FIRST_LOADING_ERROR = 0x300;

const OPEN_QUOTE = /^Missing closing .quote/;
const MISSING_KEY = /^Missing property "(.+)"/;
const SAYS_WHAT_IS_MISSING = /\b(is required|needs)\b/;

/** What can stand between a key and its value: the colon, comments, an anchor and a tag. */
const BEFORE_VALUE = /^\s*:(\s|#[^\n]*\n|[&!]\S*\s)*$/;

export function isAboutStructure(own: Remark<Position>): boolean {
  return STRUCTURE_RULES.includes(getRule(own));
}

/**
 * Whether one of the other errors in a document reports the fault that JobNet's does. An overlap will not do, since one
 * place can have several faults, of which a schema knows only some.
 */
export function isRepeated<Place extends Position>(
  own: Remark<Place>,
  errors: readonly Remark<Place>[],
  document: Document<Place>,
): boolean {
  if (!isAboutStructure(own)) return false;
  return errors.some((other) => {
    const { source = '', code = 0 } = other;
    if (typeof code !== 'number' || code >= FIRST_LOADING_ERROR) return false;
    if (source === 'YAML') return isSameSyntaxError(own, other);
    return (
      source.startsWith('yaml-schema') && getRule(own) !== 'yaml-syntax' && isSameSchemaError(own, other, document)
    );
  });
}

/** Whether another hover holds the words of JobNet's. Each server escapes Markdown in its own way. */
export function isHelpRepeated(own: string, other: string): boolean {
  const toLetters = (text: string): string => text.replace(/&\w+;|[\W_]/g, '');
  return toLetters(other).includes(toLetters(own));
}

function isSameSyntaxError(own: Remark<Position>, other: Remark<Position>): boolean {
  const [ours, theirs] = [own.range.start, other.range.start];
  const [message, otherMessage] = [getMessage(own), getMessage(other)];
  if (message.includes('is written twice') !== (otherMessage === 'Map keys must be unique')) return false;
  if (getRule(own) !== 'yaml-syntax') return ours.line === theirs.line && ours.character === theirs.character;
  // For JobNet an open quote ends with its document, and for the YAML server it runs on.
  const isSameQuote = OPEN_QUOTE.test(otherMessage) && message.startsWith(otherMessage);
  return isSameQuote ? ours.line <= theirs.line : ours.line === theirs.line;
}

function isSameSchemaError<Place>(own: Remark<Place>, other: Remark<Place>, document: Document<Place>): boolean {
  const [text, message] = [document.getText(), getMessage(own)];
  const [start, end] = [document.offsetAt(own.range.start), document.offsetAt(own.range.end)];
  const [otherStart, otherEnd] = [document.offsetAt(other.range.start), document.offsetAt(other.range.end)];
  // Of a map in a list, JobNet marks the first key, and the YAML server starts at the brace.
  const isSameStart = otherStart <= start && /^(\{\s*)?$/.test(text.slice(otherStart, start));
  const missingKey = MISSING_KEY.exec(getMessage(other))?.[1];
  if (missingKey !== undefined)
    return isSameStart && SAYS_WHAT_IS_MISSING.test(message) && message.split(/\W/).includes(missingKey);
  // A key that the schema rejects can be the very one that JobNet marks for a key that is missing beside it.
  if (text[otherEnd] === ':') return start === otherStart && !message.endsWith('is required.');
  // Of any other map, a list or a blank, JobNet marks the key and the YAML server the value.
  return otherEnd >= end && (isSameStart || BEFORE_VALUE.test(text.slice(end, otherStart)));
}

function getMessage({ message }: Remark<unknown>): string {
  return typeof message === 'object' ? message.value : message;
}

function getRule({ code }: Remark<Position>): unknown {
  return typeof code === 'object' ? code.value : code;
}
