/** Decides the conditions of a template from the values alone, and says what keeps one from holding. */
import type { Field } from '../../manifests/field';
import type { Json } from '../../manifests/nodes';
import { EACH, isTruthy, listFieldsAt, type HelmExpression } from './expressions';
import type { Guard } from './statements';

export type Obstacle =
  /** `wanted` is what the value would have to be, such as `true` or `"strict"`. */
  | { readonly kind: 'value'; readonly field: Field; readonly wanted: string }
  | { readonly kind: 'api'; readonly version: string };

export interface Facts {
  readonly values: Field;
  /** Whether Helm was told that the cluster serves an API version. Undefined if that is not known. */
  readonly serves?: (version: string) => boolean | undefined;
}

/** What keeps guards from holding. Empty if they hold; undefined if that is unknown and no obstacle is known. */
export function findObstacles(guards: readonly Guard[], facts: Facts): Obstacle[] | undefined {
  return requireAll(guards.map(({ condition, holds }) => listObstaclesTo(condition, holds, facts)));
}

function listObstaclesTo(condition: HelmExpression, wanted: boolean, facts: Facts): Obstacle[] | undefined {
  const field = findField(condition, facts);
  if (field) return isTruthy(field) === wanted ? [] : [{ kind: 'value', field, wanted: describeState(field, wanted) }];
  if (condition.kind !== 'call') return undefined;
  const { name, args } = condition;
  const [first, second] = args;
  if ((name === 'not' || name === 'empty') && first) return listObstaclesTo(first, !wanted, facts);
  if (name === 'and' || name === 'or') {
    const parts = args.map((each) => listObstaclesTo(each, wanted, facts));
    return (name === 'and') === wanted ? requireAll(parts) : requireOne(parts);
  }
  if (name === 'default' && first?.kind === 'literal' && !first.value && second)
    return listObstaclesTo(second, wanted, facts);
  if (name === 'APIVersions.Has' && first?.kind === 'literal') {
    const version = String(first.value);
    const isServed = facts.serves?.(version);
    return isServed === undefined ? undefined : isServed === wanted ? [] : [{ kind: 'api', version }];
  }
  return (name === 'eq' || name === 'ne') && args.length === 2
    ? compareOperands(args, (name === 'eq') === wanted, facts)
    : undefined;
}

function compareOperands(args: readonly HelmExpression[], wantsEqual: boolean, facts: Facts): Obstacle[] | undefined {
  const [field] = args.flatMap((each) => findField(each, facts) ?? []);
  const [other] = args.flatMap((each): Json[] => (each.kind === 'literal' ? [each.value] : []));
  if (!field || other === undefined) return undefined;
  if ((field.json() === other) === wantsEqual) return [];
  return [{ kind: 'value', field, wanted: `${wantsEqual ? '' : 'something other than '}${JSON.stringify(other)}` }];
}

function findField(expression: HelmExpression, { values }: Facts): Field | undefined {
  return expression.kind === 'value' && !expression.path.includes(EACH)
    ? listFieldsAt(values, expression.path)[0]
    : undefined;
}

function describeState(field: Field, wanted: boolean): string {
  const isFlag = !field.exists || typeof field.json() === 'boolean';
  return isFlag ? String(wanted) : wanted ? 'something' : 'nothing';
}

function requireAll(parts: readonly (Obstacle[] | undefined)[]): Obstacle[] | undefined {
  const known = parts.flatMap((part) => part ?? []);
  return known.length === 0 && parts.includes(undefined) ? undefined : known;
}

function requireOne(parts: readonly (Obstacle[] | undefined)[]): Obstacle[] | undefined {
  if (parts.some((part) => part?.length === 0)) return [];
  return parts.includes(undefined) ? undefined : parts[0];
}
