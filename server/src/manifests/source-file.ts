/** One version of a file's text. A change makes a new object, so identity tells whether a span is current. */
export interface SourceFile {
  /** Absolute, with forward slashes on every platform. */
  readonly path: string;
  /** Decoded, without a byte order mark. */
  readonly text: string;
  /** Present when a program wrote this text from a template, which is what the user sees and edits. */
  readonly template?: TemplateMap;
}

export interface TemplateMap {
  /** The place in the template that is nearest to a span of the output. */
  locate(span: Span): Span;
  /** The splice of the template that makes the same change. Undefined unless that is certain. */
  transfer(splice: Splice): Splice | undefined;
  /** Where the value that the template copies to this span is written, such as in a values file. */
  findOrigin(span: Span): Span | undefined;
}

/** A range of a file. Offsets count UTF-16 code units, and `end` is exclusive. */
export interface Span {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** Replaces a span with new text. */
export interface Splice extends Span {
  readonly text: string;
}

/** A line and a character, both counted from 0. */
export interface Position {
  readonly line: number;
  readonly character: number;
}

/** Starts the path of an object that is read from a cluster, so that it cannot be taken for a file. */
export const LIVE_PREFIX = 'cluster:/';

export function isLivePath(path: string): boolean {
  return path.startsWith(LIVE_PREFIX);
}

/** Starts the path of an editor's document that has never been saved, and so lies in no folder. */
export const UNTITLED_PREFIX = 'untitled:/';

export function isUntitledPath(path: string): boolean {
  return path.startsWith(UNTITLED_PREFIX);
}

/** Where the user would look for a span: in the template, if its text was rendered from one. */
export function toVisibleSpan(span: Span): Span {
  return span.file.template?.locate(span) ?? span;
}

export function contains(span: Span, path: string, offset: number): boolean {
  return span.file.path === path && span.start <= offset && offset <= span.end;
}

export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = '';
  let done = 0;
  for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done);
}

export function toPosition(file: SourceFile, offset: number): Position {
  const starts = listLineStarts(file);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low, character: offset - (starts[low] ?? 0) };
}

/** The offset of a position. One past the end of its line is clamped, as the Language Server Protocol requires. */
export function toOffset(file: SourceFile, { line, character }: Position): number {
  const start = listLineStarts(file)[line] ?? file.text.length;
  return Math.min(start + character, getLineEnd(file.text, start));
}

/** The text of a line without its line end, or undefined outside the file. */
export function findLineText(file: SourceFile, line: number): string | undefined {
  const start = listLineStarts(file)[line];
  return start === undefined ? undefined : file.text.slice(start, getLineEnd(file.text, start));
}

export function getLineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** The offset at which a line ends, before its LF or CRLF. */
export function getLineEnd(text: string, offset: number): number {
  const newline = text.indexOf('\n', offset);
  if (newline === -1) return text.length;
  return text[newline - 1] === '\r' ? Math.max(offset, newline - 1) : newline;
}

const knownLineStarts = new WeakMap<SourceFile, readonly number[]>();

function listLineStarts(file: SourceFile): readonly number[] {
  const known = knownLineStarts.get(file);
  if (known) return known;
  const starts = [0];
  for (let at = file.text.indexOf('\n'); at !== -1; at = file.text.indexOf('\n', at + 1)) starts.push(at + 1);
  knownLineStarts.set(file, starts);
  return starts;
}

export function makePlaceKey({ file, start }: Span): string {
  return `${start} ${file.path}`;
}
