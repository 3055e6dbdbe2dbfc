/** Finds the items of a `kind: List` by their layout alone, so that a cluster's dump is parsed item by item. */
import { isJsonText } from './documents';
import { findEntry, type Node } from './nodes';
import type { Span } from './source-file';

type Range = Pick<Span, 'start' | 'end'>;

interface Item extends Range {
  /** The item's text, in a form that parses by itself. */
  readonly text: string;
}

/** A list that is cut into its items. Offsets are into the document's text. */
interface CutList {
  /** The document with its items blanked out, so that every offset still holds. */
  readonly envelope: string;
  readonly items: readonly Item[];
}

/** Cuts a document at the items of its top-level `items`. Undefined unless those are in block YAML or in JSON. */
export function cutList(text: string): CutList | undefined {
  return isJsonText(text) ? cutJson(text) : cutYaml(text);
}

/** Puts the parsed items into the parsed envelope. */
export function withItems(envelope: Node | undefined, items: readonly Node[]): Node | undefined {
  const [entry, last] = [findEntry(envelope, 'items'), items.at(-1)];
  if (envelope?.kind !== 'map' || entry?.value.kind !== 'list' || !last) return undefined;
  const value = { ...entry.value, items, end: entry.value.flow ? entry.value.end : last.end };
  const entries = envelope.entries.map((each) => (each === entry ? { ...entry, value } : each));
  return { ...envelope, entries, end: envelope.end === entry.value.end ? value.end : envelope.end };
}

function cutYaml(text: string): CutList | undefined {
  const header = /^items: *\r?\n(?=( *)-\s)/m.exec(text);
  if (!header) return undefined;
  const [first, dash] = [header.index + header[0].length, `${header[1] ?? ''}-`];
  const boundary = new RegExp(`^(?:(${dash})\\s|[^\\s#])`, 'gm');
  const items: Item[] = [];
  for (let start = first; ;) {
    boundary.lastIndex = start + dash.length;
    const next = boundary.exec(text);
    const end = next?.index ?? text.length;
    items.push({ start, end, text: ' '.repeat(dash.length) + text.slice(start + dash.length, end) });
    if (next?.[1] === undefined) return { envelope: blankRange(text, { start: first + dash.length, end }), items };
    start = end;
  }
}

function cutJson(text: string): CutList | undefined {
  const items: Item[] = [];
  let [depth, inString, start] = [0, false, 0];
  let opened: number | undefined;
  for (const { 0: token, index } of text.matchAll(/\\.|["[\]{}]/g)) {
    if (token === '"') inString = !inString;
    if (inString || token === '"') continue;
    depth += token === '[' || token === '{' ? 1 : -1;
    if (opened === undefined) {
      if (token === '[' && depth === 2 && /"items"\s*:\s*$/.test(text.slice(Math.max(index - 20, 0), index)))
        opened = index + 1;
    } else if (depth === 1 || (depth === 3 && token === '{')) {
      const between = text.slice(items.at(-1)?.end ?? opened, index).trim();
      if (between !== (depth === 1 || items.length === 0 ? '' : ',')) return undefined;
      if (depth === 1)
        return items.length > 0 ? { envelope: blankRange(text, { start: opened, end: index }), items } : undefined;
      start = index;
    } else if (depth === 2 && token === '}') {
      items.push({ start, end: index + 1, text: text.slice(start, index + 1) });
    }
  }
  return undefined;
}

function blankRange(text: string, { start, end }: Range): string {
  const last = text[end - 1] === '\n' ? '\n' : ' ';
  return text.slice(0, start) + last.padStart(end - start) + text.slice(end);
}
