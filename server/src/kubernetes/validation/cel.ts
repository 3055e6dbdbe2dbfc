/**
 * Finds the faults of a CEL expression that show in its tokens. It knows no types, so it passes some expressions that
 * the API server rejects, and rejects none that it accepts.
 */
import { quoteText } from './problem';

const STRING = String.raw`[bB]?[rR](?:"""[^]*?"""|'''[^]*?'''|"[^"\n]*"|'[^'\n]*')|[bB]?(?:"""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')`;
const NUMBER = String.raw`0x[\da-fA-F]+[uU]?|(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?[uU]?`;
const TOKEN = new RegExp(
  String.raw`//.*|${STRING}|${NUMBER}|\w+|\x60[^\x60]*\x60|[=!<>]=|&&|\|\||[.[]\?|(["'][^]*)|\S`,
  'g',
);

const LITERAL = /^([bB]?[rR]?["'][^]|\.?\d)/;
const NAME = /^([a-zA-Z_]\w*|`.+`)$/;
const BINARY = /^([=!<>]=|&&|\|\||in|[-+*/%<>?:,]|\.\??)$/;
const YIELDS_BOOLEAN = /^([=!<>]=|&&|\|\||in|[<>!]|true|false|dryRun)$/;
const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['[?', ']'],
  ['{', '}'],
]);

/** The variables of a match condition, and the names of constants, types and function libraries. */
const DECLARED = new Set(
  `object oldObject request authorizer namespaceObject true false null bool bytes double dyn int list
  map null_type optional_type string type uint optional sets strings lists math format ip cidr net url google cel
  kubernetes base64 semver`.split(/\s+/),
);

const REQUEST_FIELDS = new Set(
  `uid kind resource subResource requestKind requestResource requestSubResource name namespace operation userInfo
  dryRun options`.split(/\s+/),
);

/** The API server's own limit. */
const LONGEST = 100_000;

export function celCondition(expression: string): string | undefined {
  if (expression.length > LONGEST) return `is longer than ${LONGEST} characters`;
  const found = [...expression.matchAll(TOKEN)];
  if (found.at(-1)?.[1]) return 'does not compile: a quote is not closed';
  const tokens = found.map(([token]) => token).filter((token) => !token.startsWith('//'));
  const fault = syntaxFault(tokens) ?? undeclaredName(tokens) ?? unknownRequestField(tokens);
  if (fault) return `does not compile: ${fault}`;
  return isPlainValue(tokens) ? 'must be a condition, such as a comparison' : undefined;
}

/** Operands and operators must take turns, and brackets must pair up. */
function syntaxFault(tokens: readonly string[]): string | undefined {
  const awaited: string[] = [];
  let afterOperand = false;
  for (const [at, token] of tokens.entries()) {
    const closer = CLOSERS.get(token);
    const previous = tokens[at - 1] ?? '';
    let fits: boolean;
    if (closer) {
      // Only a call, a list or a map can be empty.
      fits = tokens[at + 1] !== closer || afterOperand === (token === '(') || token === '{';
      awaited.push(closer);
      afterOperand = false;
    } else if (/^[)\]}]$/.test(token)) {
      fits = awaited.pop() === token && (afterOperand || previous === ',' || CLOSERS.has(previous));
      afterOperand = true;
    } else if (afterOperand) {
      if (token === '?') awaited.push(':');
      const isNested = awaited.length > 0;
      if (token === ':' && awaited.at(-1) === ':') awaited.pop();
      [fits, afterOperand] = [BINARY.test(token) && (isNested || !/^[,:]$/.test(token)), false];
    } else {
      afterOperand = LITERAL.test(token) || (NAME.test(token) && token !== 'in');
      fits = afterOperand || (/^[-!?.]$/.test(token) && previous !== '.');
    }
    if (!fits) return `${quoteText(token)} is unexpected`;
  }
  if (awaited.length > 0) return `"${awaited.join('').slice(-1)}" is missing`;
  return afterOperand ? undefined : 'it ends too early';
}

function undeclaredName(tokens: readonly string[]): string | undefined {
  // Macros such as `all(c, …)` declare the names that they start with.
  const bound = new Set(tokens.filter((_, at) => tokens[at + 1] === ',' && /^[(,]$/.test(tokens[at - 1] ?? '')));
  const name = tokens.find((token, at) => {
    const isVariable = NAME.test(token) && !tokens[at - 1]?.startsWith('.') && !/^[(:]$/.test(tokens[at + 1] ?? '');
    return isVariable && token !== 'in' && !DECLARED.has(token) && !bound.has(token);
  });
  return name && `${quoteText(name)} is not declared`;
}

function unknownRequestField(tokens: readonly string[]): string | undefined {
  const field = tokens.find(
    (token, at) =>
      tokens[at - 2] === 'request' &&
      tokens[at - 1] === '.' &&
      !tokens[at - 3]?.startsWith('.') &&
      !REQUEST_FIELDS.has(token),
  );
  return field && `the request has no field ${quoteText(field)}`;
}

/** With no comparison and no call, it is at best a field of the object, which is not known to be boolean. */
function isPlainValue(tokens: readonly string[]): boolean {
  return !tokens.some((token) => YIELDS_BOOLEAN.test(token) || token === '(');
}
