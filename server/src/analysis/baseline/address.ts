/** Says where a span lies by objects, keys and values, so that no change of layout changes the answer. */
import { getText, listDocumentSpans } from '../../manifests/documents';
import { runWithinLimits } from '../../manifests/limits';
import { findEntry, type Entry, type Node } from '../../manifests/nodes';
import { parseSpan } from '../../manifests/parse';
import { getShownLines } from '../../manifests/secrets/shown-text';
import { getLineStart, type SourceFile, type Span } from '../../manifests/source-file';
import { compareText } from '../../util/collections';
import { sha256 } from '../../util/digest';
import { HIDDEN } from '../../util/url-credentials';

export interface FindingAddress {
  /** The object as written, such as `NetworkPolicy ml/api`. Empty in a document that is no object. */
  readonly object: string;
  /**
   * The path of the field, such as `spec.containers[main].ports[]`. It has no indexes, which a new item would shift.
   */
  readonly field: string;
  /** A digest of the innermost list item that has no name, or else of the scalar. Empty if there is neither. */
  readonly content: string;
}

const NOWHERE: FindingAddress = { object: '', field: '', content: '' };

/** Parses each document once, and only if it is asked about. */
export class FindingAddresses {
  private readonly documents = new Map<SourceFile, readonly Span[]>();
  private readonly roots = new Map<Span, Node | undefined>();

  /** @param takesSpec Whether to digest the whole `spec` of the object, where it has one. */
  find({ file, start }: Span, takesSpec: boolean): FindingAddress {
    const documents = this.documents.get(file) ?? [...listDocumentSpans(file)];
    this.documents.set(file, documents);
    const document = documents.findLast((span) => span.start <= start);
    if (!document) return NOWHERE;
    if (!this.roots.has(document)) this.roots.set(document, runWithinLimits(() => parseSpan(document))?.root);
    const root = this.roots.get(document);
    return root ? descendToAddress(root, start, takesSpec) : NOWHERE;
  }
}

/** A short hash of a value. 48 bits tell apart the few values that one field ever has, and keep a line short. */
export function makeDigest(value: unknown, length = 12): string {
  return sha256(JSON.stringify(value)).slice(0, length);
}

function descendToAddress(root: Node, offset: number, takesSpec: boolean): FindingAddress {
  let [owner, field] = [root, ''];
  let unnamedItem: Node | undefined;
  let [node, isUnderKey] = [root, false];
  const holds = (span: Span): boolean => span.start <= offset && offset < span.end;
  while (node.kind !== 'scalar' && !node.alias) {
    if (node.kind === 'list') {
      const item = node.items.find((each) => holds(each.alias ?? each));
      if (!item) break;
      const [inner, name] = [field === 'items' ? describeObject(item) : '', readText(item, 'name')];
      if (inner === '') field += `[${name}]`;
      else [owner, field] = [item, ''];
      if (inner === '' && name === '') unnamedItem = item;
      [node, isUnderKey] = [item, false];
    } else {
      const entry = node.entries.find((each) => holds(each) || holds(each.value.alias ?? each.value));
      // A finding about a whole item or document lies on its first key, and any key may come first.
      if (!entry || (holds(entry) && !isUnderKey)) break;
      field += `${field === '' ? '' : '.'}${getShownKey(entry)}`;
      [node, isUnderKey] = [entry.value, true];
      if (holds(entry)) break;
    }
  }
  const spec = takesSpec ? findEntry(owner, 'spec')?.value : undefined;
  const telling = spec ?? unnamedItem ?? (node.kind === 'scalar' ? node : undefined);
  return { object: describeObject(owner), field, content: telling ? makeDigest(toCanonical(telling)) : '' };
}

function describeObject(node: Node): string {
  const [kind, metadata] = [readText(node, 'kind'), findEntry(node, 'metadata')?.value];
  const name = readText(metadata, 'name') || readText(metadata, 'generateName');
  const qualified = [readText(metadata, 'namespace'), name].filter(Boolean).join('/');
  return kind === '' ? '' : `${kind} ${qualified}`.trimEnd();
}

function readText(map: Node | undefined, key: string): string {
  const value = findEntry(map, key)?.value;
  return value?.kind === 'scalar' && value.value !== null && !holdsSecret(value) ? String(value.value) : '';
}

/** A value with sorted keys and no secrets, since a short secret could be guessed from its digest. */
function toCanonical(node: Node): unknown {
  if (node.kind === 'scalar') return holdsSecret(node) ? null : node.value;
  if (node.kind === 'list') return node.items.map(toCanonical);
  return node.entries
    .toSorted((a, b) => compareText(a.key, b.key))
    .map((entry) => [getShownKey(entry), toCanonical(entry.value)]);
}

/** A key, unless it is secret: a password in braces parses as a map, with the secret as its key. */
function getShownKey(entry: Entry): string {
  return holdsSecret(entry) ? HIDDEN : entry.key;
}

function holdsSecret(span: Span): boolean {
  return !getShownLines(span).startsWith(getText(span), span.start - getLineStart(span.file.text, span.start));
}
