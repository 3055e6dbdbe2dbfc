/** Choices of pods that no label selector can express: alternatives, negations, parts of a value, service accounts. */
import type { Labels } from '../kubernetes/labels';
import { describeRequirement, satisfies, type Operator, type Requirement, type Spelling } from '../kubernetes/selector';
import { every, not, some, toTruth, type Truth } from '../kubernetes/truth';
import type { Doubt } from '../manifests/doubt';
import { isLiteral } from '../manifests/placeholders';

/** Whose labels a condition asks about: a pod's own, or those of its namespace or its service account. */
export type Holder = 'pod' | 'namespace' | 'account';

/** A service account has its name under this key, as a namespace has under `kubernetes.io/metadata.name`. */
export const ACCOUNT_NAME = 'name of the account';

export type Condition =
  | { readonly test: 'all' | 'any'; readonly parts: readonly Condition[] }
  | { readonly test: 'not'; readonly part: Condition }
  | { readonly test: 'label'; readonly of: Holder; readonly requirement: Requirement }
  | {
      readonly test: TextTest;
      readonly of: Holder;
      readonly key: string;
      readonly value: string;
      readonly spelling?: Spelling;
    }
  | { readonly test: 'unknown'; readonly doubt: Doubt };

const TEXT_TESTS = {
  contains: (text: string, part: string): boolean => text.includes(part),
  'starts with': (text: string, part: string): boolean => text.startsWith(part),
  'ends with': (text: string, part: string): boolean => text.endsWith(part),
};
export type TextTest = keyof typeof TEXT_TESTS;

const OPPOSITES: Readonly<Record<Operator, Operator>> = {
  In: 'NotIn',
  NotIn: 'In',
  Exists: 'DoesNotExist',
  DoesNotExist: 'Exists',
};

/** A condition that needs all of its parts. With no parts, it holds for everything. */
export function allOf(parts: readonly Condition[]): Condition {
  return joinConditions('all', parts);
}

/** A condition that needs one of its parts. With no parts, it holds for nothing. */
export function anyOf(parts: readonly Condition[]): Condition {
  return joinConditions('any', parts);
}

export function negateCondition(condition: Condition): Condition {
  if (condition.test === 'not') return condition.part;
  if ('parts' in condition && condition.parts.length === 0) return condition.test === 'all' ? anyOf([]) : allOf([]);
  if (condition.test !== 'label' || !condition.requirement.operator) return { test: 'not', part: condition };
  return {
    ...condition,
    requirement: { ...condition.requirement, operator: OPPOSITES[condition.requirement.operator] },
  };
}

function joinConditions(test: 'all' | 'any', parts: readonly Condition[]): Condition {
  const flat = parts.flatMap((part) => ('parts' in part && part.test === test ? part.parts : [part]));
  return flat.length === 1 && flat[0] ? flat[0] : { test, parts: flat };
}

export function testCondition(condition: Condition, labelsOf: (holder: Holder) => Labels): Truth {
  switch (condition.test) {
    case 'all':
      return every(condition.parts, (part) => testCondition(part, labelsOf));
    case 'any':
      return some(condition.parts, (part) => testCondition(part, labelsOf));
    case 'not':
      return not(testCondition(condition.part, labelsOf));
    case 'label':
      return satisfies(condition.requirement, labelsOf(condition.of));
    case 'unknown':
      return 'unknown';
    default: {
      const labels = labelsOf(condition.of);
      const label = labels.get(condition.key);
      if (!label) return labels.mayHave(condition.key) ? 'unknown' : 'no';
      if (!isLiteral(label.value + condition.value)) return 'unknown';
      const truth = toTruth(TEXT_TESTS[condition.test](label.value, condition.value));
      return truth === 'yes' && label.optional ? 'unknown' : truth;
    }
  }
}

/** The simple conditions that a condition is made of. */
export function listLeaves(condition: Condition | undefined): Condition[] {
  if (!condition) return [];
  if ('parts' in condition) return condition.parts.flatMap(listLeaves);
  return condition.test === 'not' ? listLeaves(condition.part) : [condition];
}

export function describeCondition(condition: Condition): string {
  const nested = (part: Condition): string =>
    'parts' in part ? `(${describeCondition(part)})` : describeCondition(part);
  const whose = 'of' in condition && condition.of !== 'pod' ? `${condition.of}: ` : '';
  switch (condition.test) {
    case 'all':
      return condition.parts.map(nested).join(' and ') || 'anything';
    case 'any':
      return condition.parts.map(nested).join(' or ') || 'nothing';
    case 'not':
      return `not ${nested(condition.part)}`;
    case 'label':
      return whose + describeRequirement(condition.requirement).replace(ACCOUNT_NAME, 'name');
    case 'unknown':
      return 'something unknown';
    default:
      return `${whose}${condition.key} ${condition.test} ${condition.value}`;
  }
}
