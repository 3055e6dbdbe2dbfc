/** The words of a requirement, wherever its dialect spells them. */
import { rename, set, type Edit } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import type { Span } from '../manifests/source-file';
import { isExpression, valueFields, type Piece, type Requirement, type Spelling } from './selector';

export function spellingOf(requirement: Requirement): Spelling {
  if (requirement.spelling) return requirement.spelling;
  const { field } = requirement;
  const key = isExpression(requirement) ? wholeOf(field.get('key'), false) : wholeOf(field, true);
  return { key, values: valueFields(requirement).map((value) => wholeOf(value, false)) };
}

export function textOfPiece(piece: Piece): string {
  return textAround(piece).slice(piece.start, piece.end);
}

/** The whole scalar, where the piece is all of it, or where escapes or folded lines move its characters. */
export function spanOfPiece(piece: Piece): Span {
  const { field, isInKey, start, end } = piece;
  const [span, text] = [isInKey ? field.keySpan : field.span, textAround(piece)];
  const offset = end - start === text.length ? -1 : span.file.text.slice(span.start, span.end).indexOf(text);
  return offset === -1 ? span : { file: span.file, start: span.start + offset + start, end: span.start + offset + end };
}

export function replacePiece(piece: Piece, replacement: string): Edit {
  const text = textAround(piece);
  const changed = text.slice(0, piece.start) + replacement + text.slice(piece.end);
  return piece.isInKey ? rename(piece.field, changed) : set(piece.field, changed);
}

function wholeOf(field: Field, isInKey: boolean): Piece {
  return { field, isInKey, start: 0, end: textAround({ field, isInKey }).length };
}

function textAround({ field, isInKey }: Pick<Piece, 'field' | 'isInKey'>): string {
  return isInKey ? field.key : (field.text() ?? '');
}
