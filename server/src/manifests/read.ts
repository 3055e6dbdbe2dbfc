import { groupBy } from '../util/collections';
import { runToEnd, type Steps } from '../util/steps';
import { cutSchemas, placeInOriginal, type Excerpt } from './crd-schemas';
import { getText, listDocumentSpans } from './documents';
import { Field } from './field';
import { checkCount, checkSize, LimitExceeded, LIMITS, ValueBudget } from './limits';
import { isLong, parseSpan, parseSpanInSteps, type Document } from './parse';
import { isLiteral } from './placeholders';
import { describeResource, getIdentity, readResources, type Resource, type ResourceOptions } from './resource';
import { salvageRoot } from './salvage';
import type { SourceFile, Span } from './source-file';
import { glimpseType } from './telltales';

/** Something wrong with the text itself, before any object is understood. */
export interface ReadProblem {
  readonly kind: 'syntax' | 'duplicate-key' | 'skipped';
  readonly at: Span;
  readonly message: string;
}

export interface Manifests {
  readonly file: SourceFile;
  readonly resources: readonly Resource[];
  readonly problems: readonly ReadProblem[];
  /** Why the file was skipped: a clause that names the limit that it exceeds. */
  readonly pastLimit?: string;
  /** The documents that look like objects and do not parse, including those too broken to tell. */
  readonly broken?: readonly BrokenDocument[] | undefined;
}

export interface BrokenDocument {
  readonly document: Span;
  readonly error: Span;
}

/** What is parsed of a document. */
interface DocumentText {
  readonly span: Span;
  readonly text: string;
  readonly excerpt: Excerpt | undefined;
}

/** The API groups of files that borrow `apiVersion` and `kind` to configure a tool, and never reach a cluster. */
const TOOL_GROUPS =
  /^(skaffold|(.+\.)?config\.(k8s|kubernetes)\.io|(kubeadm|apiserver|audit|kustomize)\.k8s\.io|kind\.(x-|sigs\.)k8s\.io|(.+\.)?backstage\.io|k3d\.io|eksctl\.io|(kpt|kuttl)\.dev|(chainsaw|cli)\.kyverno\.io|krew\.googlecontainertools\.github\.com|scorecard\.operatorframework\.io)$/;

/** A key that starts like `apiVersion`, with a value that ends like one. */
const MISSPELT_VERSION = /api[-_]?ver\w{3,6}["']? *: *["']?[\w./-]{0,100}v\d/i;

const MOST_DUPLICATES = 100;

/** Reads the Kubernetes objects of a YAML or JSON file. Any other document is passed over without being parsed. */
export function readManifests(file: SourceFile, options: ResourceOptions): Manifests {
  return runToEnd(readManifestsInSteps(file, options));
}

export function* readManifestsInSteps(file: SourceFile, options: ResourceOptions): Steps<Manifests> {
  const resources: Resource[] = [];
  const problems: ReadProblem[] = [];
  const broken: BrokenDocument[] = [];
  const parsing = { rendered: (options.provenance ?? 'file') !== 'file', budget: new ValueBudget() };
  try {
    for (const { span, text, excerpt } of yield* listCandidatesIn(file)) {
      const parsed = isLong(text) ? yield* parseSpanInSteps(span, text, parsing) : parseSpan(span, text, parsing);
      const document = excerpt ? placeInOriginal(parsed, excerpt) : parsed;
      const mayBeObject = addDocument(document, options, resources, problems);
      if (mayBeObject && document.error) broken.push({ document: document.span, error: document.error.at });
      yield;
    }
    checkDefinitions(resources);
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    return { file, resources: [], problems: [reportSkipped(file, error.message)], pastLimit: error.message };
  }
  // The copy drops the array's spare capacity, which adds up over many files.
  return { file, resources: resources.slice(), problems, broken: broken.length > 0 ? broken : undefined };
}

/**
 * The documents that may be Kubernetes objects.
 * @throws LimitExceeded
 */
function* listCandidatesIn(file: SourceFile): Steps<DocumentText[]> {
  if (!mayBeManifest(file.text)) return [];
  checkSize('it', file.text, LIMITS.fileBytes);
  const candidates: DocumentText[] = [];
  let lines = 0;
  for (const span of listDocumentSpans(file)) {
    const written = getText(span);
    if (!mayBeManifest(written)) continue;
    const excerpt = cutSchemas(span, written);
    const text = excerpt ? getText(excerpt.span) : written;
    lines += countLines(text);
    checkCount('it has', lines, LIMITS.lines, 'lines');
    checkCount('it has', candidates.push({ span: excerpt?.span ?? span, text, excerpt }), LIMITS.objects, 'objects');
    yield;
  }
  return candidates;
}

/**
 * Adds a document's objects and problems to the lists. Returns false if it only configures a tool.
 * @throws LimitExceeded
 */
function addDocument(
  document: Document,
  options: ResourceOptions,
  resources: Resource[],
  problems: ReadProblem[],
): boolean {
  const { incomplete } = document;
  const parsed = incomplete ? salvageRoot(document) : document.root;
  const root = parsed && options.refine ? options.refine(parsed) : parsed;
  const found = root ? readResources(Field.root(root), incomplete ? { ...options, incomplete } : options) : [];
  const objects = found.filter((resource) => !configuresTool(resource));
  for (const object of objects) resources.push(hasUnknownType(object) ? { ...object, incomplete: true } : object);
  checkCount('it has', resources.length, LIMITS.objects, 'objects');
  const isManifest = found.length > 0 ? objects.length > 0 : hasTopLevelType(document.span);
  if (isManifest) for (const problem of listProblems(document)) problems.push(problem);
  return found.length === 0 || objects.length > 0;
}

function checkDefinitions(resources: readonly Resource[]): void {
  if (resources.length <= LIMITS.definitions) return;
  const named = resources.filter(({ name }) => name !== '' && isLiteral(name));
  for (const same of groupBy(named, getIdentity).values())
    checkCount(`it defines ${describeResource(same[0])}`, same.length, LIMITS.definitions, 'times');
}

function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count += 1;
  return count;
}

export function reportSkipped(file: SourceFile, cause: string): ReadProblem {
  return { kind: 'skipped', at: { file, start: 0, end: 0 }, message: `This file was not analysed: ${cause}.` };
}

export function mayBeManifest(text: string): boolean {
  if (text.includes('apiVersion') && text.includes('kind')) return true;
  return (MISSPELT_VERSION.test(text) && /kind/i.test(text)) || lacksHeaderKey(text);
}

function lacksHeaderKey(text: string): boolean {
  if (!text.includes('\nspec:') || !/^metadata:/m.test(text)) return false;
  for (const span of listDocumentSpans({ path: '', text })) if (glimpseType(getText(span))) return true;
  return false;
}

export function configuresTool({ group, version, kind }: Resource): boolean {
  return group === '' ? kind === 'Config' || version === 'builtin' : TOOL_GROUPS.test(group);
}

function hasUnknownType({ group, version, kind }: Resource): boolean {
  return !isLiteral(group + version + kind);
}

function hasTopLevelType(span: Span): boolean {
  const text = getText(span);
  return /^apiVersion *:/m.test(text) && /^kind *:/m.test(text);
}

function listProblems({ error, duplicates }: Document): ReadProblem[] {
  if (error) return [{ kind: 'syntax', at: error.at, message: `${error.message}. This document was not analysed.` }];
  return duplicates.slice(0, MOST_DUPLICATES).map(({ kept }) => ({
    kind: 'duplicate-key',
    at: kept,
    message: `"${kept.key}" is written twice. kubectl silently keeps only this one, and Kustomize rejects the file.`,
  }));
}
