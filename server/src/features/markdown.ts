/** The one way to build Markdown, so that text from a manifest is never read as markup, a link or a command. */
import { toVisibleSpan, type Span } from '../manifests/source-file';
import { hideUrlCredentials } from '../util/url-credentials';

/** The most items of a list that are shown. */
const MOST_ITEMS = 10;

/** An escaped character, a code span with or without padding, the end of a link with no address, or other markup. */
const MARKUP = /\\(.)|(`+)(?: (.*?) |(.*?))\2|\]\(\)|[[*_]/g;

/** Markup, or the target of a link, which only a front end can spell. */
type MarkdownPart = string | Span;

export interface Markdown {
  readonly parts: readonly MarkdownPart[];
}

/** A template whose fixed parts are markup, and whose strings stay text. */
export function md(markup: TemplateStringsArray, ...values: readonly (Markdown | string | number)[]): Markdown {
  const partsOf = (value: Markdown | string | number = ''): readonly MarkdownPart[] =>
    typeof value === 'object' ? value.parts : [escapeText(String(value))];
  return { parts: markup.flatMap((piece, at) => [piece, ...partsOf(values[at])]) };
}

export function code(text: string): Markdown {
  return { parts: [formatCodeSpan(text)] };
}

/** A code span as a plain string, for Markdown that holds no link. */
export function formatCodeSpan(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const [fence, padding] = ['`'.repeat(longest + 1), longest > 0 || text === '' ? ' ' : ''];
  return fence + padding + toOneLine(text) + padding + fence;
}

/** A link to a place. Without a place, it is plain text. */
export function renderLink(text: string, to: Span | undefined): Markdown {
  return to ? { parts: [`[${escapeText(text)}](`, toVisibleSpan(to), ')'] } : md`${text}`;
}

export function joinMarkdown(items: readonly Markdown[], separator: string): Markdown {
  return { parts: items.flatMap(({ parts }, at) => (at > 0 ? [separator, ...parts] : parts)) };
}

export function joinParagraphs(...items: readonly (Markdown | false | undefined)[]): Markdown {
  return joinMarkdown(
    items.flatMap((item) => (item && item.parts.length > 0 ? [item] : [])),
    '\n\n',
  );
}

/** A list that says so when it is cut. An item may be several lines: those after the first are nested under it. */
export function renderBullets<T>(
  items: readonly T[],
  linesOf: (item: T) => readonly Markdown[],
  most = MOST_ITEMS,
): Markdown {
  const shown = items.slice(0, most).map((item) => md`- ${joinMarkdown(linesOf(item), '\n  - ')}`);
  return joinMarkdown(items.length > most ? [...shown, md`- … and ${items.length - most} more`] : shown, '\n');
}

export function printMarkdown({ parts }: Markdown, addressOf: (place: Span) => string): string {
  return parts.map((part) => (typeof part === 'string' ? part : addressOf(part))).join('');
}

/** Markdown as plain text, for a client that would show markup as it is. A link becomes its text. */
export function printPlainText(text: Markdown): string {
  return printMarkdown(text, () => '').replace(
    MARKUP,
    (_, character?: string, _fence?: string, padded?: string, bare?: string) => character ?? padded ?? bare ?? '',
  );
}

/** Escapes markup, and breaks up what renderers would turn into a link by themselves. */
function escapeText(text: string): string {
  return toOneLine(text).replace(/[\\`*_[\]<>&~|#$!@]|:(?=\/\/)|(?<=www)\.|^[-+=]/gi, '\\$&');
}

function toOneLine(text: string): string {
  return hideUrlCredentials(text).replace(/[\p{C}\u2028\u2029]/gu, ' ');
}
