/** Masks for text in which only a key or a flag shows what is secret. */
import { getText } from '../documents';
import type { Span } from '../source-file';
import { toStars, type Mask } from './mask';

const LINE = /^([ \t]*(?:- +)*)(?:["']?([\w./-]+)["']?:(?=\s|$))?(.*)/gm;
const PUBLIC_KEY = /^(apiVersion|kind|name|namespace|op|path)$/;
const ONE_WORD = /^\s*["']?[\w./-]*["']?,?\s*$/;
const HOLDS_VALUES = /^(data|stringData|literals|value)$/i;
/**
 * Keys that end a `data` block when they are in its column. Any other key there is a misindented entry of the block.
 */
const TOP_LEVEL_KEY = /^(apiVersion|kind|metadata|type|data|stringData)$/;

/**
 * Hides everything but the keys that start lines, and the few values that identify the object. This is for text whose
 * structure cannot be trusted, because it is broken, a template or inside a string.
 */
export function maskLines(span: Span, mask: Mask): void {
  mask.hide(span);
  /** Lines that are indented past this column continue a value, whatever they look like. */
  let valueColumn = Infinity;
  /** The column of the enclosing key, while that key holds secret values. */
  let dataColumn: number | undefined;
  for (const { 0: line, 1: margin = '', 2: key, 3: rest = '', index } of getText(span).matchAll(LINE)) {
    const [start, column] = [span.start + index, margin.length];
    const opensBlock = /^(\s*|---\s*|\|[-+]?\s*)$/.test(line) && (index === 0 || line.trim() === '');
    if (opensBlock) mask.show({ start, end: start + line.length });
    if (key === undefined || column > valueColumn) continue;
    if (dataColumn !== undefined && (column < dataColumn || (column === dataColumn && TOP_LEVEL_KEY.test(key))))
      dataColumn = undefined;
    // A line of a value that has lost its indentation may look like a key.
    if (column === dataColumn) continue;
    const isPublic = dataColumn === undefined && PUBLIC_KEY.test(key) && ONE_WORD.test(rest);
    mask.show({ start, end: start + line.length - (isPublic ? 0 : rest.length) });
    valueColumn = dataColumn !== undefined || !/^\s*[{[]?\s*$/.test(rest) ? column : Infinity;
    if (HOLDS_VALUES.test(key)) dataColumn ??= column;
  }
}

const NAME = String.raw`(?:token|passw(?:or)?d|(?:api|access|secret)[_-]?key|client[_-]secret)`;
/** The gap and the value after a flag, in a script or a one-line list. A reference to a variable is no secret. */
const [GAP, VALUE] = [String.raw`(?:["']?, ?| )["']?`, String.raw`[^\s"'$,\]\\-][^\s"'\\]{0,4096}`];
/** A line break between two arguments, with any comments. It does not match if the next line starts with a key. */
const BREAK = String.raw`["']?,?(?: *\\)?(?:[ \t]*(?:#.*)?\r?\n){1,20}[ \t]*(?:- +)?(?![\w.-]+:(?:\s|$))["']?`;
/** An argument that is a whole list item, and so may hold spaces. */
const ITEM = String.raw`(?<=- ["']?)[^\s"'$-](?:.{0,4096}[^\s"'])?`;

const CREDENTIALS = [
  String.raw`(\b[\w-]{0,64}${NAME}=\\?["']?)(${VALUE})`,
  String.raw`(--[\w-]{0,64}${NAME}${GAP})(${VALUE})`,
  String.raw`(--[\w-]{0,64}${NAME}${BREAK})(${ITEM}|${VALUE})`,
  String.raw`((?<![\w-])(?:-u|--user)(?:=|${GAP}|${BREAK})[^\s:"']{0,256}:)(${VALUE})`,
  String.raw`((?:authorization: (?:bearer|basic|token)|-(?:token|api-key):) )(${VALUE})`,
].map((source) => new RegExp(source, 'gi'));

/**
 * Masks the credentials in command lines, which findings about downloads quote. Only a flag or a header marks them. The
 * result has the length of the text.
 */
export function maskArguments(text: string): string {
  const hide = (_: string, lead: string, value: string): string => lead + toStars(value);
  return CREDENTIALS.reduce((rest, pattern) => rest.replace(pattern, hide), text);
}

const SECRET_VALUES_KEY = /^[ -]*(values(Inline|Object|\.yaml)?|parameters) *:/m;
const SECRET_ENTRY =
  /^([ -]*)(["']?[\w.-]{0,100}(?:passw(?:or)?d|passphrase|secret|token|key|credentials?)["']? *: +)(\S.*(?:\r?\n\1 .*){0,1000})/gim;
/** The `key` of a selector or a toleration is no secret. */
const PLAIN_KEY = /^["']?(topology)?key\b/i;

/**
 * Masks the secrets in a document of Helm values, where only the name of a key shows what ends up in a Secret. The
 * result has the length of the text.
 */
export function maskValues(text: string): string {
  if (/^kind *:/m.test(text) && !SECRET_VALUES_KEY.test(text)) return text;
  return text.replace(SECRET_ENTRY, (whole, indent: string, key: string, value: string) =>
    PLAIN_KEY.test(key) ? whole : indent + key + value.replace(/\S(?:.*\S)?/g, toStars),
  );
}
