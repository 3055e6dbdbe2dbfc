/** Decides the `when` and `unless` of a description. */
import type { Condition, Conditional, Test } from '../../config/operator-values';
import { isWord } from '../../config/references';
import type { Unknown } from '../../manifests/field';
import { isUnknown } from '../../manifests/unknown';
import { unknownAt } from './paths';
import type { Scope } from './scope';

/** Where a template decides, the field that it fills in. */
export type Decision = boolean | Unknown;

export function decide({ when, unless }: Conditional, scope: Scope): Decision {
  const isWanted = when ? evaluate(when, scope) : true;
  if (isWanted === false || !unless) return isWanted;
  const isExcepted = evaluate(unless, scope);
  if (isExcepted === true) return false;
  return isWanted === true && isExcepted !== false ? isExcepted : isWanted;
}

function evaluate(condition: Condition, scope: Scope): Decision {
  if (!Array.isArray(condition)) return applyTests(condition, scope);
  const decisions = condition.map((tests) => applyTests(tests, scope));
  return decisions.includes(true) || (decisions.find(isUnknown) ?? false);
}

function applyTests(tests: Readonly<Record<string, Test>>, scope: Scope): Decision {
  let decision: Decision = true;
  for (const [name, test] of Object.entries(tests)) {
    const own = applyTest(name, test, scope);
    if (own === false) return false;
    if (decision === true) decision = own;
  }
  return decision;
}

function applyTest(name: string, test: Test, scope: Scope): Decision {
  const field = isWord(name) ? undefined : scope.field(name);
  const value = isWord(name) ? scope.word(name) : field?.text();
  const unknown = field && unknownAt(field);
  if (typeof test === 'object' && 'exists' in test)
    return (field?.exists ?? value !== undefined) ? test.exists : (unknown ?? !test.exists);
  if (unknown) return unknown;
  if (typeof test === 'object' && 'above' in test) {
    const bound = scope.read(String(test.above));
    return isUnknown(bound) ? bound : Number(value) > Number(bound);
  }
  const matches = (wanted: string | number | boolean): boolean => String(wanted).toLowerCase() === value?.toLowerCase();
  return Array.isArray(test) ? test.some(matches) : matches(test);
}
