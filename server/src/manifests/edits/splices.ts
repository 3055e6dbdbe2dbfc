import { groupBy } from '../../util/collections';
import { getText } from '../documents';
import { Field, type Step } from '../field';
import { runWithinLimits } from '../limits';
import { toJson } from '../nodes';
import { parseFile, type Document } from '../parse';
import { isEncrypted } from '../sops';
import { applySplices, type SourceFile, type Splice } from '../source-file';
import { EditDraft, isSameValue } from './draft';
import { appendItem, type Edit, type Value } from './edit';
import { locateEdit } from './locate';
import { Page } from './page';
import { addDocuments, writeDraft } from './write';

interface DocumentRevision {
  readonly draft: EditDraft;
  /** The draft without the edits behind an alias. Those need no text of their own if the anchor gets the same edit. */
  readonly direct: EditDraft;
  readonly written: Value | undefined;
  readonly added: Value[];
}

/**
 * The text changes for a set of edits, which leave every other character as it is. Undefined when one of them cannot
 * be written safely: its value is computed or unknown, an alias shares it, or SOPS has encrypted its document.
 */
export function toSplices(edits: readonly Edit[]): Splice[] | undefined {
  const revisions = new Map<Document, DocumentRevision>();
  for (const edit of edits.map(adaptToVariable)) if (!edit || !recordEdit(edit, revisions)) return undefined;
  const splices: Splice[] = [];
  for (const [document, revision] of sortInnermostFirst(revisions)) {
    const written =
      rewriteDocument(document, revision, revision.direct) ?? rewriteDocument(document, revision, revision.draft);
    if (!written) return undefined;
    splices.push(...written);
  }
  return splices;
}

/**
 * Adapts an edit whose field is filled from a variable. Undefined if it would remove the variable's definition, or make
 * it something other than a string.
 */
function adaptToVariable(edit: Edit): Edit | undefined {
  const { node, entry } = edit.field;
  if (node?.kind !== 'scalar' || !node.isVariable) return edit;
  if (edit.action === 'set') return typeof edit.value === 'object' ? undefined : { ...edit, value: String(edit.value) };
  return entry && (edit.action === 'rename' || edit.action === 'remove') ? edit : undefined;
}

/** Puts embedded documents first: one can end where its outer document grows, and its new lines must come first. */
function sortInnermostFirst(revisions: ReadonlyMap<Document, DocumentRevision>): [Document, DocumentRevision][] {
  return [...groupBy([...revisions], ([{ span }]) => span.file).values()].flatMap((ofFile) =>
    ofFile.sort(([a], [b]) => a.span.end - b.span.end || b.span.start - a.span.start),
  );
}

function recordEdit(edit: Edit, revisions: Map<Document, DocumentRevision>): boolean {
  const location = locateEdit(edit);
  if (!location?.document.root || isEncrypted(location.document.root)) return false;
  const { document, steps, isBorrowed } = location;
  const root = Field.root(location.document.root);
  const revision = revisions.get(document) ?? {
    draft: new EditDraft(root),
    direct: new EditDraft(root),
    written: root.json(),
    added: [],
  };
  revisions.set(document, revision);
  const { draft, direct, written, added } = revision;
  const recordAt = (path: readonly Step[], change: Edit): boolean => {
    if (!isBorrowed) direct.record(path, change, written);
    return draft.record(path, change, written);
  };
  if (edit.action !== 'add-document') return recordAt(steps, edit);
  // An object inside a wrapper can have no siblings, so the new object follows the wrapper.
  if (typeof steps.at(-1) !== 'number') return added.push(edit.value) > 0;
  return recordAt(steps.slice(0, -1), appendItem(root, edit.value));
}

function rewriteDocument(
  { span }: Document,
  { draft, added }: DocumentRevision,
  toWrite: EditDraft,
): Splice[] | undefined {
  const page = new Page(span, draft.field);
  const splices = joinSplices([...writeDraft(page, toWrite), ...addDocuments(page, added)]);
  if (!splices || splices.some(({ text }) => /^[^#\n]*‹/m.test(text))) return undefined;
  const values = [draft.value() ?? null, ...added];
  const expected = page.isJson && added.length > 0 ? [{ apiVersion: 'v1', kind: 'List', items: values }] : values;
  const shifted = splices.map((splice) => ({
    ...splice,
    start: splice.start - span.start,
    end: splice.end - span.start,
  }));
  const file = { ...span.file, text: applySplices(getText(span), shifted) };
  // Reading the result back is what rules out a change to an anchor that is in use, or a merged key that reappears.
  return isSameValue(findValues(file), expected) ? splices : undefined;
}

function findValues(file: SourceFile): Value | undefined {
  const documents = runWithinLimits(() => parseFile(file));
  if (!documents || documents.some(({ incomplete }) => incomplete)) return undefined;
  return documents.map(({ root }) => (root ? toJson(root) : null));
}

/** Sorts splices and joins those that touch, so that no editor can reorder them. Undefined if two overlap. */
function joinSplices(splices: readonly Splice[]): Splice[] | undefined {
  const result: Splice[] = [];
  for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const last = result.at(-1);
    if (last && splice.start < last.end) return undefined;
    if (last?.end === splice.start) result.splice(-1, 1, { ...last, end: splice.end, text: last.text + splice.text });
    else result.push(splice);
  }
  return result.filter(({ start, end, text }) => start < end || text !== '');
}
