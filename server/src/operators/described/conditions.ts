/** Decides the `when` and `unless` of a description. */
import type { Conditional, FieldCondition, Test } from '../../config/operator-values';
import { isWord } from '../../config/references';
import type { Unknown } from '../../manifests/field';
import { isUnknown } from '../../manifests/unknown';
import type { Bindings } from './bindings';
import { findUnknownAt } from './paths';

/** Whether a condition holds, or the templated field that decides it. */
export type ConditionResult = boolean | Unknown;

export function decideConditional({ when, unless }: Conditional, bindings: Bindings): ConditionResult {
  const isWanted = when ? evaluateCondition(when, bindings) : true;
  if (isWanted === false || !unless) return isWanted;
  const isExcepted = evaluateCondition(unless, bindings);
  if (isExcepted === true) return false;
  return isWanted === true && isExcepted !== false ? isExcepted : isWanted;
}

function evaluateCondition(condition: FieldCondition, bindings: Bindings): ConditionResult {
  if (!Array.isArray(condition)) return applyTests(condition, bindings);
  const decisions = condition.map((tests) => applyTests(tests, bindings));
  return decisions.includes(true) || (decisions.find(isUnknown) ?? false);
}

function applyTests(tests: Readonly<Record<string, Test>>, bindings: Bindings): ConditionResult {
  let decision: ConditionResult = true;
  for (const [name, test] of Object.entries(tests)) {
    const own = applyTest(name, test, bindings);
    if (own === false) return false;
    if (decision === true) decision = own;
  }
  return decision;
}

function applyTest(name: string, test: Test, bindings: Bindings): ConditionResult {
  const field = isWord(name) ? undefined : bindings.field(name);
  const value = isWord(name) ? bindings.word(name) : field?.text();
  const unknown = field && findUnknownAt(field);
  if (typeof test === 'object' && 'exists' in test)
    return (field?.exists ?? value !== undefined) ? test.exists : (unknown ?? !test.exists);
  if (unknown) return unknown;
  if (typeof test === 'object' && 'above' in test) {
    const bound = bindings.read(String(test.above));
    return isUnknown(bound) ? bound : Number(value) > Number(bound);
  }
  const matches = (wanted: string | number | boolean): boolean => String(wanted).toLowerCase() === value?.toLowerCase();
  return Array.isArray(test) ? test.some(matches) : matches(test);
}
