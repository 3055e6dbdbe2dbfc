/** The syntax of Go's `text/template`, without named templates, `break` and `continue`. */
import { LIMITS } from '../../../manifests/limits';
import type { Scalar } from '../../../manifests/nodes';
import { TemplateFault } from './values';

export type Operand =
  | { readonly kind: 'constant'; readonly value: Scalar }
  | { readonly kind: 'function'; readonly name: string }
  /** A chain of fields that starts from the dot, a variable, or a pipeline in parentheses. */
  | { readonly kind: 'fields'; readonly from: string | Pipeline; readonly fields: readonly string[] };

export interface Pipeline {
  readonly variables: readonly string[];
  /** The pipeline has `=`, which changes variables that exist, rather than `:=`. */
  readonly assigns: boolean;
  readonly commands: readonly (readonly Operand[])[];
}

export interface Control {
  readonly kind: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: readonly GoStatement[];
  readonly otherwise: readonly GoStatement[];
}

export type GoStatement = string | Control | { readonly kind: 'print'; readonly pipeline: Pipeline };

/** Text, or the tokens of an action. */
type Item = string | string[];

const TOKEN =
  /\s*(?:(\s-\}\}|\}\})|\/\*[^]*?\*\/|("(?:[^"\\\n]|\\.)*"|`[^`]*`|-?\d+(?:\.\d+)?(?![\w.])|(?:\$\w*|\))(?:\.\w+)*|(?:\.\w+)+|[a-zA-Z_]\w*|:=|[.=(|,]))/y;
const CONSTANTS = new Map<string, Scalar>(Object.entries({ true: true, false: false, nil: null }));
/**
 * Bounds the operands of a command. Each may be a long text, and a function joins them before its result is measured.
 */
const MOST_OPERANDS = 64;

const makeMalformedError = (): TemplateFault => new TemplateFault('JobNet cannot read its syntax');

/** @throws TemplateFault */
export function parseTemplate(text: string): GoStatement[] {
  const items = splitActions(text).reverse();
  const statements = parseStatements(items, 0);
  if (items.length > 0) throw makeMalformedError();
  return statements;
}

function splitActions(text: string): Item[] {
  const items: Item[] = [];
  let [at, trimsStart] = [0, false];
  for (;;) {
    const open = text.indexOf('{{', at);
    const trimsEnd = open !== -1 && /^-\s/.test(text.slice(open + 2, open + 4));
    const between = text.slice(at, open === -1 ? undefined : open);
    const rest = trimsStart ? between.trimStart() : between;
    items.push(trimsEnd ? rest.trimEnd() : rest);
    if (open === -1) return items;
    const tokens: string[] = [];
    TOKEN.lastIndex = open + (trimsEnd ? 3 : 2);
    let match = TOKEN.exec(text);
    for (; match && match[1] === undefined; match = TOKEN.exec(text)) if (match[2]) tokens.push(match[2]);
    if (!match) throw makeMalformedError();
    if (tokens.length > 0) items.push(tokens);
    [at, trimsStart] = [TOKEN.lastIndex, match[1] !== '}}'];
  }
}

/** @param items In reverse order, so that `pop` takes the next. An `else` or an `end` is not consumed. */
function parseStatements(items: Item[], depth: number): GoStatement[] {
  const statements: GoStatement[] = [];
  for (let item = items.at(-1); item !== undefined; item = items.at(-1)) {
    if (typeof item !== 'string' && (item[0] === 'else' || item[0] === 'end')) break;
    items.pop();
    if (typeof item === 'string') statements.push(item);
    else statements.push(parseControl(item, items, depth) ?? { kind: 'print', pipeline: parseAction(item) });
  }
  return statements;
}

function parseControl([kind, ...tokens]: readonly string[], items: Item[], depth: number): Control | undefined {
  if (kind !== 'if' && kind !== 'with' && kind !== 'range') return undefined;
  if (depth > LIMITS.nesting) throw makeMalformedError();
  const control = { kind, pipeline: parseAction(tokens), body: parseStatements(items, depth + 1) } as const;
  const [closer, ...chained] = items.pop() ?? [];
  if (closer === 'end') return { ...control, otherwise: [] };
  const next = parseControl(chained, items, depth + 1);
  if (next) return { ...control, otherwise: [next] };
  const otherwise = parseStatements(items, depth + 1);
  if (closer !== 'else' || chained.length > 0 || items.pop()?.[0] !== 'end') throw makeMalformedError();
  return { ...control, otherwise };
}

function parseAction(tokens: readonly string[]): Pipeline {
  const sign = tokens.findIndex((token) => token === ':=' || token === '=');
  const variables = tokens.slice(0, Math.max(sign, 0)).filter((token) => token !== ',');
  const rest = tokens.slice(sign + 1).reverse();
  const pipeline = parsePipeline(rest, 0);
  if (rest.length > 0 || !variables.every((name) => /^\$\w*$/.test(name))) throw makeMalformedError();
  return { ...pipeline, variables, assigns: tokens[sign] === '=' };
}

/** @param tokens In reverse order, so that `pop` takes the next. A closing parenthesis is not consumed. */
function parsePipeline(tokens: string[], depth: number): Pipeline {
  const commands: Operand[][] = [[]];
  for (let token = tokens.at(-1); token !== undefined && !token.startsWith(')'); token = tokens.at(-1)) {
    tokens.pop();
    if (token === '|') commands.push([]);
    else commands.at(-1)?.push(token === '(' ? parseBrackets(tokens, depth + 1) : parseOperand(token));
  }
  if (commands.some(({ length }) => length === 0 || length > MOST_OPERANDS)) throw makeMalformedError();
  return { variables: [], assigns: false, commands };
}

function parseBrackets(tokens: string[], depth: number): Operand {
  if (depth > LIMITS.nesting) throw makeMalformedError();
  const [from, closer] = [parsePipeline(tokens, depth), tokens.pop()];
  if (closer === undefined) throw makeMalformedError();
  return { kind: 'fields', from, fields: closer.split('.').slice(1) };
}

function parseOperand(token: string): Operand {
  if (/^[.$]/.test(token)) {
    const [from = '', ...fields] = token.split('.');
    return { kind: 'fields', from: from || '.', fields: fields.filter(Boolean) };
  }
  if (/^[a-zA-Z_]/.test(token) && !CONSTANTS.has(token)) return { kind: 'function', name: token };
  return { kind: 'constant', value: CONSTANTS.has(token) ? (CONSTANTS.get(token) ?? null) : parseConstant(token) };
}

/** Parses a string or a number. Forms that Go has and JSON lacks, such as octal numbers, are refused. */
function parseConstant(token: string): Scalar {
  if (token.startsWith('`')) return token.slice(1, -1);
  try {
    return JSON.parse(token) as Scalar;
  } catch {
    throw makeMalformedError();
  }
}
