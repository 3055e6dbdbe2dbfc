import type { Workspace } from '../../analysis/workspace';
import { isConfigFile } from '../../config/schema';
import type { Field } from '../../manifests/field';
import { getLineStart, type Span } from '../../manifests/source-file';
import { uniqueBy } from '../../util/collections';
import { hideUrlCredentials } from '../../util/url-credentials';
import type { CursorPlace } from '../view';
import { suggestDialectLabels, suggestSelectorText } from './dialect-labels';
import { completeIgnoredRules } from './ignore-comment';
import { addItemCompletions } from './item-above';
import { canBecomePolicy, completeHeader, findUnversionedSchema, isEmptyDocument } from './kinds';
import { suggestLabels } from './labels';
import { suggestNamespaces, suggestServices } from './names';
import { findOutlineAt, type Outline } from './outline';
import { completePolicies } from './policy-snippets';
import { suggestPorts } from './ports';
import { completeRules } from './rule-snippets';
import { completeSettings } from './settings';
import { findSite } from './site';
import { completeStructure } from './structure';
import { maskDigits, type Completion, type CompletionOptions, type Site, type Suggestion } from './suggestion';
import { addSeparators, writeSuggestion } from './writing';

/** The providers that suggest the labels, names and ports that the workspace has. */
const PROVIDERS: readonly ((site: Site) => Suggestion[])[] = [
  (site) => suggestDialectLabels(site) ?? suggestLabels(site),
  suggestNamespaces,
  suggestServices,
  suggestPorts,
];

const MOST_SUGGESTIONS = 200;

export interface Completions {
  readonly replaces: Span;
  readonly items: readonly Completion[];
  /** The list is cut short, and typing on may bring up other items. */
  readonly isCut?: boolean;
}

export function findCompletions(
  place: CursorPlace,
  workspace: Workspace,
  options: CompletionOptions,
): Completions | undefined {
  const { file, offset } = place;
  const ignored = completeIgnoredRules(place);
  if (ignored) return ignored;
  const outline = findOutlineAt(file, offset);
  if (!outline || (!options.isAsked && isIndenting(place))) return undefined;
  // `protocol:` wants a space and a value, but `k8s:` begins a key. Some editors ask at a colon by themselves.
  const spaced = touchesMark(place) ? findOutlineAt(file, offset, ' ') : undefined;
  const values = spaced && completeWord(spaced, place, workspace, { ...options, isAsked: false });
  if (values?.items.length) return values;
  const own = completeWord(outline, place, workspace, options);
  const complete = (shifted: Outline): readonly Completion[] =>
    completeWord(shifted, place, workspace, options)?.items ?? [];
  return own && { ...own, items: addItemCompletions(own.items, outline, complete) };
}

function completeWord(
  outline: Outline,
  place: CursorPlace,
  workspace: Workspace,
  options: CompletionOptions,
): Completions | undefined {
  const site = findSite(outline, place, workspace);
  const inText = site && suggestSelectorText(site);
  const separate = (item: Completion): Completion => addSeparators(item, outline);
  if (inText) return limitCompletions(inText.map(writeInText).map(separate), outline.inner.word, place);
  if (outline.isInSentence) return undefined;

  const structure = isConfigFile(place.file.path)
    ? completeSettings(outline, workspace, options)
    : completeFromSchema(outline, site, options.isAsked);
  if (!site && canBecomePolicy(outline) && isEmptyDocument(outline)) {
    const { items, isCut } = completePolicies(outline, place, workspace);
    return { replaces: outline.word, items: [...structure, ...items], isCut };
  }
  const found = site ? PROVIDERS.flatMap((provider) => provider(site)) : [];
  const suggestions = found.map((suggestion) => writeSuggestion(suggestion, outline));
  const items = uniqueBy([...structure, ...suggestions], ({ label }) => label);
  return limitCompletions([...items, ...(site ? completeRules(site) : [])].map(separate), outline.word, place);
}

function completeFromSchema(outline: Outline, site: Site | undefined, isAsked: boolean): Completion[] {
  if (!site) return canBecomePolicy(outline) ? completeUnversioned(outline, isAsked) : [];
  // An object is known by its body even while its header is being typed.
  const header = outline.role === 'value' && canBecomePolicy(outline) ? completeHeader(outline) : [];
  if (header.length > 0) return header;
  const { schema } = site;
  // In a List, the object is not the root of its document.
  const depth = site.resource.root === outline.root ? 0 : ['items', 0].length;
  const items = schema ? completeStructure(schema, { ...outline, path: outline.path.slice(depth) }, isAsked) : [];
  return items.map((item) =>
    item.freeValue && hasKnownValues(item.freeValue, site) ? { ...item, leadsOn: true } : item,
  );
}

/** The header comes first, but an author who has skipped `apiVersion` still gets the fields of the kind. */
function completeUnversioned(outline: Outline, isAsked: boolean): Completion[] {
  const header = completeHeader(outline);
  const schema = findUnversionedSchema(outline);
  return header.length > 0 || !schema ? header : completeStructure(schema, outline, isAsked);
}

function hasKnownValues(field: Field, site: Site): boolean {
  return PROVIDERS.some((provider) => provider({ ...site, field, role: 'value' }).length > 0);
}

/** Whether the cursor is right after the colon of a key or the dash of an item, with no word after it. */
function touchesMark({ file: { text }, offset }: CursorPlace): boolean {
  return /(:|^ *-)$/.test(text.slice(getLineStart(text, offset), offset)) && /^[\s,}]?$/.test(text.charAt(offset));
}

function isIndenting({ file, offset }: CursorPlace): boolean {
  return file.text.slice(getLineStart(file.text, offset), offset).trim() === '';
}

function limitCompletions(found: readonly Completion[], replaces: Span, { file, offset }: CursorPlace): Completions {
  const typed = file.text.slice(replaces.start, offset).replace(/^["']/, '');
  const all = found
    .filter(({ label }) => hideUrlCredentials(label) === label)
    .flatMap((item) => keepFromMatchingDigits(item, typed));
  const isCut = all.length > MOST_SUGGESTIONS;
  const items = isCut ? all.filter(({ label }) => label.includes(typed)).slice(0, MOST_SUGGESTIONS) : all;
  return { replaces, items, isCut };
}

/**
 * Keeps an item with a number from matching typed digits, so that Enter after `port: 80` does not accept 8080. An
 * editor goes on filtering a list that it already has, so such an item is found by its description instead.
 */
function keepFromMatchingDigits(item: Completion, typed: string): Completion[] {
  if (item.kind !== 'value' || !/\d/.test(item.label)) return [item];
  if (/^\d+$/.test(typed)) return [];
  return [/^\d+$/.test(item.label) ? { ...item, filter: item.filter ?? maskDigits(item.detail) } : item];
}

function writeInText({ kind, value, detail, text = String(value) }: Suggestion): Completion {
  return { kind, label: String(value), detail, text };
}
