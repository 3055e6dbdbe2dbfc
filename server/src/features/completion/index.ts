import { posix } from 'node:path';
import { CONFIG_FILE } from '../../config/schema';
import { isJsonText, textOf } from '../../manifests/documents';
import { layoutOf, printBlock, printFlow, printJson } from '../../manifests/edits/print';
import { configuresTool, mayBeManifest } from '../../manifests/read';
import { resourcesIn } from '../../manifests/resource';
import { contains, isUntitledPath, visibleSpan, type Span } from '../../manifests/source-file';
import { isKustomization } from '../../rendering/kustomize/kustomization';
import { hideUrlCredentials } from '../../util/url-credentials';
import type { Place } from '../view';
import { dialectLabelSuggestions, selectorTextSuggestions } from './dialect-labels';
import { labelSuggestions, namespaceSuggestions } from './labels';
import { outlineAt, type Outline } from './outline';
import { portSuggestions } from './ports';
import { policySnippets, ruleSnippets, type Snippet } from './snippets';
import type { Site, Suggestion } from './suggestion';

const PROVIDERS: readonly ((site: Site) => Suggestion[])[] = [
  (site) => dialectLabelSuggestions(site) ?? labelSuggestions(site),
  namespaceSuggestions,
  portSuggestions,
];

const MOST_SUGGESTIONS = 200;

export interface Completion {
  readonly kind: Suggestion['kind'] | 'snippet';
  readonly label: string;
  readonly detail: string;
  /** Lines after the first are indented from the column where it starts. */
  readonly text: string;
  /** The part of the text to leave selected. */
  readonly blank?: string | undefined;
}

export interface Completions {
  readonly replaces: Span;
  readonly items: readonly Completion[];
  /** Typing on may bring up others. */
  readonly isCut: boolean;
}

export function completionsAt(place: Place): Completions | undefined {
  const outline = outlineAt(place.file, place.offset);
  if (!outline) return undefined;
  const site = siteOf(outline, place);
  const inText = site && selectorTextSuggestions(site);
  if (!inText && outline.isInSentence) return undefined;
  const replaces = inText ? outline.inner.word : outline.word;
  const all = (inText ?? (site ? PROVIDERS.flatMap((provider) => provider(site)) : [])).filter(holdsNoCredential);
  const isCut = all.length > MOST_SUGGESTIONS;
  const typed = place.file.text.slice(replaces.start, place.offset).replace(/^["']/, '');
  const suggestions = isCut ? all.filter(({ value }) => String(value).includes(typed)).slice(0, MOST_SUGGESTIONS) : all;
  const snippets = site ? ruleSnippets(site) : isRoomForPolicy(outline) ? policySnippets(place.model) : [];
  const items = [
    ...suggestions.map((suggestion) => (inText ? writtenInText(suggestion) : written(suggestion, outline))),
    ...snippets.map((snippet) => expanded(snippet, outline)),
  ];
  return { replaces, items, isCut };
}

function holdsNoCredential({ value }: Suggestion): boolean {
  return hideUrlCredentials(String(value)) === String(value);
}

/** Undefined unless the document is a Kubernetes object. */
function siteOf(outline: Outline, { model, subjects, file }: Place): Site | undefined {
  const { document, root, field } = outline;
  const all = resourcesIn(root, { defaultNamespace: model.config.defaultNamespace ?? 'default' });
  const typed = all.find((each) => each.root === root || field.path.startsWith(`${each.root.path}.`));
  if (!typed || configuresTool(typed)) return undefined;
  // Kustomize or Helm may have given it another namespace than its text shows.
  const built = subjects.find(
    ({ resource }) =>
      resource.provenance !== 'file' && contains(document, file.path, visibleSpan(resource.root.span).start),
  );
  return { ...outline, model, resource: { ...typed, namespace: built?.resource.namespace ?? typed.namespace } };
}

/** An empty document, in a file that is empty too or holds other manifests. */
function isRoomForPolicy({ document, word }: Outline): boolean {
  const { file } = word;
  const isEmptyWithin = ({ start, end }: Pick<Span, 'start' | 'end'>): boolean =>
    !/^[ \t]*(?!---)[^\s#]/m.test(file.text.slice(start, word.start) + file.text.slice(word.end, end));
  const isYaml = /\.ya?ml$/i.test(file.path) || isUntitledPath(file.path);
  if (!isYaml || isKustomization(file.path) || posix.basename(file.path) === CONFIG_FILE) return false;
  return isEmptyWithin(document) && (mayBeManifest(file.text) || isEmptyWithin({ start: 0, end: file.text.length }));
}

function written({ kind, value, detail }: Suggestion, { document, word, hasColon }: Outline): Completion {
  const isQuoted = isJsonText(textOf(document)) || /^["']/.test(textOf(word));
  const text = isQuoted ? printJson(value) : printFlow(value);
  return { kind, label: String(value), detail, text: kind === 'key' && !hasColon ? `${text}: ` : text };
}

function writtenInText({ kind, value, detail, text = String(value) }: Suggestion): Completion {
  return { kind, label: String(value), detail, text };
}

function expanded({ value, ...snippet }: Snippet, { document, brackets }: Outline): Completion {
  const { text } = document.file;
  const inline = isJsonText(textOf(document)) ? printJson(value) : printFlow(value);
  return { ...snippet, kind: 'snippet', text: brackets ? inline : printBlock(value, layoutOf(text)) };
}
