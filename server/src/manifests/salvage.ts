import { getText } from './documents';
import { findEntry, type Entry, type MapNode, type Node } from './nodes';
import { parseSpan, type Document } from './parse';
import type { Span } from './source-file';

const KEY_LINE = /^([ \t]*)["']?([\w./-]+)["']? *:(?!\S).*/gm;
const MOST_LINES = 50_000;

/**
 * What was understood of an incomplete document, with the type, name and namespace that its single lines still show.
 * One open quote would otherwise make an object vanish, and findings in other files flicker.
 */
export function salvageRoot({ span, root }: Document): Node | undefined {
  const lines = listLines(span);
  // In a top-level list, such as an Ansible playbook, no key belongs to the document itself.
  if (root?.kind === 'list') return root;
  const margin = lines.reduce((least, { indent }) => Math.min(least, indent), Infinity);
  const topLevel = lines.filter(({ indent }) => indent === margin);
  const entries = listEntriesAt(topLevel, ['apiVersion', 'kind']);
  const header = topLevel.find(({ key }) => key === 'metadata');
  if (header) {
    const below = lines.slice(lines.indexOf(header) + 1);
    const end = below.findIndex(({ indent }) => indent <= margin);
    const block = below.slice(0, end === -1 ? undefined : end);
    const identity = listEntriesAt(
      block.filter(({ indent }) => indent === block[0]?.indent),
      ['name', 'generateName', 'namespace'],
    );
    const value = overlayEntries(findEntry(root, 'metadata')?.value, identity, header.span);
    entries.push({ ...header.span, key: 'metadata', value });
  }
  return overlayEntries(root, entries, span);
}

interface SalvagedLine {
  readonly indent: number;
  readonly key: string;
  readonly span: Span;
}

/** The first lines that start with a key. */
function listLines(span: Span): SalvagedLine[] {
  const lines: SalvagedLine[] = [];
  for (const { 0: line, 1: margin = '', 2: key = '', index } of getText(span).matchAll(KEY_LINE)) {
    const start = span.start + index;
    const end = start + line.replace(/,$/, '').length;
    lines.push({ indent: margin.length, key, span: { file: span.file, start: start + margin.length, end } });
    if (lines.length === MOST_LINES) break;
  }
  return lines;
}

function listEntriesAt(lines: readonly SalvagedLine[], keys: readonly string[]): Entry[] {
  return keys.flatMap((key) => {
    const line = lines.find((candidate) => candidate.key === key);
    const parsed = line && parseSpan(line.span);
    const entry = parsed?.incomplete ? undefined : findEntry(parsed?.root, key);
    return entry?.value.kind === 'scalar' ? entry : [];
  });
}

function overlayEntries(base: Node | undefined, entries: readonly Entry[], span: Span): MapNode {
  if (base?.kind !== 'map') return { ...span, kind: 'map', entries };
  const others = base.entries.filter(({ key }) => entries.every((entry) => entry.key !== key));
  return { ...base, entries: [...entries, ...others] };
}
