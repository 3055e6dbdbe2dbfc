/** Leads from a place in Helm's output to the value that it is a copy of. */
import type { Edit } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import type { Span } from '../../manifests/source-file';
import { isFetchedPath } from '../remote';
import { listStepsTo } from './expressions';
import { pairChildren, type Passage } from './passages';

type OutputAndValue = readonly [output: Field, value: Field];

/** The paths of an object's name. A finding there is about the whole object, and so is not led to a value. */
const NAMES = /^metadata\.name(space)?$/;

export function findOrigin(passages: readonly Passage[], span: Span): Span | undefined {
  const holds = ([{ fullSpan }]: OutputAndValue): boolean => fullSpan.start <= span.start && span.end <= fullSpan.end;
  const [output, value] = listPairsIn(passages.filter(({ output }) => !NAMES.test(output.path))).findLast(holds) ?? [];
  if (!output || !value) return undefined;
  const origin = output.entry?.start === span.start ? value.keySpan : value.span;
  return isFetchedPath(origin.file.path) ? undefined : origin;
}

/** Turns an edit of the output into the same edit of the values. Only a trial shows whether it has that effect. */
export function redirectEdit(passages: readonly Passage[], edit: Edit): Edit | undefined {
  let anchor = edit.field;
  while (!anchor.node && anchor.parent) anchor = anchor.parent;
  const { node } = anchor;
  const isAnchor = (output: Field): boolean => output.node?.start === node?.start && output.node?.kind === node?.kind;
  const below = listStepsTo(edit.field).slice(listStepsTo(anchor).length);
  if (edit.action === 'add-document' || node?.derived) return undefined;
  const [output, value] = listPairsIn(passages).find(([each]) => isAnchor(each)) ?? [];
  if (output && value) {
    // The key of a passage is written in the template, so no edit of the values can remove or rename it.
    const isOwnKey = below.length === 0 && passages.some((each) => each.output === output);
    if (isOwnKey && (edit.action === 'remove' || edit.action === 'rename')) return undefined;
    return { ...edit, field: value.get(...below) };
  }
  const part = passages.findLast((each) => isAnchor(each.output));
  if (!part) return undefined;
  if (below.length > 0) return { ...edit, field: part.value.get(...below) };
  const [index, count] = [edit.action === 'insert' ? edit.index - part.offset : -1, part.value.items().length];
  if (edit.action === 'insert' && index >= 0 && index < count) return { ...edit, field: part.value, index };
  return edit.action === 'append' ? { ...edit, field: part.value } : undefined;
}

/** Every field of some passages with the value that it copies, parents before children. */
function listPairsIn(passages: readonly Passage[]): OutputAndValue[] {
  const withThoseBelow = ([output, value]: OutputAndValue): OutputAndValue[] => [
    [output, value],
    ...pairChildren({ output, value, offset: 0 }).flatMap(withThoseBelow),
  ];
  return passages.flatMap((passage) =>
    (passage.isPart ? pairChildren(passage) : [[passage.output, passage.value] as const]).flatMap(withThoseBelow),
  );
}
