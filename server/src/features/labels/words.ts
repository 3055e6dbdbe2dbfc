/** The keys and values of labels and selectors, as pieces of text that a cursor can stand on. */
import { readLabels, type Label } from '../../kubernetes/labels';
import type { Piece, Requirement } from '../../kubernetes/selector';
import { getPieceSpan, getPieceText, getSpelling, getWholePiece } from '../../kubernetes/spelling';
import { getType } from '../../manifests/resource';
import { toVisibleSpan, type Span } from '../../manifests/source-file';
import type { Subject } from '../../model/model';
import { listRequirements, listSelectors } from '../selectors/written';
import { isAt, listSubjectsAt, type CursorPlace } from '../view';

export interface LabelWord {
  readonly key: string;
  /** The label's value. Undefined when the word is the key. */
  readonly value: string | undefined;
  readonly piece: Piece;
  /** The piece is a whole selector, as in `app=api,tier!=db`. */
  readonly isInSelectorText?: boolean;
}

export function getWordSpan({ piece }: LabelWord): Span {
  return getPieceSpan(piece);
}

/** An id that is equal for one piece of text, however many objects and environments are built from it. */
export function getWordId({ piece: { field, isInKey, start: offset } }: LabelWord): string {
  const { file, start } = toVisibleSpan(isInKey ? field.keySpan : field.span);
  return `${offset} ${start} ${file.path}`;
}

/** The key and the value of a label. One that an operator adds has no words. */
export function listLabelWords({ key, value, origin: field }: Label): LabelWord[] {
  if (typeof field === 'string') return [];
  return [
    { key, value: undefined, piece: getWholePiece(field, true) },
    { key, value, piece: getWholePiece(field, false) },
  ];
}

/** The key and the values of a requirement. A key that the text only implies has no word. */
export function listRequirementWords(requirement: Requirement): LabelWord[] {
  const { key } = requirement;
  const spelling = getSpelling(requirement);
  return [
    ...(spelling.key ? [{ key, value: undefined, piece: spelling.key }] : []),
    ...spelling.values.map((piece) => ({ key, value: getPieceText(piece), piece })),
  ];
}

/** The labels of a resource that selectors can see. */
function listVisibleLabels({ resource, prediction }: Subject): readonly Label[] {
  return ['Namespace', 'Service'].includes(getType(resource))
    ? readLabels(resource.root.get('metadata', 'labels'))
    : (prediction.pods ?? []).flatMap(({ labels }) => labels.all);
}

export function findWordAt(place: CursorPlace): LabelWord | undefined {
  return listSubjectsAt(place)
    .flatMap((subject) => [
      ...listVisibleLabels(subject).flatMap(listLabelWords),
      ...listSelectors(subject, place.model).flatMap(listRequirements).flatMap(listRequirementWords),
    ])
    .find((word) => isAt(place, getWordSpan(word)));
}
