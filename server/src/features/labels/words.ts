/** The keys and values of labels and selectors, as pieces of text that a cursor can stand on. */
import { writtenLabels, type Label } from '../../kubernetes/labels';
import { isExpression, valueFields, type Requirement } from '../../kubernetes/selector';
import type { Field } from '../../manifests/field';
import { typeOf } from '../../manifests/resource';
import { visibleSpan, type Span } from '../../manifests/source-file';
import type { Subject } from '../../model/prediction';
import { selectorsOf } from '../selectors';
import { isAt, subjectsAt, type Place } from '../view';

export interface Word {
  readonly key: string;
  /** Undefined when the word is the key. */
  readonly value: string | undefined;
  readonly field: Field;
  /** It is spelt by the key of the field, and not by its value. */
  readonly isMapKey: boolean;
  /** The field holds a whole selector, as in `app=api,tier!=db`. */
  readonly isInSelectorText?: boolean;
}

export function spanOf({ field, isMapKey }: Word): Span {
  return isMapKey ? field.keySpan : field.span;
}

/** Equal for one piece of text, however many objects and environments are built from it. */
export function idOf(word: Word): string {
  const { file, start } = visibleSpan(spanOf(word));
  return `${start} ${file.path}`;
}

/** The key and the value. A label that an operator adds has no words. */
export function labelWords({ key, value, origin: field }: Label): Word[] {
  if (typeof field === 'string') return [];
  return [
    { key, value: undefined, field, isMapKey: true },
    { key, value, field, isMapKey: false },
  ];
}

export function requirementWords(requirement: Requirement): Word[] {
  const { key, field } = requirement;
  const isMapKey = !isExpression(requirement);
  return [
    { key, value: undefined, field: isMapKey ? field : field.get('key'), isMapKey },
    ...valueFields(requirement).map((item) => ({ key, value: item.text() ?? '', field: item, isMapKey: false })),
  ];
}

/** The labels of a resource that selectors can see. */
function visibleLabels({ resource, prediction }: Subject): readonly Label[] {
  return ['Namespace', 'Service'].includes(typeOf(resource))
    ? writtenLabels(resource.root.get('metadata', 'labels'))
    : (prediction.pods ?? []).flatMap(({ labels }) => labels.all);
}

export function wordAt(place: Place): Word | undefined {
  return subjectsAt(place)
    .flatMap((subject) => [
      ...visibleLabels(subject).flatMap(labelWords),
      ...selectorsOf(subject, place.model).flatMap(({ selector }) => selector.requirements.flatMap(requirementWords)),
    ])
    .find((word) => isAt(place, spanOf(word)));
}
