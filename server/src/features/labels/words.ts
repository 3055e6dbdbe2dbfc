/** The keys and values of labels and selectors, as pieces of text that a cursor can stand on. */
import { writtenLabels, type Label } from '../../kubernetes/labels';
import type { Piece, Requirement } from '../../kubernetes/selector';
import { spanOfPiece, spellingOf, textOfPiece, wholeOf } from '../../kubernetes/spelling';
import { typeOf } from '../../manifests/resource';
import { visibleSpan, type Span } from '../../manifests/source-file';
import type { Subject } from '../../model/model';
import { requirementsOf, selectorsOf } from '../selectors';
import { isAt, subjectsAt, type Place } from '../view';

export interface Word {
  readonly key: string;
  /** Undefined when the word is the key. */
  readonly value: string | undefined;
  readonly piece: Piece;
  /** The piece is a whole selector, as in `app=api,tier!=db`. */
  readonly isInSelectorText?: boolean;
}

export function spanOf({ piece }: Word): Span {
  return spanOfPiece(piece);
}

/** Equal for one piece of text, however many objects and environments are built from it. */
export function idOf({ piece: { field, isInKey, start: offset } }: Word): string {
  const { file, start } = visibleSpan(isInKey ? field.keySpan : field.span);
  return `${offset} ${start} ${file.path}`;
}

/** The key and the value. A label that an operator adds has no words. */
export function labelWords({ key, value, origin: field }: Label): Word[] {
  if (typeof field === 'string') return [];
  return [
    { key, value: undefined, piece: wholeOf(field, true) },
    { key, value, piece: wholeOf(field, false) },
  ];
}

/** A key that the text only implies has no word. */
export function requirementWords(requirement: Requirement): Word[] {
  const { key } = requirement;
  const spelling = spellingOf(requirement);
  return [
    ...(spelling.key ? [{ key, value: undefined, piece: spelling.key }] : []),
    ...spelling.values.map((piece) => ({ key, value: textOfPiece(piece), piece })),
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
      ...selectorsOf(subject, place.model).flatMap(requirementsOf).flatMap(requirementWords),
    ])
    .find((word) => isAt(place, spanOf(word)));
}
