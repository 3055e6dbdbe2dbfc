/** Locates the key and values of a requirement, wherever its dialect writes them. */
import { changeText, renameKey, setPart, type Edit } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import type { Span } from '../manifests/source-file';
import { isExpression, listValueFields, type Piece, type Requirement, type Spelling } from './selector';

export function getSpelling(requirement: Requirement): Spelling {
  if (requirement.spelling) return requirement.spelling;
  const { field } = requirement;
  const key = isExpression(requirement) ? getWholePiece(field.get('key'), false) : getWholePiece(field, true);
  return { key, values: listValueFields(requirement).map((value) => getWholePiece(value, false)) };
}

export function getPieceText(piece: Piece): string {
  return getTextAround(piece).slice(piece.start, piece.end);
}

export function isWholePiece(piece: Piece): boolean {
  return piece.end - piece.start === getTextAround(piece).length;
}

/** The span of a piece. It is the whole scalar if the piece is all of it, or if its characters cannot be found. */
export function getPieceSpan(piece: Piece): Span {
  const { field, isInKey, start, end } = piece;
  const span = isInKey ? field.keySpan : field.span;
  const offsets = isWholePiece(piece)
    ? []
    : alignText(getTextAround(piece), span.file.text.slice(span.start, span.end));
  const first = offsets[start];
  if (first === undefined) return span;
  return { file: span.file, start: span.start + first, end: span.start + first + end - start };
}

export function replacePiece(piece: Piece, replacement: string): Edit {
  const { field, isInKey, start, end } = piece;
  const part = { start, end, text: replacement };
  return isInKey ? renameKey(field, changeText(field.key, [part])) : setPart(field, part);
}

/** Where each character of a value is in its source, which adds quotes, escapes and the indentation of folded lines. */
function alignText(text: string, source: string): number[] {
  const offsets: number[] = [];
  let at = /^(?:["']|[|>].*\n)/.exec(source)?.[0].length ?? 0;
  const isSame = (a: string, b: string): boolean => a === b || (/\s/.test(a) && /\s/.test(b));
  for (let index = 0; index < text.length; index += 1) {
    while (at < source.length && !isSame(source.charAt(at), text.charAt(index))) at += 1;
    if (at === source.length) return [];
    offsets.push(at);
    at += 1;
  }
  return offsets;
}

export function getWholePiece(field: Field, isInKey: boolean): Piece {
  return { field, isInKey, start: 0, end: getTextAround({ field, isInKey }).length };
}

function getTextAround({ field, isInKey }: Pick<Piece, 'field' | 'isInKey'>): string {
  return isInKey ? field.key : (field.text() ?? '');
}
