/** Runs the `yaml` library within limits, and with the leniency of kubectl's parser. */
import { Composer, CST, Lexer, Parser, type ParsedNode, type YAMLError } from 'yaml';
import { checkNesting, LimitExceeded, LIMITS } from './limits';
import { getLineEnd, getLineStart } from './source-file';

export interface SyntaxTree {
  readonly contents: ParsedNode | null;
  readonly error: YAMLError | undefined;
}

interface Token {
  readonly text: string;
  readonly start: number;
  readonly type: CST.TokenType | null;
}

/** The errors that kubectl tolerates: a comment straight after a quote or bracket, and `\'` in double quotes. */
const TOLERATED = /^(Comments must be separated|Invalid escape sequence \\')/;

/** The part of a library's message that quotes the text. */
const QUOTATION =
  /(?<=\S): .*|(?<=^(?:Invalid escape sequence|Unsupported YAML version|Unknown directive)) .*|, so .*/s;

export const NO_BREAK_SPACE_FAULT = 'This line has a no-break space (U+00A0) where YAML needs a plain space';

/** A no-break space in a line's indentation or after its key. It is invisible, and common in text from a web page. */
const STRAY_NO_BREAK_SPACE = /^[ -]{0,200}(?:[\w./-]{1,253}:)?\u00a0/;

/** Each repair parses the document again, so their total length is bounded. */
const REPAIR_CHARACTERS = 2_000_000;
const MOST_REPAIRS = 100;

/** @throws LimitExceeded */
export function parseYaml(text: string, mostTokens: number = LIMITS.tokens): SyntaxTree {
  const strict = composeTree(text, mostTokens);
  if (!strict.error) return strict;
  let repaired = text;
  for (let round = 1; round <= Math.min(MOST_REPAIRS, REPAIR_CHARACTERS / text.length); round += 1) {
    const next = joinOutdentedLines(repaired);
    if (next === undefined) break;
    repaired = next;
  }
  const lenient = repaired === text ? strict : composeTree(repaired, mostTokens);
  return lenient.error ? strict : lenient;
}

/** The message for a syntax error. It never quotes the text, which may be a password that lacks its quotes. */
export function describeFault({ message, pos: [at] }: YAMLError, text: string): string {
  if (STRAY_NO_BREAK_SPACE.test(text.slice(getLineStart(text, at), getLineEnd(text, at)))) return NO_BREAK_SPACE_FAULT;
  if (message.endsWith('tag has no suffix')) return 'The tag has no suffix';
  if (message.startsWith('Plain value cannot start with'))
    return 'A value that starts with this character needs quotes';
  return message.replace(QUOTATION, '');
}

/** The tokens of a text, with the body of a plain or block scalar as one `scalar`. */
export function* tokeniseYaml(text: string): Generator<Token> {
  let [start, inScalar] = [0, false];
  for (const lexeme of new Lexer().lex(text)) {
    const type: Token['type'] = inScalar ? 'scalar' : CST.tokenType(lexeme);
    inScalar = !inScalar && type === 'scalar';
    if (inScalar || type === 'doc-mode') continue;
    yield { text: lexeme, start, type };
    if (type !== 'flow-error-end') start += lexeme.length;
  }
}

function composeTree(text: string, mostTokens: number): SyntaxTree {
  // Scalars and merge keys are resolved later instead, because kubectl follows no published schema.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false });
  const [first, second] = withoutStackTraces(() => [
    ...composer.compose(parseWithinBounds(text, mostTokens), true, text.length),
  ]);
  const errors = [first, second].flatMap((document) => document?.errors ?? []);
  const error = errors.find(({ message }) => !TOLERATED.test(message));
  return { contents: first?.contents ?? null, error };
}

/** Runs work with stack traces off. The library makes an `Error` for every fault, and a file can hold a million. */
function withoutStackTraces<T>(work: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/**
 * Parses tokens, and throws on too many or too deep a nesting, before the recursive composer can overflow the stack.
 */
function* parseWithinBounds(text: string, mostTokens: number): Generator<CST.Token> {
  const parser = new Parser();
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return yield* parser.end();
    }
    checkNesting(parser.stack.length - 2);
    count += weighToken(lexeme);
    if (count > mostTokens) throw new LimitExceeded(`a document has more than ${mostTokens} tokens`);
  }
  yield* parser.end();
}

/** The memory that a token takes, in tokens: a bracket or dash opens a collection, and a scalar is built in pieces. */
function weighToken(lexeme: string): number {
  if (lexeme === '[' || lexeme === '{' || lexeme === '-') return 4;
  // A bare word, such as a certificate in base64, stays one piece.
  const isOnePiece = lexeme.startsWith(' ') || lexeme.startsWith('#') || /^[\w+/=.-]+$/.test(lexeme);
  return isOnePiece ? 1 : Math.max(1, lexeme.length / 3);
}

/**
 * Joins into one line the first quoted text or flow collection that YAML would cut short for its indentation, which
 * kubectl allows. No other character moves.
 */
function joinOutdentedLines(text: string): string | undefined {
  const open: number[] = [];
  for (const { type, start, text: token } of tokeniseYaml(text)) {
    if (type === 'flow-map-start' || type === 'flow-seq-start') open.push(start);
    else if (type === 'flow-map-end' || type === 'flow-seq-end') open.pop();
    const isCutQuote = type?.endsWith('quoted-scalar') && findQuoteEnd(text, start) !== start + token.length;
    if (isCutQuote || type === 'flow-error-end') return joinLines(text, open[0] ?? start);
  }
  return undefined;
}

function joinLines(text: string, start: number): string | undefined {
  const part = /(?<![^\s[{,:])["']|(?<=\s)#.*|[[\]{}]/g;
  let [result, depth] = [text.slice(0, start), 0];
  part.lastIndex = start;
  for (let found = part.exec(text); found; found = part.exec(text)) {
    const [token] = found;
    const end = token === '"' || token === "'" ? findQuoteEnd(text, found.index) : part.lastIndex;
    if (end === undefined) return undefined;
    const kept = text.slice(result.length, token.startsWith('#') ? found.index : end);
    result += kept.replace(/\\(?=\r?\n)|[\r\n]/g, ' ').padEnd(end - result.length);
    part.lastIndex = end;
    depth += Number(token === '[' || token === '{') - Number(token === ']' || token === '}');
    if (depth <= 0) return text.startsWith(result) ? undefined : result + text.slice(end);
  }
  return undefined;
}

function findQuoteEnd(text: string, start: number): number | undefined {
  const part = text[start] === '"' ? /\\[^]|"/g : /''|'/g;
  part.lastIndex = start + 1;
  for (let found = part.exec(text); found; found = part.exec(text)) if (found[0].length === 1) return part.lastIndex;
  return undefined;
}
