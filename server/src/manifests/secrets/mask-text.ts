/** Masks for text in which only a key or a flag shows what is secret. */
import { getText } from '../documents';
import type { Span } from '../source-file';
import { toStars, type Mask } from './mask';

const LINE = /^([ \t]*(?:- +)*)(?:["']?([\w./-]+)["']?:(?=\s|$))?(.*)/gm;
const PUBLIC_KEY = /^(apiVersion|kind|name|namespace|op|path)$/;
const ONE_WORD = /^\s*["']?[\w./-]*["']?,?\s*$/;
const HOLDS_VALUES = /^(data|stringData|literals|value)$/i;
/** The entries of these stand to their right, or else the line was meant as one of them. */
const TOP_LEVEL_KEY = /^(apiVersion|kind|metadata|type|data|stringData)$/;

/**
 * For text whose structure cannot be trusted, as it is broken, a template or inside a string. Hides everything but the
 * keys that start lines, and the few values that say which object it is.
 */
export function maskLines(span: Span, mask: Mask): void {
  mask.hide(span);
  /** Lines to the right of this column go on with a value, whatever they look like. */
  let valueColumn = Infinity;
  /** The column of the key that the lines are entries of, while that holds secret values. */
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
/** The next word, in a script or in a list on one line. A reference to a variable is no secret. */
const [GAP, VALUE] = [String.raw`(?:["']?, ?| )["']?`, String.raw`[^\s"'$,\]\\-][^\s"'\\]{0,4096}`];
/** Up to the first word of the next line, past comments. A key there ends the arguments. */
const BREAK = String.raw`["']?,?(?: *\\)?(?:[ \t]*(?:#.*)?\r?\n){1,20}[ \t]*(?:- +)?(?![\w.-]+:(?:\s|$))["']?`;
/** An item of a list is one argument, spaces and all. */
const ITEM = String.raw`(?<=- ["']?)[^\s"'$-](?:.{0,4096}[^\s"'])?`;

const CREDENTIALS = [
  String.raw`(\b[\w-]{0,64}${NAME}=\\?["']?)(${VALUE})`,
  String.raw`(--[\w-]{0,64}${NAME}${GAP})(${VALUE})`,
  String.raw`(--[\w-]{0,64}${NAME}${BREAK})(${ITEM}|${VALUE})`,
  String.raw`((?<![\w-])(?:-u|--user)(?:=|${GAP}|${BREAK})[^\s:"']{0,256}:)(${VALUE})`,
  String.raw`((?:authorization: (?:bearer|basic|token)|-(?:token|api-key):) )(${VALUE})`,
].map((source) => new RegExp(source, 'gi'));

/**
 * Findings about downloads quote command lines, where only a flag or a header shows what is a credential.
 * The result has the length of the text.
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
 * Helm values hold what ends up in a Secret, and only the name of a key shows it.
 * @param text A document, of which the result has the length.
 */
export function maskValues(text: string): string {
  if (/^kind *:/m.test(text) && !SECRET_VALUES_KEY.test(text)) return text;
  return text.replace(SECRET_ENTRY, (whole, indent: string, key: string, value: string) =>
    PLAIN_KEY.test(key) ? whole : indent + key + value.replace(/\S(?:.*\S)?/g, toStars),
  );
}
