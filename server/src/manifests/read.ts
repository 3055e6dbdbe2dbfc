import { Field } from './field';
import { LimitExceeded } from './limits';
import { documentSpans, parseSpan, type Document } from './parse';
import { resourcesIn, type Resource, type ResourceOptions } from './resource';
import type { SourceFile, Span } from './source-file';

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
}

/** Reads the Kubernetes objects of a YAML or JSON file. Any other document is passed over without being parsed. */
export function readManifests(file: SourceFile, options: ResourceOptions): Manifests {
  const resources: Resource[] = [];
  const problems: ReadProblem[] = [];
  try {
    for (const document of manifestDocuments(file)) {
      const incomplete = document.error !== undefined;
      const found = document.root ? resourcesIn(Field.root(document.root), { ...options, incomplete }) : [];
      resources.push(...found);
      if (found.length > 0 || hasTopLevelType(document.span)) problems.push(...problemsOf(document));
    }
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    return { file, resources: [], problems: [skipped(file, error.message)] };
  }
  return { file, resources, problems };
}

/**
 * The documents that may be Kubernetes objects.
 * @throws LimitExceeded
 */
export function manifestDocuments(file: SourceFile): Document[] {
  return documentSpans(file).flatMap((span) => {
    const text = file.text.slice(span.start, span.end);
    return text.includes('apiVersion') && text.includes('kind') ? [parseSpan(span, withoutSchemas(text))] : [];
  });
}

export function skipped(file: SourceFile, cause: string): ReadProblem {
  return { kind: 'skipped', at: { file, start: 0, end: 0 }, message: `This file was not analysed: ${cause}.` };
}

function hasTopLevelType({ file, start, end }: Span): boolean {
  const text = file.text.slice(start, end);
  return /^apiVersion *:/m.test(text) && /^kind *:/m.test(text);
}

function problemsOf({ error, duplicates }: Document): ReadProblem[] {
  if (error) return [{ kind: 'syntax', at: error.at, message: `${error.message}. This document was not analysed.` }];
  return duplicates.map(({ kept }) => ({
    kind: 'duplicate-key',
    at: kept,
    message: `"${kept.key}" is written twice. kubectl silently keeps only this one, and Kustomize rejects the file.`,
  }));
}

/** Blanks the schemas of a CustomResourceDefinition, which are most of the bytes in a real repository. */
function withoutSchemas(text: string): string {
  if (!/^kind: ["']?CustomResourceDefinition\b/m.test(text)) return text;
  const schemaKey = /^( +)openAPIV3Schema:(?= *\r?\n)/gm;
  let result = '';
  for (let key = schemaKey.exec(text); key; key = schemaKey.exec(text)) {
    const start = schemaKey.lastIndex;
    const nextSibling = new RegExp(`\\n {0,${key[1]?.length ?? 0}}[^\\s#]`, 'g');
    nextSibling.lastIndex = start;
    const end = nextSibling.exec(text)?.index ?? text.length;
    // A later alias may need an anchor from inside the schema.
    if (/[:-] &\S+(\r?\n| [[{])/.test(text.slice(start, end))) return text;
    result += text.slice(result.length, start) + ' '.repeat(end - start);
    schemaKey.lastIndex = end;
  }
  return result + text.slice(result.length);
}
