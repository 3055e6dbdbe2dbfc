import type { Field } from '../manifests/field';
import { isLiteral } from '../manifests/placeholders';
import { toLabelValue, type LabelMap, type Labels } from './labels';
import { every, isSameText, not, some, type Truth } from './truth';

export const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;
export type Operator = (typeof OPERATORS)[number];

/** One condition of a selector. An entry of `matchLabels` is `In` with one value. */
export interface Requirement {
  readonly key: string;
  /** The operator. Undefined when the written one is not valid, which leaves the requirement undecided. */
  readonly operator: Operator | undefined;
  readonly values: readonly string[];
  /** The entry of `matchLabels`, or the item of `matchExpressions`. */
  readonly field: Field;
  /** Where the key and values are written, for a dialect that does not use the layout of a label selector. */
  readonly spelling?: Spelling;
}

export interface Spelling {
  /** Where the key is written. Undefined where the text only implies it. */
  readonly key: Piece | undefined;
  readonly values: readonly Piece[];
}

/** A part of the value of a field or of its key, as `app` is of `k8s:app` and of `app == 'web'`. */
export interface Piece {
  readonly field: Field;
  readonly isInKey: boolean;
  /** Offsets into that value or key, without its quotes. */
  readonly start: number;
  readonly end: number;
}

export interface Selector {
  /** A selector with no requirements selects everything. */
  readonly requirements: readonly Requirement[];
  readonly field: Field;
}

/** Reads `matchLabels` and `matchExpressions`. */
export function readSelector(field: Field): Selector {
  const expressions = field
    .get('matchExpressions')
    .items()
    .map((item) => ({
      key: item.get('key').text() ?? '',
      operator: OPERATORS.find((operator) => operator === item.get('operator').text()),
      values: item.get('values').texts().map(toLabelValue),
      field: item,
    }));
  return { requirements: readLabelSelector(field.get('matchLabels')).requirements.concat(expressions), field };
}

/** Reads a plain map of labels, as a Service has. */
export function readLabelSelector(field: Field): Selector {
  const requirements = field.entries().map((entry): Requirement => ({
    key: entry.key,
    operator: 'In',
    values: [toLabelValue(entry.text() ?? '')],
    field: entry,
  }));
  return { requirements, field };
}

/** A selector that an operator derives, attributed to the field that causes it. */
export function makeSelector(labels: LabelMap, field: Field): Selector {
  return {
    requirements: Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value], field })),
    field,
  };
}

export function matches(selector: Pick<Selector, 'requirements'>, labels: Labels): Truth {
  return every(selector.requirements, (requirement) => satisfies(requirement, labels));
}

export function satisfies({ key, operator, values }: Requirement, labels: Labels): Truth {
  if (operator === undefined || !isLiteral(key)) return 'unknown';
  const label = labels.get(key);
  let found: Truth;
  if (!label) found = labels.mayHave(key) ? 'unknown' : 'no';
  else if (operator === 'Exists' || operator === 'DoesNotExist') found = 'yes';
  else found = some(values, (value) => isSameText(value, label.value));
  if (found === 'yes' && label?.optional) found = 'unknown';
  return operator === 'In' || operator === 'Exists' ? found : not(found);
}

/** Whether a requirement asks for a label to be present, rather than absent. */
export function isPositive({ operator }: Requirement): boolean {
  return operator === 'In' || operator === 'Exists';
}

export function isExpression({ field }: Requirement): boolean {
  return typeof field.step === 'number';
}

/** The fields that hold a requirement's values, in their order. */
export function listValueFields(requirement: Requirement): Field[] {
  return isExpression(requirement) ? requirement.field.get('values').items() : [requirement.field];
}

/** Describes a requirement in the syntax of `kubectl get -l`. */
export function describeRequirement({ key, operator, values }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (values.length === 1) return `${key}${operator === 'NotIn' ? '!=' : '='}${values.join()}`;
  return `${key} ${operator === 'NotIn' ? 'notin' : 'in'} (${values.join(', ')})`;
}

export function describeSelector({ requirements }: Selector): string {
  return requirements.map(describeRequirement).join(', ');
}
