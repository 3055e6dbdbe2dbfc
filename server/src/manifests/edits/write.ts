/** Writes a draft in the form of the text around it: block or flow YAML or JSON, its indentation and line ends. */
import type { Field } from '../field';
import type { Node } from '../nodes';
import { getLineEnd, type Splice } from '../source-file';
import { changeBlock, changeFlow } from './collections';
import { isSameValue, type EditDraft } from './draft';
import type { Value } from './edit';
import type { Page } from './page';
import { printFlow } from './print';

export function writeDraft(page: Page, whole: EditDraft): Splice[] {
  const { field } = whole;
  const { node } = field;
  const value = whole.value() ?? null;
  if (!node || isSameValue(field.json(), value)) return [];
  const draft = whole.narrow();
  const members = [...field.entries(), ...field.items()];
  const isGone = ({ step }: Field): boolean => draft.children.get(step)?.removed ?? false;
  // The one pair of `[a: b]` has no braces to add another inside.
  const isBarePair = isFlow(node) && node.kind === 'map' && page.text[node.start] !== '{';
  const spelled = members.filter(({ entry }) => !entry?.merged);
  const keepsAnchor = spelled.length < members.length && (!isFlow(node) || !spelled.every(isGone));
  if (node.alias || draft.replacement !== undefined || isBarePair || (spelled.every(isGone) && !keepsAnchor)) {
    return replaceField(page, field, node, value);
  }
  const inner: Splice[] = [];
  const entries: [string, Value][] = [];
  for (const child of draft.children.values()) {
    const { entry, key } = child.field;
    if (child.removed) continue;
    if (!child.field.node || entry?.merged) {
      entries.push([child.newKey ?? key, child.value() ?? null]);
      continue;
    }
    inner.push(...writeDraft(page, child));
    if (entry && child.newKey !== undefined) {
      inner.push(page.splice(entry.start, entry.end, page.quoteLike(entry, child.newKey) ?? printFlow(child.newKey)));
    }
  }
  // Items that were to be inserted before a removed item go before the next item that stays.
  let waiting: Value[] = [];
  const inserted = new Map<number, Value[]>();
  for (const [at, item] of field.items().entries()) {
    waiting.push(...(draft.inserted.get(at) ?? []));
    if (isGone(item) || waiting.length === 0) continue;
    inserted.set(at, waiting);
    waiting = [];
  }
  const change = {
    collection: node,
    members: spelled
      .map((member) => ({ ...member.fullSpan, key: member.key, removed: isGone(member) }))
      .sort((a, b) => a.start - b.start),
    entries,
    inserted,
    items: [...waiting, ...draft.appended],
  };
  // Of two insertions at one offset, the one into the inner collection must come first.
  return [...inner, ...(isFlow(node) ? changeFlow(page, change) : changeBlock(page, change))];
}

export function addDocuments(page: Page, values: readonly Value[]): Splice[] {
  const { node } = page.root;
  if (!node || values.length === 0) return [];
  if (!page.isJson) {
    const documents = values.map((value) => `\n---\n${page.block(value, 0)}`);
    return [page.insert(page.getBlockEnd(node.end, 0), documents.join(''))];
  }
  // A JSON file holds one value, so the object becomes the first item of a list.
  return [
    page.insert(node.start, '{"apiVersion": "v1", "kind": "List", "items": ['),
    page.insert(node.end, `${values.map((value) => `, ${page.inline(value, node.start)}`).join('')}]}`),
  ];
}

function replaceField(page: Page, field: Field, node: Node, value: Value): Splice[] {
  const { entry } = field;
  const old = node.alias ?? node;
  const isEmpty = old.start === old.end;
  const isCollection = typeof value === 'object' && value !== null;
  const inFlow = isFlow(field.parent?.node);
  const keepsBrackets = isFlow(node) && !node.alias && field.entries().length + field.items().length > 0;
  const isInline = inFlow || keepsBrackets || !isCollection;
  const inline = (): string =>
    (node.kind === 'scalar' ? page.quoteLike(old, value) : undefined) ??
    (inFlow || isCollection ? page.inline(value, old.start) : page.block(value, 0));
  if (!entry) {
    const lead = page.text[old.start - 1] === '-' ? ' ' : '';
    const text = isInline ? inline() : page.block(value, page.column(old.start) + lead.length);
    const comments = page.rescueComments(old.start, old.end, inFlow);
    return [page.splice(old.start, old.end, comments + lead + text + (page.text[old.end] === '#' ? ' ' : ''))];
  }
  const colon = /^[ \t]*:/.exec(page.text.slice(entry.end, old.start))?.[0];
  const start = entry.end + (colon?.length ?? 0);
  const gap = page.text.slice(start, old.start);
  if (isInline && colon && (inFlow || node.kind === 'scalar') && !isEmpty && !gap.includes('!')) {
    if (page.listCommentsIn(old.start, old.end).length === 0) return [page.splice(old.start, old.end, inline())];
  }
  const end = isEmpty && gap.trim() === '' ? start : old.end;
  const comments = page.insert(entry.start, page.rescueComments(start, end, inFlow, entry.start));
  const after = page.text[end] === '#' ? ' ' : '';
  if (isInline) return [comments, page.splice(start, end, `${colon ? '' : ':'} ${inline()}${after}`)];
  // Printed under its key, whose name decides whether a list goes on one line.
  const key = /^\w{1,30}$/.test(field.key) ? field.key : 'key';
  const printed = page.block({ [key]: value }, page.column(entry.start));
  const [head = '', ...body] = printed.slice(printed.indexOf(':') + 1).split('\n');
  // The body goes below a comment that ends the line, so that the comment stays beside its key.
  const below = page.insert(getLineEnd(page.text, end), body.map((line) => `\n${line}`).join(''));
  return [comments, page.splice(start, end, head + after), below];
}

function isFlow(node: Node | undefined): boolean {
  return node !== undefined && node.kind !== 'scalar' && node.flow === true;
}
