/**
 * Decides the match conditions that people commonly write: comparisons of a namespace, a label or the scheduler with
 * plain strings, joined by `!`, `&&` and `||`. Any other part of an expression is unknown.
 */
import { satisfies } from '../../kubernetes/selector';
import { every, isSameText, not, some, type Truth } from '../../kubernetes/truth';
import type { Request } from './webhooks';

const STRING = String.raw`(?:'[^'\\]*'|"[^"\\]*")`;
const TOKEN = new RegExp(String.raw`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|&&|\|\||[=!]=|\w+|\S`, 'g');
const COMPARISON = new RegExp(String.raw`^(.+?) (==|!=|in) (${STRING}|\[(?: ${STRING}(?: ,)?)* \])$`);
const HAS_LABEL = new RegExp(String.raw`^(${STRING}) in object \. metadata \. labels$`);
const LABEL_VALUE = new RegExp(String.raw`^object \. metadata \. labels (?:\[ (${STRING}) \]|\. (\w+))$`);
const SCHEDULER = 'object . spec . schedulerName';
/** Longer ones are machine-made, and could nest deeply enough to exhaust the stack. */
const MOST_TOKENS = 400;

export function evaluateCondition(expression: string, request: Request): Truth {
  const tokens = expression.match(TOKEN) ?? [];
  return tokens.length > MOST_TOKENS ? 'unknown' : evaluate(tokens, request);
}

function evaluate(tokens: readonly string[], request: Request): Truth {
  if (splitAt('?', tokens).length > 1) return 'unknown';
  const alternatives = splitAt('||', tokens);
  if (alternatives.length > 1) return some(alternatives, (part) => evaluate(part, request));
  const conjuncts = splitAt('&&', tokens);
  if (conjuncts.length > 1) return every(conjuncts, (part) => evaluate(part, request));
  if (isBracketed(tokens)) return evaluate(tokens.slice(1, -1), request);
  if (tokens[0] === '!' && isBracketed(tokens.slice(1))) return not(evaluate(tokens.slice(1), request));
  return evaluateTerm(tokens.join(' '), request);
}

function evaluateTerm(term: string, request: Request): Truth {
  if (term === 'true' || term === 'false') return term === 'true' ? 'yes' : 'no';
  // The API server has filled in the default scheduler by then.
  if (term === `has ( ${SCHEDULER} )` && request.pods) return 'yes';
  const { labels, owner } = request;
  const hasLabel = (key: string): Truth =>
    satisfies({ key, operator: 'Exists', values: [], field: owner.root }, labels);
  if (term === 'has ( object . metadata . labels )')
    return some(labels.all, ({ key }) => hasLabel(key)) === 'yes' ? 'yes' : 'unknown';
  const [, key] = HAS_LABEL.exec(term) ?? [];
  if (key !== undefined) return hasLabel(key.slice(1, -1));
  const [, path = '', operator, operand = ''] = COMPARISON.exec(term) ?? [];
  const value = valueAt(path, request);
  if (value === undefined) return 'unknown';
  const isEqual = some(operand.match(new RegExp(STRING, 'g')) ?? [], (text) => isSameText(text.slice(1, -1), value));
  return operator === '!=' ? not(isEqual) : isEqual;
}

function valueAt(path: string, { namespace, operation, labels, pods }: Request): string | undefined {
  if (path === 'request . namespace' || path === 'object . metadata . namespace') return namespace;
  if (path === 'request . operation') return operation;
  if (path === SCHEDULER && pods) {
    // An operator may set a scheduler that the template does not name.
    const fallback = pods.role === undefined ? 'default-scheduler' : undefined;
    return pods.template.get('spec', 'schedulerName').text() ?? fallback;
  }
  const [, quoted, bare] = LABEL_VALUE.exec(path) ?? [];
  const label = labels.get(quoted?.slice(1, -1) ?? bare ?? '');
  return label?.optional ? undefined : label?.value;
}

/** Splits at an operator wherever it stands outside brackets. */
function splitAt(operator: string, tokens: readonly string[]): string[][] {
  const parts: string[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    depth += Number(/^[([{]$/.test(token)) - Number(/^[)\]}]$/.test(token));
    if (depth === 0 && token === operator) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

function isBracketed(tokens: readonly string[]): boolean {
  return tokens[0] === '(' && splitAt(')', tokens)[0]?.length === tokens.length - 1;
}
