/** The parser of Calico's selector language, as in `app == 'ray' && !has(canary)`. */
import type { TextTest } from '../../condition';

/** Offsets into the selector. */
interface Range {
  readonly start: number;
  readonly end: number;
}

/** A key, or a value without its quotes. */
export interface SelectorWord extends Range {
  readonly text: string;
}

export interface LabelComparison {
  readonly kind: 'comparison';
  readonly operator: 'In' | 'NotIn' | 'Exists' | TextTest;
  readonly key: SelectorWord;
  readonly values: readonly SelectorWord[];
}

type Term =
  | LabelComparison
  | { readonly kind: 'and' | 'or'; readonly parts: readonly SelectorExpression[] }
  | { readonly kind: 'not'; readonly part: SelectorExpression }
  | { readonly kind: 'all' | 'global' | 'template' };

/** An expression with its range, which includes any parentheses around it. */
export type SelectorExpression = Term & Range;

export interface SelectorFault {
  readonly kind: 'fault';
  /** A clause, such as "a closing parenthesis is missing". */
  readonly reason: string;
  readonly at: number;
  /** The selector only nests too deep for JobNet, and Calico may well accept it. */
  readonly isTooDeep: boolean;
}

/** The deepest nesting that is parsed: far more than anyone writes, and far less than the stack holds. */
export const MOST_NESTING = 50;

const KEY = /(?:[\w./-]|‹[^›]*›)+/y;
const TEMPLATE = /‹[^›]*›/y;
const QUOTED = /'(?:‹[^›]*›|[^'‹])*'|"(?:‹[^›]*›|[^"‹])*"/y;
const OPERATORS = [
  { pattern: /==/y, operator: 'In' },
  { pattern: /!=/y, operator: 'NotIn' },
  { pattern: /in(?![\w./-])/y, operator: 'In', takesSet: true },
  { pattern: /not[ \t]*in(?![\w./-])/y, operator: 'NotIn', takesSet: true },
  { pattern: /contains(?![\w./-])/y, operator: 'contains' },
  { pattern: /starts[ \t]*with(?![\w./-])/y, operator: 'starts with' },
  { pattern: /ends[ \t]*with(?![\w./-])/y, operator: 'ends with' },
] as const;

export function parseExpression(text: string): SelectorExpression | SelectorFault {
  try {
    return new Parser(text).parseWhole();
  } catch (error) {
    if (error instanceof ParseError) return error.fault;
    throw error;
  }
}

/** The parts that all have to hold. */
export function listConjuncts(expression: SelectorExpression): SelectorExpression[] {
  return expression.kind === 'and' ? expression.parts.flatMap(listConjuncts) : [expression];
}

export function listTerms(expression: SelectorExpression): SelectorExpression[] {
  if ('parts' in expression) return expression.parts.flatMap(listTerms);
  return expression.kind === 'not' ? listTerms(expression.part) : [expression];
}

class ParseError extends Error {
  constructor(readonly fault: SelectorFault) {
    super(fault.reason);
  }
}

class Parser {
  private at = 0;

  constructor(private readonly text: string) {}

  parseWhole(): SelectorExpression {
    if (this.skipSpace() === this.text.length) return { kind: 'all', start: 0, end: this.at };
    const expression = this.parseOr(0);
    return this.skipSpace() === this.text.length ? expression : this.refuse('&& or || is missing');
  }

  private parseOr(depth: number): SelectorExpression {
    if (depth > MOST_NESTING) this.refuse(`it has more than ${MOST_NESTING} levels of parentheses`, true);
    return this.parseChain('or', '||', () => this.parseChain('and', '&&', () => this.parseNegation(depth)));
  }

  private parseChain(kind: 'and' | 'or', sign: string, parsePart: () => SelectorExpression): SelectorExpression {
    const first = parsePart();
    const parts = [first];
    while (this.take(sign)) parts.push(parsePart());
    return parts.length === 1 ? first : { kind, parts, start: first.start, end: parts.at(-1)?.end ?? first.end };
  }

  private parseNegation(depth: number): SelectorExpression {
    const start = this.skipSpace();
    let isNegated = false;
    while (this.take('!')) isNegated = !isNegated;
    const part = { ...this.parseTerm(depth), start, end: this.at };
    return isNegated ? { kind: 'not', part, start, end: part.end } : part;
  }

  private parseTerm(depth: number): Term {
    if (this.take('(')) return this.close(this.parseOr(depth + 1));
    if (this.take('all(')) return this.close({ kind: 'all' });
    if (this.take('global(')) return this.close({ kind: 'global' });
    if (this.take('has(')) {
      const key = this.match(KEY) ?? this.refuse('has() needs a label');
      return this.close({ kind: 'comparison', operator: 'Exists', key, values: [] });
    }
    const key = this.match(KEY) ?? this.refuse('a label is missing');
    const found = OPERATORS.find(({ pattern }) => this.match(pattern));
    if (!found) {
      return key.text.startsWith('‹') ? { kind: 'template' } : this.refuse('an operator such as == is missing');
    }
    const values = 'takesSet' in found ? this.parseSet() : [this.parseValue()];
    return { kind: 'comparison', operator: found.operator, key, values };
  }

  private parseSet(): SelectorWord[] {
    if (!this.take('{')) return [this.match(TEMPLATE) ?? this.refuse('the values have to be in braces')];
    const values: SelectorWord[] = [];
    while (!this.take('}')) {
      values.push(this.parseValue());
      if (!this.take(',')) return this.take('}') ? values : this.refuse('a comma or a closing brace is missing');
    }
    return values;
  }

  private parseValue(): SelectorWord {
    const quoted = this.match(QUOTED);
    if (quoted) return { text: quoted.text.slice(1, -1), start: quoted.start + 1, end: quoted.end - 1 };
    return this.match(TEMPLATE) ?? this.refuse('a value has to be in quotes');
  }

  private close(term: Term): Term {
    return this.take(')') ? term : this.refuse('a closing parenthesis is missing');
  }

  private take(sign: string): boolean {
    const start = this.getNextTextOffset();
    const isThere = this.text.startsWith(sign, start);
    if (isThere) this.at = start + sign.length;
    return isThere;
  }

  private match(pattern: RegExp): SelectorWord | undefined {
    const start = (pattern.lastIndex = this.getNextTextOffset());
    const text = pattern.exec(this.text)?.[0];
    if (text === undefined) return undefined;
    this.at = start + text.length;
    return { text, start, end: this.at };
  }

  private skipSpace(): number {
    return (this.at = this.getNextTextOffset());
  }

  /** The offset after any spaces and tabs. To Calico, a line break is not white space. */
  private getNextTextOffset(): number {
    let { at } = this;
    while (this.text[at] === ' ' || this.text[at] === '\t') at += 1;
    return at;
  }

  private refuse(reason: string, isTooDeep = false): never {
    const at = this.getNextTextOffset();
    const isBreak = this.text[at] === '\n' && !isTooDeep;
    throw new ParseError({ kind: 'fault', reason: isBreak ? 'it has a line break' : reason, at, isTooDeep });
  }
}
