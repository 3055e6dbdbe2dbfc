/**
 * The marks that a script, a test runner or a reader replaces, such as `{REGISTRY}` and `<your-namespace>`. No engine
 * defines them and ordinary text holds the same characters, so they only count within a value that is a single word.
 */

const CAPITALS = String.raw`[A-Z][A-Z\d_.-]{1,60}`;
const NAME = String.raw`[A-Za-z_][\w.-]{0,60}`;

const SPELLINGS = [
  // The marks of Azure Pipelines, then of sed and Python's `format`.
  String.raw`#\{${NAME}\}#?`,
  String.raw`\{${NAME}\}`,
  String.raw`<%=[^\n<>]{1,200}%>`,
  String.raw`<<?[A-Za-z][\w ./:#-]{0,100}>>?`,
  String.raw`__${CAPITALS}__`,
  String.raw`%%?${CAPITALS}%%?`,
  String.raw`@@?${CAPITALS}@@?`,
  // The marks of Concourse and BOSH, then of Go templates with other delimiters.
  String.raw`\(\(${NAME}\)\)`,
  String.raw`\[\[ ?\.[^\n\]]{1,200}\]\]`,
  String.raw`\b(?:(?:REPLACE|CHANGE|YOUR)_[A-Z\d_]{1,60}|REPLACEME|CHANGEME)\b`,
  String.raw`\b(?:[A-Z][A-Z\d_]{0,60}_)?PLACEHOLDER(?:_[A-Z\d_]{1,60})?\b`,
  // Chainsaw's bindings. A Calico selector or a CEL condition may be in parentheses too, but has no `$name`.
  String.raw`\((?=[^\n$]{0,200}\$[a-z])[^\n]{1,300}\)(?=["']?(?::|\r?$| +#))`,
  String.raw`\(\$[a-z][\w.]{0,60}\)`,
  // A bare word in capitals only counts under these keys. Elsewhere it may be valid, as a variable's name is.
  String.raw`\b(?:namespace|cidr|port|targetPort|containerPort): +["']?(?<bare>[A-Z][A-Z\d]{0,30}_[A-Z\d_]{1,60}|NAMESPACE|CIDR|PORT)\b`,
  String.raw`\b(?:name|namespace): +(?<called>\([^\n]{1,200}\))(?=\r?$)`,
];

const PLACEHOLDER = new RegExp(SPELLINGS.join('|'), 'gm');
/** A quick test for placeholders, which spares most documents the full search. */
const MAY_HOLD_ONE = /[<%@(]|\{\w[\w.-]*\}|\[\[|__|PLACE|CHANGE|YOUR_|(?:space|cidr|ort): +["']?[A-Z]/;

/** The start of a key, a value or an item, and the part of the word that comes before the placeholder. */
const BEFORE = /(?:^ *|: +|- +|[[{,] *)["']?[^\s"']*$/;
const AFTER = /^[^\s"']*["']?(?:\r?$|:(?:\s|$)| +#| *[,\]}])|^\S*[,:]\s/;
/** The text before a place that expects a map. There, `{app}` is a map that lacks a value, and no placeholder. */
const TAKES_A_MAP = /(?:^ *|- +|[[,] *|(?:abels|elector|annotations|metadata|spec|ipBlock|resources)["']?: +)$/;

/** How many characters around a mark are examined. A longer line is data, and would be slow to search for each mark. */
const REACH = 150;
/** A document with more marks than this is taken to be data. */
const MOST_MARKS = 10_000;

export interface Mark {
  readonly start: number;
  readonly end: number;
}

export function* findScriptPlaceholders(text: string): Generator<Mark> {
  if (!MAY_HOLD_ONE.test(text)) return;
  let count = 0;
  for (const { 0: whole, index, groups } of text.matchAll(PLACEHOLDER)) {
    if ((count += 1) > MOST_MARKS) return;
    const written = groups?.bare ?? groups?.called ?? whole;
    const end = index + whole.length;
    const start = end - written.length;
    const before = text.slice(Math.max(start - REACH, 0), start).replace(/^[^]*\n/, '');
    const after = text.slice(end, end + REACH).replace(/\n[^]*/, '');
    if (!BEFORE.test(before) || !AFTER.test(after) || /(^|\s)#/.test(before)) continue;
    const isMap = /^\{[a-z]/.test(written) && TAKES_A_MAP.test(before) && /^(\s|[,\]}]|$)/.test(after);
    const isComment = written.startsWith('#') && before.trim() === '';
    if (!isMap && !isComment) yield { start, end };
  }
}
