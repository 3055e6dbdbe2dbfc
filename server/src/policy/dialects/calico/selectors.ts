/** Lowers selector expressions, with the labels that Calico adds, to requirements and conditions. */
import { Labels, makeAddedLabels, NAMESPACE_NAME_LABEL } from '../../../kubernetes/labels';
import type { Operator, Piece, Requirement } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import { doubtUnknown } from '../../../manifests/unknown';
import {
  ACCOUNT_NAME,
  allOf,
  anyOf,
  negateCondition,
  testCondition,
  type Condition,
  type Holder,
} from '../../condition';
import type { PodsPeer } from '../../policy';
import { parseExpression, type LabelComparison, type SelectorExpression, type SelectorWord } from './expression';

export const NAME_LABEL = 'projectcalico.org/name';
const ORCHESTRATOR_LABEL = 'projectcalico.org/orchestrator';
const ORCHESTRATOR = Labels.NONE.with(makeAddedLabels('Calico', { [ORCHESTRATOR_LABEL]: 'k8s' }));

const NAME_KEYS = { namespace: NAMESPACE_NAME_LABEL, account: ACCOUNT_NAME } as const;

/** The keys under which a pod inherits the name and the labels of its namespace and its service account. */
export const INHERITED = [
  { of: 'namespace', name: 'projectcalico.org/namespace', prefix: 'pcns.' },
  { of: 'account', name: 'projectcalico.org/serviceaccount', prefix: 'pcsa.' },
] as const;

/** What a selector is tried on. Network sets and host endpoints may lack a namespace, and have no orchestrator. */
export type SelectorSubjects = 'pods' | 'others';

export interface SelectorPlace {
  readonly resource: Resource;
  readonly field: Field;
  /** Whose labels the selector names. */
  readonly of: Holder;
  readonly subjects: SelectorSubjects;
}

/** Whether a field is set. Calico cannot tell an empty text from a missing one. */
export function isWritten(field: Field): boolean {
  return field.exists && field.text() !== '';
}

/** Turns a selector into a condition. A missing selector holds for everything. */
export function lowerSelector(place: SelectorPlace): Condition {
  const { resource, field } = place;
  if (!isWritten(field)) return allOf([]);
  const parsed = parseExpression(field.string() ?? '?');
  if (parsed.kind !== 'fault') return lowerExpression(parsed, place);
  if (field.unknown) return { test: 'unknown', doubt: doubtUnknown(field.unknown, resource) };
  const cause = `The selector at ${field.path} of ${resource.kind} "${resource.name}" cannot be read: ${parsed.reason}.`;
  return { test: 'unknown', doubt: { cause, remedy: 'Write it more plainly.', at: field.span } };
}

export function lowerExpression(expression: SelectorExpression, place: SelectorPlace): Condition {
  switch (expression.kind) {
    case 'and':
      return allOf(expression.parts.map((part) => lowerExpression(part, place)));
    case 'or':
      return anyOf(expression.parts.map((part) => lowerExpression(part, place)));
    case 'not':
      return negateCondition(lowerExpression(expression.part, place));
    case 'all':
      return place.of === 'pod' ? allOf([]) : hasHolder(place.of, place);
    case 'global':
      return place.of === 'namespace' ? negateCondition(hasHolder(place.of, place)) : allOf([]);
    case 'template':
      return { test: 'unknown', doubt: doubtUnknown({ templated: place.field }, place.resource) };
    case 'comparison':
      return lowerComparison(expression, place);
  }
}

/**
 * Makes a peer of a condition. Its plain requirements become selectors, so that indexes and typo checks can use them.
 * @param owner The map that holds `selector` and `namespaceSelector`.
 * @param namespace The only namespace that the peer looks in, if it is confined to one.
 */
export function choosePods(condition: Condition, resource: Resource, owner: Field, namespace?: string): PodsPeer {
  const conjuncts = condition.test === 'all' ? condition.parts : [condition];
  const [labelsAt, namespacesAt] = [owner.get('selector'), owner.get('namespaceSelector')];
  const found: Record<'pod' | 'namespace', Requirement[]> = { pod: [], namespace: [] };
  const rest = conjuncts.filter((part) => {
    if (part.test !== 'label' || part.of === 'account') return true;
    if (part.of === 'namespace' ? namespace !== undefined : part.requirement.field.key !== 'selector') return true;
    found[part.of].push(part.requirement);
    return false;
  });
  return {
    kind: 'pods',
    resource,
    podSelector: isWritten(labelsAt) ? { requirements: found.pod, field: labelsAt } : undefined,
    scope: namespace ?? {
      requirements: found.namespace,
      field: isWritten(namespacesAt) ? namespacesAt : (found.namespace[0]?.field ?? namespacesAt),
    },
    condition: rest.length > 0 ? allOf(rest) : undefined,
    field: owner,
    skipsHostNetwork: true,
  };
}

export function requireLabel(of: Holder, key: string, operator: Operator, values: string[], field: Field): Condition {
  return { test: 'label', of, requirement: { key, operator, values, field, spelling: { key: undefined, values: [] } } };
}

function hasHolder(of: keyof typeof NAME_KEYS, { field, subjects }: SelectorPlace): Condition {
  return subjects === 'pods' ? allOf([]) : requireLabel(of, NAME_KEYS[of], 'Exists', [], field);
}

function lowerComparison({ operator, key: written, values: words }: LabelComparison, place: SelectorPlace): Condition {
  const { field, subjects } = place;
  const { of, key, word } = resolveKey(written, place.of);
  if (operator === 'Exists' && !word && of !== 'pod') return hasHolder(of, place);
  const pieceOf = ({ start, end }: SelectorWord): Piece => ({ field, isInKey: false, start, end });
  const spelling = { key: word && pieceOf(word), values: words.map(pieceOf) };
  const values = words.map(({ text }) => text);
  const condition: Condition =
    operator === 'In' || operator === 'NotIn' || operator === 'Exists'
      ? { test: 'label', of, requirement: { key, operator, values, field, spelling } }
      : { test: operator, of, key, value: values.join(), spelling };
  if (subjects !== 'pods' || of !== 'pod' || key !== ORCHESTRATOR_LABEL) return condition;
  const truth = testCondition(condition, () => ORCHESTRATOR);
  return truth === 'unknown' ? condition : (truth === 'yes' ? allOf : anyOf)([]);
}

/** The label that a key stands for. `word` is its text, unless the key is one of Calico's own names. */
export function resolveKey(word: SelectorWord, of: Holder): { of: Holder; key: string; word?: SelectorWord } {
  const { text, start, end } = word;
  if (of !== 'pod') return text === NAME_LABEL ? { of, key: NAME_KEYS[of] } : { of, key: text, word };
  const inherited = INHERITED.find(({ name, prefix }) => text === name || text.startsWith(prefix));
  if (!inherited) return { of, key: text, word };
  if (text === inherited.name) return { of: inherited.of, key: NAME_KEYS[inherited.of] };
  const { length } = inherited.prefix;
  return resolveKey({ text: text.slice(length), start: start + length, end }, inherited.of);
}
