/** The `${VAR}` expressions of `postBuild`. They look like Bash's, and follow Flux where the two differ. */
import { isLiteral, makePlaceholder } from '../../manifests/placeholders';

export interface Substitution {
  /** The expression as it is written. */
  readonly text: string;
  readonly name: string;
  /** What is done to the variable. Empty for a plain `${VAR}`, and `length` for `${#VAR}`. */
  readonly operator: string;
  readonly operands: readonly (readonly TextOrSubstitution[])[];
}

export type TextOrSubstitution = string | Substitution;

/** A variable's value, which may hold placeholders. Undefined if it is known not to be set. */
export type VariableLookup = (name: string) => string | undefined;

const HEAD = /\$\{(#?)([\p{L}\d_]+)(:[-=?+]|=|:|,,?|\^\^?|\/[/#%]?|##?|%%?)?/uy;
/** The operators that give a default. Unlike Bash, Flux takes `:?` and `:+` for defaults too. */
const DEFAULTS = /^(:[-=?+]|=)$/;
const DEEPEST = 10;
/** The most characters that are transformed. Trimming tries every prefix, and replacing can multiply a length. */
const LONGEST_TO_TRANSFORM = 2000;

/** Splits a text into literal pieces and expressions. What is no valid expression stays text. */
export function parseExpressions(text: string): TextOrSubstitution[] {
  const pieces: TextOrSubstitution[] = [];
  const signs = /\$[${]/g;
  let end = 0;
  for (let sign = signs.exec(text); sign; sign = signs.exec(text)) {
    const piece = sign[0] === '$$' ? '$' : readExpression(text, sign.index, 0);
    if (!piece) continue;
    pieces.push(text.slice(end, sign.index), piece);
    end = signs.lastIndex = sign.index + (typeof piece === 'string' ? sign[0] : piece.text).length;
  }
  return [...pieces, text.slice(end)].filter((piece) => piece !== '');
}

/** The value of an expression. Undefined if a variable is unset and has no default, which newer Flux refuses. */
export function evaluateSubstitution(substitution: Substitution, lookup: VariableLookup): string | undefined {
  const { name, operator, text } = substitution;
  const value = lookup(name);
  if (value && isCopy(substitution)) return value;
  const parts = substitution.operands.map((pieces) =>
    pieces.map((piece) => (typeof piece === 'string' ? piece : evaluateSubstitution(piece, lookup))),
  );
  if (parts.flat().includes(undefined)) return undefined;
  const operands = parts.map((each) => each.join(''));
  if (DEFAULTS.test(operator)) return operands.join('');
  if (value === undefined || operator === '') return value;
  const isKnown = [value, ...operands].every((each) => isLiteral(each) && each.length <= LONGEST_TO_TRANSFORM);
  return isKnown
    ? transformValue(value, operator, operands)
    : makeUnknownVariable(text.slice(2, -1).replace(/[${}]/g, ''));
}

/** Whether an expression gives its variable's value unchanged, whenever the variable is set. */
export function isCopy({ operator }: Substitution): boolean {
  return operator === '' || DEFAULTS.test(operator);
}

/** A placeholder for a variable. It is not spelt `${NAME}`, so that no later Kustomization takes it for its own. */
export function makeUnknownVariable(name: string): string {
  return makePlaceholder(`variable ${name}`);
}

/** Spells each unknown variable as the files do, which is also how one reads that Flux has left alone. */
export function spellVariablesAsWritten(text: string): string {
  return text.replace(/‹variable ([^›]*)›/g, (_, name: string) => makePlaceholder(`\${${name}}`));
}

function readExpression(text: string, start: number, depth: number): Substitution | undefined {
  HEAD.lastIndex = start;
  const [head, hash, name, operator = ''] = HEAD.exec(text) ?? [];
  if (!head || !name || depth > DEEPEST || (hash && operator)) return undefined;
  const separator = operator === ':' ? ':' : operator.startsWith('/') ? '/' : undefined;
  const takesOperands = /^[^,^]/.test(operator);
  let pieces: TextOrSubstitution[] = [];
  const operands = takesOperands ? [pieces] : [];
  let at = start + head.length;
  while (text[at] !== '}') {
    if (!takesOperands || at >= text.length || at - start > LONGEST_TO_TRANSFORM) return undefined;
    if (text.startsWith('${', at)) {
      const inner = readExpression(text, at, depth + 1);
      if (!inner) return undefined;
      pieces.push(inner);
      at += inner.text.length;
    } else if (text[at] === separator && operands.length === 1) {
      operands.push((pieces = []));
      at += 1;
    } else {
      if (separator === '/' && /^(\\[/\\]|\$\$)/.test(text.slice(at, at + 2))) at += 1;
      pieces.push(text.charAt(at++));
    }
  }
  return { text: text.slice(start, at + 1), name, operator: hash ? 'length' : operator, operands };
}

function transformValue(value: string, operator: string, [first = '', second = '']: readonly string[]): string {
  switch (operator) {
    case 'length':
      return String(Buffer.byteLength(value));
    case ',':
      return value.charAt(0).toLowerCase() + value.slice(1);
    case ',,':
      return value.toLowerCase();
    case '^':
      return value.charAt(0).toUpperCase() + value.slice(1);
    case '^^':
      return value.toUpperCase();
    case ':':
      return sliceText(value, first, second);
    case '/':
      return value.replace(first, () => second);
    case '//':
      return value.replaceAll(first, () => second);
    // Flux replaces an affix with nothing only if the replacement is a variable that is empty.
    case '/#':
      return second && value.startsWith(first) ? second + value.slice(first.length) : value;
    case '/%':
      return second && value.endsWith(first) ? value.slice(0, value.length - first.length) + second : value;
    case '#':
    case '##':
      return trimPrefix(value, first, operator === '##');
    default:
      return reverseText(trimPrefix(reverseText(value), reverseText(first), operator === '%%'));
  }
}

function sliceText(value: string, offset: string, length: string): string {
  if (!/^[-+]?\d+$/.test(offset) || !/^\+?\d*$/.test(length)) return value;
  const rest = value.slice(Number(offset));
  return length === '' ? rest : rest.slice(0, Number(length));
}

function trimPrefix(value: string, pattern: string, isLongest: boolean): string {
  // The lengths of the prefixes that match the pattern so far, in ascending order.
  let ends = [0];
  for (const token of pattern.match(/\[\^?[^\]]+\]|\\?[^]/g) ?? []) {
    const [shortest = value.length + 1] = ends;
    ends =
      token === '*'
        ? Array.from({ length: value.length + 1 - shortest }, (_, extra) => shortest + extra)
        : ends.filter((end) => end < value.length && matchesCharacter(token, value.charAt(end))).map((end) => end + 1);
  }
  return value.slice((isLongest ? ends.at(-1) : ends.find((end) => end > 0)) ?? 0);
}

function matchesCharacter(token: string, character: string): boolean {
  const [, negation, members] = /^\[(\^?)(.+)\]$/s.exec(token) ?? [];
  if (members === undefined) return token === '?' || token.at(-1) === character;
  const ranges = Array.from(members.matchAll(/(.)(?:-(.))?/gs));
  return ranges.some(([, low = '', high = low]) => low <= character && character <= high) === !negation;
}

function reverseText(text: string): string {
  return text.split('').reverse().join('');
}
