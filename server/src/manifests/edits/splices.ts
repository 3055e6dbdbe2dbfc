import { groupBy } from '../../util/collections';
import type { Field } from '../field';
import type { Splice } from '../source-file';
import { append, type Edit, type Value } from './edit';
import { addDocuments, addEntries, addItems, removeField, renameKey, replaceValue } from './text';
import { applyToValue, entriesOf, itemsOf } from './values';

/** The written place that takes an edit, and how it changes. */
interface Site {
  readonly field: Field;
  readonly change: 'replace' | 'extend' | 'override' | 'rename' | 'remove' | 'add-document';
  readonly edit: Edit;
}

/**
 * The text changes for a set of edits, which leave every other character as it is. Undefined when one of them cannot
 * be written safely: its value is computed, or an alias shares it.
 */
export function toSplices(edits: readonly Edit[]): Splice[] | undefined {
  const sites = edits.map(siteOf);
  if (!sites.every((site) => site !== undefined)) return undefined;
  const splices: Splice[] = [];
  for (const group of groupBy(sites, siteKey).values()) {
    const written = write(group);
    if (!written) return undefined;
    splices.push(...written);
  }
  // Of two insertions at one offset, the one into the inner collection must come first.
  const ordered = splices.toSorted((a, b) => a.start - b.start || a.end - b.end || indentOf(b) - indentOf(a));
  return overlap(ordered) ? undefined : ordered;
}

function siteOf(edit: Edit): Site | undefined {
  if (edit.action === 'add-document') {
    const list = edit.field.parent;
    if (!list) return { field: edit.field, change: 'add-document', edit };
    return typeof edit.field.step === 'number' ? siteOf(append(list, edit.value)) : undefined;
  }
  const chain: Field[] = [];
  for (let field: Field | undefined = edit.field; field; field = field.parent) chain.unshift(field);
  for (const field of chain) {
    const isTarget = field === edit.field;
    const { node } = field;
    if (!node) return field.parent && growthSite(field.parent, edit);
    // Behind an alias or a merge key, the edit goes into a copy, so that the anchor's other users keep their value.
    if (field.entry?.merged) {
      const canOverride = !isTarget || edit.action === 'set' || edit.action === 'append';
      return canOverride ? { field, change: 'override', edit } : undefined;
    }
    if (isTarget && edit.action === 'rename') return { field, change: 'rename', edit };
    if (isTarget && edit.action === 'remove' && (node.alias ?? !node.shared)) return { field, change: 'remove', edit };
    if (node.alias) return { field, change: 'replace', edit };
    if (node.shared) return undefined;
  }
  return edit.action === 'set' ? { field: edit.field, change: 'replace', edit } : growthSite(edit.field, edit);
}

function growthSite(field: Field, edit: Edit): Site | undefined {
  if (edit.action === 'remove' || edit.action === 'rename') return undefined;
  if (field.entries().length + field.items().length > 0) return { field, change: 'extend', edit };
  return field.exists && field.node?.kind === 'scalar' ? undefined : { field, change: 'replace', edit };
}

function siteKey({ field, change }: Site): string {
  const { file, start } = change === 'override' ? (field.parent ?? field).fullSpan : field.fullSpan;
  return `${change} ${field.path} ${start} ${file.path}`;
}

function write(sites: readonly [Site, ...Site[]]): Splice[] | undefined {
  const [{ field, change, edit }] = sites;
  if (field.node?.derived) return undefined;
  const edited = (base: Value | undefined): Value =>
    sites.reduce((value, site) => applyToValue(value, field, site.edit), base) ?? null;
  switch (change) {
    case 'replace':
      return replaceValue(field, edited(field.json()));
    case 'extend': {
      const added = edited(undefined);
      return field.node?.kind === 'list' ? addItems(field, itemsOf(added)) : addEntries(field, entriesOf(added));
    }
    case 'override':
      return field.parent && addEntries(field.parent, [[field.key, edited(field.json())]]);
    case 'rename':
      return edit.action === 'rename' ? renameKey(field, edit.key) : undefined;
    case 'remove':
      return removeField(field);
    case 'add-document':
      return addDocuments(
        field,
        sites.flatMap((site) => ('value' in site.edit ? [site.edit.value] : [])),
      );
  }
}

function indentOf({ text }: Splice): number {
  return /^\r?\n( *)(?!---)/.exec(text)?.[1]?.length ?? -1;
}

function overlap(splices: readonly Splice[]): boolean {
  return [...groupBy(splices, ({ file }) => file).values()].some((inFile) =>
    inFile.some((splice, at) => splice.start < (inFile[at - 1]?.end ?? 0)),
  );
}
