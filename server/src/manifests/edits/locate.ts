/**
 * An edit names a field of a built object, which Kustomize may have put together from many files. The text can only
 * be changed through the document that spells it.
 */
import { listDocumentSpans } from '../documents';
import { Field, type Step } from '../field';
import { runWithinLimits } from '../limits';
import { parseBlock, parseSpan, type Document } from '../parse';
import type { SourceFile, Span } from '../source-file';
import type { Edit } from './edit';

export interface EditLocation {
  readonly document: Document;
  readonly steps: readonly Step[];
  /** The value is reached through an alias or a merge key, and is written at the anchor. */
  readonly isBorrowed?: boolean;
}

/** Cached, so that edits of one document find the same `Document`, and the fixes of one file share the parsing. */
const knownSpans = new WeakMap<SourceFile, readonly Span[]>();
const knownDocuments = new WeakMap<Span, readonly Document[]>();

export function locateEdit(edit: Edit): EditLocation | undefined {
  const location = locateField(edit);
  if (location || edit.action !== 'add-document' || !edit.field.parent) return location;
  // An object that is embedded as text can have no siblings, so the new object follows the one that embeds it.
  let holder = edit.field;
  while (holder.parent) holder = holder.parent;
  return locateField({ ...edit, field: holder });
}

function locateField({ field: target, action }: Edit): EditLocation | undefined {
  const chain: Field[] = [];
  for (let field: Field | undefined = target; field; field = field.parent) chain.unshift(field);
  const isAddition = action === 'set' && !target.node;
  // Stop at an alias or a merge key: the value behind it is written elsewhere, and the edit belongs at this use.
  const at = chain.findIndex((field, depth) => {
    const next = chain[depth + 1];
    return (
      field.node?.alias !== undefined ||
      !next?.node ||
      next.entry?.merged ||
      (isAddition && isUnwritten(chain.slice(depth + 1)))
    );
  });
  const field = chain[at];
  if (!field?.node) return undefined;
  const entry = field === target && (action === 'rename' || action === 'remove') ? field.entry : undefined;
  if (!entry && field.node.derived) return undefined;
  const span = entry ?? field.node.alias ?? field.node;
  const isSame = (written: Field): boolean =>
    entry
      ? written.entry?.start === entry.start && written.key === entry.key
      : written.node?.kind === field.node?.kind && (written.node?.alias ?? written.node)?.start === span.start;
  const { file } = span;
  const spans = knownSpans.get(file) ?? [...listDocumentSpans(file)];
  knownSpans.set(file, spans);
  const outer = spans.findLast((candidate) => holds(candidate, span));
  const found = outer && searchDocuments(outer, (whole) => [parseSpan(whole)], { span, isSame });
  // A new document would end the block that holds an inline patch.
  if (!found || (action === 'add-document' && found.document.span !== outer)) return undefined;
  const isBorrowed = (!entry && field.node.alias !== undefined) || chain[at + 1]?.entry?.merged;
  return { ...found, steps: [...found.steps, ...chain.slice(at + 1).map(({ step }) => step)], isBorrowed };
}

/** Whether each field is absent, or a map that only a build created (as `commonLabels` does), and so is in no file. */
function isUnwritten(fields: readonly Field[]): boolean {
  return fields.every(({ node }) => !node || (node.kind === 'map' && node.derived));
}

interface SoughtNode {
  readonly span: Span;
  readonly isSame: (written: Field) => boolean;
}

function searchDocuments(text: Span, parse: (text: Span) => Document[], sought: SoughtNode): EditLocation | undefined {
  const document = listDocuments(text, parse).findLast(({ span }) => holds(span, sought.span));
  if (!document?.root || document.incomplete) return undefined;
  const steps: Step[] = [];
  for (let field = Field.root(document.root); !sought.isSame(field); steps.push(field.step)) {
    const { node } = field;
    if (!node || node.alias) return undefined;
    const isInlineYaml = node.kind === 'scalar' && node.file.text[node.start] === '|' && !node.shared;
    if (isInlineYaml) return searchDocuments(node, parseBlock, sought);
    const child = [...field.entries(), ...field.items()].findLast(
      (candidate) => !candidate.entry?.merged && holds(candidate.fullSpan, sought.span),
    );
    if (!child) return undefined;
    field = child;
  }
  return { document, steps };
}

function listDocuments(text: Span, parse: (text: Span) => Document[]): readonly Document[] {
  const documents = knownDocuments.get(text) ?? runWithinLimits(() => parse(text)) ?? [];
  knownDocuments.set(text, documents);
  return documents;
}

function holds(outer: Span, inner: Span): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.start <= outer.end && inner.end <= outer.end;
}
