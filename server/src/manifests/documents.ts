import type { SourceFile, Span } from './source-file';

/**
 * What separates documents: a `---` line, which starts one, or an end marker, a directive or a stray byte order mark,
 * which belong to no document.
 */
const BOUNDARY =
  /(?<=^|[\r\n\uFEFF])(?:---(?=\s|$)|(\.\.\.(?=\s|$).*\r?\n?|%(?:YAML|TAG) .*\r?\n?))|(?<=^|\n)(\uFEFF)/g;
/** A quick test for boundaries. It ignores a `---` that opens the file, since a document starts there anyway. */
const MAY_HOLD_BOUNDARY = /[\r\n](---|\.\.\.|%)|\uFEFF|^[.%]/;

/**
 * Cuts a file into documents before any parsing, as kubectl does, so that an open quote in one cannot swallow the
 * next.
 */
export function* listDocumentSpans(file: SourceFile): Generator<Span> {
  let start = 0;
  // The full pattern is tried at every character, which is slow on megabytes that hold no boundary at all.
  const boundaries = MAY_HOLD_BOUNDARY.test(file.text) ? file.text.matchAll(BOUNDARY) : [];
  for (const { 0: marker, 1: line, 2: mark, index } of boundaries) {
    if (index > start) yield* listJsonObjects({ file, start, end: index });
    start = (line ?? mark) ? index + marker.length : index;
  }
  if (file.text.length > start) yield* listJsonObjects({ file, start, end: file.text.length });
}

export function getText({ file, start, end }: Span): string {
  return file.text.slice(start, end);
}

export function isJsonText(text: string): boolean {
  return /^\s*\{\s*"/.test(text);
}

/** Splits a span into consecutive JSON objects, as `jq` prints them and kubectl reads them. YAML stays whole. */
function* listJsonObjects(span: Span): Generator<Span> {
  const text = getText(span);
  let start = 0;
  if (isJsonText(text)) {
    let [depth, inString, closed] = [0, false, false];
    for (const { 0: token, index } of text.matchAll(/\\.|["{}]/g)) {
      if (token === '"') inString = !inString;
      if (inString) continue;
      if (token === '{' && depth === 0 && closed) {
        yield { file: span.file, start: span.start + start, end: span.start + index };
        start = index;
      }
      depth += Number(token === '{') - Number(token === '}');
      closed = token === '}';
    }
  }
  yield { file: span.file, start: span.start + start, end: span.end };
}
