/** Takes members out of a collection that keeps at least one, and adds others. */
import { getLineEnd, getLineStart, type Span, type Splice } from '../source-file';
import type { Value } from './edit';
import type { Page } from './page';

interface CollectionItem extends Span {
  readonly key: string;
  readonly removed: boolean;
}

interface CollectionChange {
  readonly collection: Span & { readonly kind: string };
  /** The entries or items that are written in the collection itself, in order. Merged entries are not among them. */
  readonly members: readonly CollectionItem[];
  readonly entries: readonly (readonly [string, Value])[];
  /** New items, by the index of the member that they go before. That member is not removed. */
  readonly inserted: ReadonlyMap<number, readonly Value[]>;
  readonly items: readonly Value[];
}

export function changeBlock(page: Page, { collection, members, entries, inserted, items }: CollectionChange): Splice[] {
  const column = page.column(collection.start);
  const margin = ' '.repeat(column);
  const cuts: { start: number; end: number }[] = [];
  for (const [at, member] of members.entries()) {
    if (!member.removed) continue;
    const start = collection.kind === 'list' ? getDashAfter(page, members[at - 1], collection) : member.start;
    const end = page.getBlockEnd(member.end, column);
    const last = cuts.at(-1);
    if (last && page.getNextTextOffset(last.end) === start) last.end = end;
    else cuts.push({ start, end });
  }
  const splices = cuts.map(({ start, end }) => {
    const line = getLineStart(page.text, start);
    // The member has no line of its own, as after the dash of a list item, so the next text moves into its place.
    if (line <= page.span.start || !page.startsLine(start)) {
      return page.splice(start, page.getNextTextOffset(end), page.rescueComments(start, end, false));
    }
    const comments = page.listCommentsIn(start, end).map((comment) => `\n${margin}${comment}`);
    return page.splice(line - (page.text[line - 2] === '\r' ? 2 : 1), end, comments.join(''));
  });
  for (const [at, values] of inserted) {
    const start = getStartWithComments(
      page,
      getDashAfter(page, members[at - 1], collection),
      members[at - 1]?.end ?? page.span.start,
    );
    splices.push(page.insert(start, `${page.block(values, column)}\n${margin}`));
  }
  if (entries.length + items.length === 0) return splices;
  const added = page.block(items.length > 0 ? items : Object.fromEntries(entries), column);
  // People write a template's metadata above its spec.
  const spec = entries.length === 1 && entries[0]?.[0] === 'metadata' && members.find(({ key }) => key === 'spec');
  if (spec && cuts.length === 0) return [page.insert(spec.start, `${added}\n${margin}`)];
  return [...splices, page.insert(page.getBlockEnd(collection.end, column), `\n${margin}${added}`)];
}

export function changeFlow(page: Page, { members, entries, inserted, items }: CollectionChange): Splice[] {
  const last = members.at(-1);
  const lastKept = members.findLast(({ removed }) => !removed);
  if (!last || !lastKept) return [];
  const cuts = members.flatMap((member, at) => {
    const next = members[at + 1];
    return member.removed && next && member.start < lastKept.start ? [[member.start, next.start] as const] : [];
  });
  if (last.removed) cuts.push([lastKept.end, last.end]);
  const splices = cuts.map(([start, end]) => page.splice(start, end, page.rescueComments(start, end, true)));
  const printLike = (member: Span, value: Value): string =>
    page.quoteLike(member, value) ?? page.inline(value, member.start);
  const print = (value: Value): string => printLike(last, value);
  for (const [at, values] of inserted) {
    const next = members[at] ?? last;
    const { start } = next;
    const after = page.startsLine(start) ? `,\n${page.margin(start)}` : ', ';
    splices.push(page.insert(start, values.map((value) => printLike(next, value) + after).join('')));
  }
  const added = [...items.map(print), ...entries.map(([key, value]) => `${print(key)}: ${print(value)}`)];
  if (added.length === 0) return splices;
  const separator = page.startsLine(last.start) ? `\n${page.margin(last.start)}` : ' ';
  const end = getLineEnd(page.text, last.end);
  const [rest, comma] = /^[ \t]*(,?)[ \t]*#/.exec(page.text.slice(last.end, end)) ?? [];
  const text = separator + added.join(`,${separator}`);
  if (rest === undefined || separator === ' ') return [...splices, page.insert(last.end, `,${text}`)];
  // A comment that ends the line stays beside the member that it is about.
  return [...splices, page.insert(last.end, comma ? '' : ','), page.insert(end, text + (comma ?? ''))];
}

/** The offset of the comment lines that belong to a list item: those directly above it, in its column. */
function getStartWithComments(page: Page, dash: number, limit: number): number {
  const comment = `${' '.repeat(page.column(dash))}#`;
  let start = dash;
  while (page.startsLine(start) && getLineStart(page.text, start) > limit) {
    const above = getLineStart(page.text, getLineStart(page.text, start) - 1);
    if (above < limit || !page.text.startsWith(comment, above)) break;
    start = above + comment.length - 1;
  }
  return start;
}

function getDashAfter(page: Page, previous: Span | undefined, list: Span): number {
  if (!previous) return list.start;
  const dash = /\n *-/g;
  dash.lastIndex = previous.end;
  return dash.test(page.text) ? dash.lastIndex - 1 : list.start;
}
