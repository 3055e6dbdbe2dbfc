/** Cuts YAML or JSON into tokens, line by line, so that a mistake on one line does not spoil the next. */

export interface LineToken {
  /** A key is a scalar before a colon. The text of a block scalar is all that follows the line of its header. */
  readonly kind: 'key' | 'scalar' | '-' | '{' | '}' | '[' | ']' | ',';
  readonly text: string;
  readonly start: number;
  readonly column: number;
  readonly startsLine: boolean;
}

const QUOTED = /"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'/y;
const BLOCK_PLAIN = /(?:\{\{.*?\}\}|[^:\s]|:(?=\S)|\s+(?=[^\s#]))+/y;
const FLOW_PLAIN = /(?:\{\{.*?\}\}|[^:\s,[\]{}]|:(?=[^\s,[\]{}])|\s+(?=[^\s#,[\]{}]))+/y;
/** What lies between tokens: space, anchors, tags and comments. */
const SKIPPED = /(?:\s+|[&!]\S*|#.*)*/y;
const MARK = /-(?=\s|$)|\{(?!\{)|[}[\],]/y;
const COLON = /\s*:/y;
/** A document marker, or a line that only steers a template. */
const EMPTY_LINE = /^(?:---|\s*\{\{.*\}\}\s*$)/;

/** @param isInFlow Asked before each scalar, since brackets and commas only end one inside brackets. */
export function* tokeniseLines(text: string, isInFlow: () => boolean): Generator<LineToken> {
  let blockScalarEnd = 0;
  for (const { 0: line, index } of text.matchAll(/[^\r\n]+/g)) {
    if (index < blockScalarEnd || EMPTY_LINE.test(line)) continue;
    const read = (pattern: RegExp, at: number): string => {
      pattern.lastIndex = at;
      return pattern.exec(line)?.[0] ?? '';
    };
    let previous: LineToken | undefined;
    for (let column = read(SKIPPED, 0).length; column < line.length; column += read(SKIPPED, column).length) {
      const mark = read(MARK, column);
      const word = mark || read(QUOTED, column) || read(isInFlow() ? FLOW_PLAIN : BLOCK_PLAIN, column);
      if (previous && /^[|>][-+\d]*$/.test(word)) {
        const start = index + line.length;
        blockScalarEnd = findBlockEnd(text, start, previous.column);
        const body = text.slice(start, blockScalarEnd);
        if (body.trim()) yield { kind: 'scalar', text: body, start, column, startsLine: false };
        break;
      }
      const colon = mark ? '' : read(COLON, column + word.length);
      const kind = mark ? (mark as LineToken['kind']) : colon ? 'key' : 'scalar';
      previous = { kind, text: word, start: index + column, column, startsLine: !previous };
      yield previous;
      column += Math.max(word.length + colon.length, 1);
    }
  }
}

/** Where the next line begins that is indented no deeper than a column. A template's action may stand anywhere. */
function findBlockEnd(text: string, start: number, column: number): number {
  const outdented = new RegExp(`^[ \\t]{0,${column}}(?!\\{\\{)\\S`, 'gm');
  outdented.lastIndex = start;
  return outdented.exec(text)?.index ?? text.length;
}
