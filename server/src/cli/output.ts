import { escapeText } from '../manifests/edits/print';
import { toPosition, toVisibleSpan, type Span } from '../manifests/source-file';
import { toRelativePath } from '../sources/paths';
import { hideUrlCredentials, hideUrlCredentialsIn } from '../util/url-credentials';

export const EXIT = { findings: 1, failure: 2 } as const;

/** A place as it is printed. Lines and columns start at 1. */
export interface PrintedPlace {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

export function formatPath(path: string): string {
  return toRelativePath(process.cwd(), path);
}

/** @param base The folder that the path is relative to. */
export function toPrintedPlace(span: Span, base = process.cwd()): PrintedPlace {
  const { file, start, end } = toVisibleSpan(span);
  const [from, to] = [toPosition(file, start), toPosition(file, end)];
  return {
    file: toRelativePath(base, file.path),
    line: from.line + 1,
    column: from.character + 1,
    endLine: to.line + 1,
    endColumn: to.character + 1,
  };
}

export function describePlace(span: Span): string {
  const { file, line } = toPrintedPlace(span);
  return `${file}:${line}`;
}

/** Replaces the characters with which a manifest could move the cursor, change colours, reorder a line or start one. */
export function makeInert(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\t' ? ' ' : '\ufffd',
  );
}

/** Makes any text safe to print, other than a line of a file: see `getShownLines` for those. */
export function makePrintable(text: string): string {
  return makeInert(hideUrlCredentials(text));
}

export function printLines(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${makePrintable(line)}\n`).join(''));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${escapeText(JSON.stringify(hideUrlCredentialsIn(value), undefined, 2))}\n`);
}

export function printWarning(message: string): void {
  process.stderr.write(`jobnet: ${makePrintable(message)}\n`);
}
