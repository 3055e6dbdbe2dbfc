/**
 * Evaluates a condition on values that are only partly known. Reading something unknown throws, and CEL's own rules do
 * the rest: `a || b` is true if either side is, even when the other fails.
 */
import type { EvaluationError } from '@marcbachmann/cel-js';
import { isDefined, uniqueBy } from '../../util/collections';
import {
  getEnvironment,
  listBoundNames,
  listChildren,
  listNodes,
  parseExpression,
  readCall,
  type Call,
  type CelNode,
} from './syntax';

/** A value that is there, and could be anything. */
export const SOME_VALUE = Symbol('some value');
/** A field that may or may not be there. */
export const MAYBE_ABSENT = Symbol('maybe absent');

export type CelValue = string | number | boolean | null | PartialMap | readonly CelValue[];

/** The result of reading a field. Undefined means that the field is sure to be absent. */
export type Lookup = CelValue | typeof SOME_VALUE | typeof MAYBE_ABSENT | undefined;

export interface PartialMap {
  get(key: string): Lookup;
  /** The map's keys. Undefined unless all of them are known. */
  readonly keys?: readonly string[] | undefined;
}

/** What a condition gives. An `error` is one that the API server would meet too: it reads a field that is absent. */
export type Outcome = 'yes' | 'no' | 'error' | 'unknown';

export type CelCondition = (variables: PartialMap) => Outcome;

/** With these limits no expression runs for long, since the library has no budget of its own. */
const MOST_NESTED_LOOPS = 3;
const MOST_PATTERN_BRANCHES = 4;

export function compileCondition(expression: string): CelCondition {
  const root = parseExpression(expression);
  if (root instanceof Error || countNestedLoops(root) > MOST_NESTED_LOOPS) return () => 'unknown';
  const calls = listNodes(root).map(readCall).filter(isDefined);
  if (calls.some(({ name, args }) => name === 'matches' && !isPlainPattern(args.at(-1)))) return () => 'unknown';

  // Kubernetes has more functions than the library. Only the parts of an expression that call one are unknown.
  const environment = getEnvironment().clone();
  const missing = uniqueBy(calls.filter(isMissing), toSignature);
  for (const call of missing) environment.registerFunction(toSignature(call), throwUnknown);
  const run = environment.parse(expression);

  return (variables) => {
    let mayBeUnknown = missing.length > 0;
    const meetUnknown = (): never => {
      mayBeUnknown = true;
      return throwUnknown();
    };
    try {
      const result: unknown = run(toLazyMap(variables, meetUnknown));
      if (typeof result !== 'boolean') return 'unknown';
      return result ? 'yes' : 'no';
    } catch (error) {
      return !mayBeUnknown && (error as EvaluationError).code === 'no_such_key' ? 'error' : 'unknown';
    }
  };
}

function throwUnknown(): never {
  throw new Error('The value is unknown.');
}

function countNestedLoops(node: CelNode): number {
  return Math.max(0, ...listChildren(node).map(countNestedLoops)) + Number(listBoundNames(node).length > 0);
}

/** Whether a pattern barely backtracks, and means the same in RE2 as in JavaScript's engine, which the library uses. */
function isPlainPattern(node: CelNode | undefined): boolean {
  if (node?.op !== 'value' || typeof node.args !== 'string') return false;
  const bare = node.args.replace(/\\[dw\W]/g, 'x');
  return !/\\|\(\?|\[:|\[\^?\]|\)[*+{]/.test(bare) && (bare.match(/[*+{(?]/g) ?? []).length <= MOST_PATTERN_BRANCHES;
}

function isMissing({ name, receiver, args }: Call): boolean {
  const { functions } = getEnvironment().getDefinitions();
  return !functions.some(
    (known) => known.name === name && !known.receiverType === !receiver && known.params.length === args.length,
  );
}

function toSignature({ name, receiver, args }: Call): string {
  return `${receiver ? 'string.' : ''}${name}(${args.map(() => 'dyn').join(', ')}): dyn`;
}

/** Wraps a partial map for the library, which tells a map by its constructor: so this is a `Map`, and no subclass. */
function toLazyMap(map: PartialMap, meetUnknown: () => never): Map<string, unknown> {
  const listKeys = (): readonly string[] => map.keys ?? meetUnknown();
  return Object.defineProperties(new Map<string, unknown>(), {
    get: { value: (key: string) => toCelValue(map.get(key), meetUnknown) },
    keys: { value: listKeys },
    size: { get: () => listKeys().length },
    // Only a comparison of whole maps uses these two.
    has: { value: meetUnknown },
    [Symbol.iterator]: { value: meetUnknown },
  });
}

function toCelValue(value: Lookup, meetUnknown: () => never): unknown {
  if (value === MAYBE_ABSENT) return meetUnknown();
  // The library asks for the constructor of every value that it uses, but not to answer `key in map`.
  if (value === SOME_VALUE) return Object.defineProperty({}, 'constructor', { get: meetUnknown });
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  return 'get' in value ? toLazyMap(value, meetUnknown) : value.map((item) => toCelValue(item, meetUnknown));
}
