/** The pipelines of a Go template, as far as they show which values they use. */
import type { Field, Step } from '../../manifests/field';
import type { Scalar } from '../../manifests/nodes';

/** A step of a path that stands for each item of the list or map that a `range` goes through. */
export const EACH = Symbol('each');

export type ValuePath = readonly (Step | typeof EACH)[];

export type HelmExpression =
  | { readonly kind: 'value'; readonly path: ValuePath }
  | { readonly kind: 'literal'; readonly value: Scalar }
  /** A function call. A piped value is its last argument. */
  | { readonly kind: 'call'; readonly name: string; readonly args: readonly HelmExpression[] };

export const OPAQUE: HelmExpression = { kind: 'call', name: '', args: [] };

/** What `.` and the variables stand for, by name. */
type Bindings = ReadonlyMap<string, HelmExpression>;

/** A token of a pipeline. Fields straight after a closing parenthesis are part of its token. */
const TOKEN = /"(?:[^"\\]|\\.)*"|`[^`]*`|\)[\w.]*|[(|]|[^\s()|"`]+/g;
/** A pipeline with more tokens holds data, and would nest too deep. */
const MOST_TOKENS = 500;

export function parsePipeline(text: string, bindings: Bindings): HelmExpression {
  const tokens = text.match(TOKEN) ?? [];
  if (tokens.length <= MOST_TOKENS) return readPipeline(tokens.reverse(), bindings);
  return { kind: 'call', name: '', args: tokens.map((token) => readOperand(token, bindings)) };
}

/** @param tokens In reverse order, so that `pop` takes the next. */
function readPipeline(tokens: string[], bindings: Bindings): HelmExpression {
  let [piped, operands]: [HelmExpression[], HelmExpression[]] = [[], []];
  for (let token = tokens.pop(); token !== undefined; token = tokens.pop()) {
    if (token.startsWith(')')) return selectFields(applyCommand([...operands, ...piped]), token.split('.').slice(1));
    if (token === '|') [piped, operands] = [[applyCommand([...operands, ...piped])], []];
    else operands.push(token === '(' ? readPipeline(tokens, bindings) : readOperand(token, bindings));
  }
  return applyCommand([...operands, ...piped]);
}

function readOperand(token: string, bindings: Bindings): HelmExpression {
  if (token === '"Values"') return { kind: 'value', path: [] };
  if (/^["`]/.test(token)) return { kind: 'literal', value: token.slice(1, -1) };
  if (/^-?\d+$/.test(token)) return { kind: 'literal', value: Number(token) };
  if (token === 'true' || token === 'false') return { kind: 'literal', value: token === 'true' };
  if (!/^[.$]/.test(token)) return { kind: 'call', name: token, args: [] };
  const [variable, ...fields] = token === '.' ? [''] : token.split('.');
  return selectFields(bindings.get(variable || '.') ?? OPAQUE, fields);
}

/** The expression `holder.a.b`. `Values` is recognised anywhere, as helpers get the top context under many names. */
function selectFields(holder: HelmExpression, fields: readonly string[]): HelmExpression {
  if (fields.length === 0) return holder;
  if (fields.includes('Values')) return { kind: 'value', path: fields.slice(fields.indexOf('Values') + 1) };
  if (holder.kind === 'value') return { kind: 'value', path: [...holder.path, ...fields] };
  return { kind: 'call', name: fields.slice(-2).join('.'), args: holder === OPAQUE ? [] : [holder] };
}

function applyCommand([head = OPAQUE, ...args]: readonly HelmExpression[]): HelmExpression {
  if (args.length === 0) return head;
  if (head.kind !== 'call') return { kind: 'call', name: '', args: [head, ...args] };
  const [holder, ...keys] = args;
  const steps = keys.flatMap((key) => (key.kind === 'literal' && key.value !== null ? key.value : []));
  if (/^(index|get)$/.test(head.name) && holder?.kind === 'value' && steps.length === keys.length)
    return {
      kind: 'value',
      path: [...holder.path, ...steps.map((step) => (typeof step === 'number' ? step : `${step}`))],
    };
  return { kind: 'call', name: head.name, args: [...head.args, ...args] };
}

/** The fields that a path stands for, including those that do not exist. */
export function listFieldsAt(values: Field, path: ValuePath): Field[] {
  return path.reduce<Field[]>(
    (fields, step) => fields.flatMap((field) => (step === EACH ? listChildren(field) : field.get(step))),
    [values],
  );
}

export function listChildren(field: Field): Field[] {
  return [...field.entries(), ...field.items()];
}

export function listStepsTo({ parent, step }: Field): Step[] {
  return parent ? [...listStepsTo(parent), step] : [];
}

/** Whether one of two paths lies within the other. */
export function overlaps(a: ValuePath, b: readonly Step[]): boolean {
  return a.every((step, at) => at >= b.length || step === EACH || step === b[at]);
}

/** Whether a Go template's `if` takes a value to be true. */
export function isTruthy(field: Field): boolean {
  return field.node?.kind === 'scalar' ? Boolean(field.node.value) : listChildren(field).length > 0;
}
