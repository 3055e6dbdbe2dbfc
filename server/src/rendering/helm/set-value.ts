/** Helm's `--set`, as values that know their place. */
import type { Step } from '../../manifests/field';
import { LIMITS } from '../../manifests/limits';
import { deriveNode, findEntry, type Node, type Scalar } from '../../manifests/nodes';
import type { Span } from '../../manifests/source-file';
import { BuildError } from '../failure';
import { makeEmptyMap, rewriteScalar, withValue } from '../tree';

export interface SetOptions {
  /** As `--set-string`: the value stays text. */
  readonly asString?: boolean;
  /** The values so far. An index in the path changes one item of a list in these, and keeps the others. */
  readonly into?: Node | undefined;
}

const SEGMENT = /((?:[^.[\\]|\\.)+)((?:\[\d{1,4}\])*)(?:\.(?!$)|$)/gy;

/**
 * The values that `--set path=value` gives, for `Release.values`. A comma is text, except in a list: `{a,b}`.
 * @param path Such as `a.b[0].c` or `labels.app\.kubernetes\.io/name`.
 * @param value A map or a list is taken as it is.
 * @throws BuildError if the path is malformed.
 */
export function setValue(path: string, value: Node, { asString = false, into }: SetOptions = {}): Node {
  const segments = [...path.matchAll(SEGMENT)];
  const steps = segments.flatMap(([, key = '', indexes = '']): Step[] => [
    key.replace(/\\(.)/g, '$1'),
    ...(indexes.match(/\d+/g) ?? []).map(Number),
  ]);
  if (steps.length === 0 || steps.length > LIMITS.nesting || segments.map(([text]) => text).join('') !== path)
    throw new BuildError(value, 'the path of a Helm value is malformed');
  return nestValue(into, steps, parseValue(value, asString), value);
}

function parseValue(node: Node, asString: boolean): Node {
  if (node.kind !== 'scalar') return node;
  const text = String(node.value ?? '');
  const convert = (item: string): Scalar => (asString ? item : inferType(item));
  const list = /^\{(.*)\}$/s.exec(text)?.[1];
  if (list === undefined) return rewriteScalar(node, convert(text));
  const items = list.split(/(?<!\\),/).map((item) => convert(item.replace(/\\(.)/g, '$1')));
  return deriveNode(items, node);
}

/** The value that `--set` gives to a text. Fractions, and numbers with a leading zero, stay text. */
function inferType(text: string): Scalar {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (/^null$/i.test(text)) return null;
  return /^(0|[-+]\d+|[1-9]\d*)$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : text;
}

function nestValue(base: Node | undefined, [step, ...rest]: readonly Step[], value: Node, at: Span): Node {
  if (step === undefined) return value;
  if (typeof step === 'string') {
    const map = base?.kind === 'map' ? base : makeEmptyMap(at);
    return withValue(map, step, nestValue(findEntry(map, step)?.value, rest, value, at));
  }
  const old = base?.kind === 'list' ? base.items : [];
  const items = Array.from({ length: Math.max(old.length, step + 1) }, (_, index) =>
    index === step ? nestValue(old[index], rest, value, at) : (old[index] ?? deriveNode(null, at)),
  );
  return { kind: 'list', items, file: at.file, start: at.start, end: at.end, derived: true };
}
