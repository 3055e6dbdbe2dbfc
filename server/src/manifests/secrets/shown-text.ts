/** The text of a file with its secrets masked. Only the documents that are asked for are examined. */
import { HIDDEN, hideUrlCredentials } from '../../util/url-credentials';
import { getText, listDocumentSpans } from '../documents';
import { Field } from '../field';
import { runWithinLimits } from '../limits';
import { parseSpan } from '../parse';
import { getLineEnd, getLineStart, type SourceFile, type Span } from '../source-file';
import { Mask, toStars } from './mask';
import { maskFields } from './mask-fields';
import { maskArguments, maskLines, maskValues } from './mask-text';
import { mayHoldSecret } from './signs';

interface LazyDocument {
  readonly span: Span;
  masked?: string;
}

/** A line that starts with a template statement, which can set a secret that the document then uses. */
const TEMPLATE_LINE = /^[ \t]*\{[{%]/m;
/** How many characters above a line are searched for the flag that makes it a credential. */
const FLAG_REACH = 1024;

const documentsByFile = new WeakMap<SourceFile, readonly LazyDocument[]>();
/** The last result for each file. One line of JSON can hold megabytes and be quoted by every finding of its file. */
const lastShown = new WeakMap<SourceFile, Span & { readonly text: string }>();

/** The whole lines of a span, with stars for the values of Secrets and for credentials in URLs and commands. */
export function getShownLines(span: Span): string {
  const lines = widenToLines(span);
  const last = lastShown.get(span.file);
  if (last?.start === lines.start && last.end === lines.end) return last.text;
  const before = span.file.text.slice(Math.max(lines.start - FLAG_REACH, 0), lines.start);
  const text = maskArguments(before + hideUrlCredentials(maskSecrets(lines), toStars)).slice(before.length);
  lastShown.set(span.file, { ...lines, text });
  return text;
}

/** Hides whatever a message quotes from a Secret at the span that it is about. */
export function hideQuotedSecrets(message: string, at: Span): string {
  if (!message.includes('"')) return message;
  const masked = maskSecrets(at);
  const written = getText(at);
  if (masked === written) return message;
  return message.replace(/"((?:[^"\\]|\\.)+)"/g, (whole, quote: string) =>
    masked.includes(quote) ? whole : `"${HIDDEN}"`,
  );
}

function widenToLines({ file, start, end }: Span): Span {
  return { file, start: getLineStart(file.text, start), end: getLineEnd(file.text, end) };
}

function maskSecrets({ file, start, end }: Span): string {
  const documents =
    documentsByFile.get(file) ?? Array.from(listDocumentSpans(file), (span): LazyDocument => ({ span }));
  documentsByFile.set(file, documents);
  let result = '';
  for (let at = countEndingBy(start, documents); at < documents.length; at += 1) {
    const document = documents[at];
    if (!document || document.span.start >= end) break;
    const { span } = document;
    document.masked ??= maskValues(maskDocument(span));
    result += file.text.slice(start + result.length, span.start);
    result += document.masked.slice(Math.max(start - span.start, 0), end - span.start);
  }
  return result + file.text.slice(start + result.length, end);
}

function countEndingBy(offset: number, documents: readonly LazyDocument[]): number {
  let [low, high] = [0, documents.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((documents[middle]?.span.end ?? Infinity) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

function maskDocument(span: Span): string {
  const text = getText(span);
  if (!mayHoldSecret(text)) return text;
  const mask = new Mask(span);
  const document = TEMPLATE_LINE.test(text) ? undefined : runWithinLimits(() => parseSpan(span));
  // The tree lacks the first of two equal keys, so it would leave that value showing.
  if (!document?.root || document.incomplete || document.duplicates.length > 0) {
    maskLines(span, mask);
    return mask.apply();
  }
  maskFields(Field.root(document.root), mask);
  for (const { 0: comments, index } of text.matchAll(/(?:^[ \t]*#.*\r?\n?){1,1000}/gm)) {
    const start = span.start + index;
    if (mayHoldSecret(comments)) mask.hide({ start, end: start + comments.length });
  }
  return mask.apply();
}
