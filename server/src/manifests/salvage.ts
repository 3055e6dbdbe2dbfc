import { textOf } from './documents';
import { entryOf, type Entry, type MapNode, type Node } from './nodes';
import { parseSpan, type Document } from './parse';
import type { Span } from './source-file';

/**
 * What was understood of an incomplete document, with the type, name and namespace that its single lines still show.
 * One open quote would otherwise make an object vanish, and findings in other files flicker.
 */
export function salvagedRoot({ span, root }: Document): Node | undefined {
  const lines = linesOf(span);
  // In a top-level list, such as an Ansible playbook, no key belongs to the document itself.
  if (root?.kind === 'list') return root;
  const margin = lines.reduce((least, { indent }) => Math.min(least, indent), Infinity);
  const topLevel = lines.filter(({ indent }) => indent === margin);
  const entries = entriesAt(topLevel, ['apiVersion', 'kind']);
  const header = topLevel.find(({ key }) => key === 'metadata');
  if (header) {
    const below = lines.slice(lines.indexOf(header) + 1);
    const end = below.findIndex(({ indent }) => indent <= margin);
    const block = below.slice(0, end === -1 ? undefined : end);
    const identity = entriesAt(
      block.filter(({ indent }) => indent === block[0]?.indent),
      ['name', 'generateName', 'namespace'],
    );
    const value = overlaid(entryOf(root, 'metadata')?.value, identity, header.span);
    entries.push({ ...header.span, key: 'metadata', value });
  }
  return overlaid(root, entries, span);
}

interface Line {
  readonly indent: number;
  readonly key: string | undefined;
  readonly span: Span;
}

/** The lines that start with a key. */
function linesOf(span: Span): Line[] {
  return Array.from(textOf(span).matchAll(/^([ \t]*)["']?([\w./-]+)["']? *:(?!\S).*/gm), (match) => {
    const [line, margin = '', key] = match;
    const start = span.start + match.index;
    const end = start + line.replace(/,$/, '').length;
    return { indent: margin.length, key, span: { file: span.file, start: start + margin.length, end } };
  });
}

function entriesAt(lines: readonly Line[], keys: readonly string[]): Entry[] {
  return keys.flatMap((key) => {
    const line = lines.find((candidate) => candidate.key === key);
    const parsed = line && parseSpan(line.span);
    const entry = parsed?.incomplete ? undefined : entryOf(parsed?.root, key);
    return entry?.value.kind === 'scalar' ? entry : [];
  });
}

function overlaid(base: Node | undefined, entries: readonly Entry[], span: Span): MapNode {
  if (base?.kind !== 'map') return { ...span, kind: 'map', entries };
  const others = base.entries.filter(({ key }) => entries.every((entry) => entry.key !== key));
  return { ...base, entries: [...entries, ...others] };
}
