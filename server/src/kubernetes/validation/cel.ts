/**
 * Finds the faults of a match condition that show in its syntax tree. It knows no types, so it passes some expressions
 * that the API server rejects.
 */
import type { ParseError } from '@marcbachmann/cel-js';
import { listBoundNames, listNodes, parseExpression, readCall, type CelNode } from '../cel/syntax';
import { quoteText } from './problem';

/** The variables of a match condition, and the names of types and function libraries. */
const DECLARED = new Set(
  `object oldObject request authorizer namespaceObject bool bytes double dyn int list map null_type optional_type
  string type uint optional sets strings lists math format ip cidr net url google cel kubernetes base64
  semver`.split(/\s+/),
);

const REQUEST_FIELDS = new Set(
  `uid kind resource subResource requestKind requestResource requestSubResource name namespace operation userInfo
  dryRun options`.split(/\s+/),
);

/** Valid CEL at which the library stops: `[?a]`, `{?a: b}`, `.5`, `.name`, `br''`, a.`b-c` and `a.Type{}`. */
const BEYOND_LIBRARY = /[[{,]\s*\?|(?<![\w)\]}'"]\s*)\.\w|\b[bB][rR]['"]|\.\s*`|\.[A-Z]\w*\s*\{/g;

/** The API server's own limit. */
const LONGEST = 100_000;

export function celCondition(expression: string): string | undefined {
  if (expression.length > LONGEST) return `is longer than ${LONGEST} characters`;
  const root = parseExpression(expression);
  if (root instanceof Error) return describeParseError(root, expression);
  const nodes = listNodes(root);
  const declared = new Set([...DECLARED, ...nodes.flatMap(listBoundNames)]);
  const [fault] = nodes.flatMap((node) => findFault(node, declared) ?? []);
  if (fault) return `does not compile: ${fault}`;
  return mayBeBoolean(root) ? undefined : 'must be a condition, such as a comparison';
}

function describeParseError({ code, summary, range }: ParseError, expression: string): string | undefined {
  // A RangeError, from a chain of operators that exhausts the stack, has no code.
  if (!code || code === 'limit_exceeded') return undefined;
  const at = range?.start ?? 0;
  const isAtError = ({ index, 0: text }: RegExpExecArray): boolean => index <= at && at < index + text.length;
  if (Array.from(expression.matchAll(BEYOND_LIBRARY)).some(isAtError)) return undefined;
  if (code.startsWith('unterminated')) return 'does not compile: a quote is not closed';
  if (code === 'invalid_macro_argument') return `does not compile: ${summary}`;
  const rest = expression.slice(at).trim();
  return `does not compile: ${rest ? `it goes wrong at ${quoteText(rest.slice(0, 20))}` : 'it ends too early'}`;
}

function findFault(node: CelNode, declared: ReadonlySet<string>): string | undefined {
  if (node.op === 'id') return declared.has(node.args) ? undefined : `${quoteText(node.args)} is not declared`;
  const field = readRequestField(node);
  if (field && !REQUEST_FIELDS.has(field)) return `the request has no field ${quoteText(field)}`;
  const call = readCall(node);
  const isBadTest = call?.name === 'has' && !call.receiver && call.args[0]?.op !== '.';
  return isBadTest ? 'has() takes a field, as in has(a.b). For a key, write "b" in a' : undefined;
}

function readRequestField({ op, args }: CelNode): string | undefined {
  return op === '.' && args[0].op === 'id' && args[0].args === 'request' ? args[1] : undefined;
}

function mayBeBoolean(node: CelNode): boolean {
  if (node.op === 'value') return typeof node.args === 'boolean';
  if (isPath(node)) return readRequestField(node) === 'dryRun';
  return !['list', 'map', '.?', '[?]', '+', '-', '-_', '*', '/', '%'].includes(node.op);
}

/** Whether a node is a path, as `object.spec.a[0]`. The API server never takes such an untyped field for a boolean. */
function isPath({ op, args }: CelNode): boolean {
  return op === 'id' || ((op === '.' || op === '[]') && isPath(args[0]));
}
