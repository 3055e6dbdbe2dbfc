/** The YAML of a build as Kustomize reads it, from files and from text inside a kustomization. */
import { getText } from '../../manifests/documents';
import { LimitExceeded } from '../../manifests/limits';
import { deriveNode, toJson, type Node, type ScalarNode } from '../../manifests/nodes';
import { parseBlock, parseFile, type Document } from '../../manifests/parse';
import type { SourceFile, Span } from '../../manifests/source-file';
import { BuildError } from '../failure';
import { isAbsent, mapChildren } from '../tree';

const parsedFiles = new WeakMap<SourceFile, readonly Document[]>();
const parsedScalars = new WeakMap<ScalarNode, readonly Document[]>();
const retyped = new WeakMap<Node, Node>();

/** @throws BuildError */
export function listDocuments(file: SourceFile): readonly Document[] {
  const documents = parsedFiles.get(file) ?? parseWithinLimits({ file, start: 0, end: 0 }, () => parseFile(file));
  parsedFiles.set(file, documents);
  return documents;
}

/** Whatever can be understood of a kustomization. Undefined if it is empty. */
export function findKustomizationDocument(file: SourceFile): Pick<Document, 'root' | 'error'> | undefined {
  try {
    return listDocuments(file).find(({ root, error }) => error ?? !isAbsent(root));
  } catch (error) {
    if (error instanceof BuildError) return { root: undefined, error };
    throw error;
  }
}

/** @throws BuildError */
export function listInlineDocuments(text: ScalarNode): readonly Document[] {
  const isLiteralBlock = text.file.text[text.start] === '|' && !text.derived;
  const documents =
    parsedScalars.get(text) ?? parseWithinLimits(text, () => (isLiteralBlock ? parseBlock : parseValue)(text));
  parsedScalars.set(text, documents);
  return documents;
}

/** @throws BuildError when a document does not parse. */
export function listRoots(documents: readonly Document[]): Node[] {
  return documents.flatMap(({ span, root, error, incomplete }) => {
    if (error) throw new BuildError(error.at, `this is not valid YAML (${error.message})`);
    if (incomplete) throw new BuildError(root ?? span, 'this is a template, which must be rendered first');
    return isAbsent(root) ? [] : [withKustomizeTypes(root)];
  });
}

/** Retypes words such as `yes` and `off` as text, as Kustomize does. It quotes them before kubectl sees them. */
export function withKustomizeTypes(root: Node): Node {
  const result = retyped.get(root) ?? retypeNode(root);
  retyped.set(root, result);
  return result;
}

/** Whether a word is a boolean to kubectl, and text to Kustomize. */
export function isBooleanWord(text: string): boolean {
  return /^(y|n|yes|no|on|off)$/i.test(text);
}

function retypeNode(node: Node): Node {
  if (node.kind !== 'scalar') return mapChildren(node, retypeNode);
  if (typeof node.value !== 'boolean' || node.derived) return node;
  const written = getText(node);
  return isBooleanWord(written) ? { ...node, value: written } : node;
}

function parseValue(text: ScalarNode): Document[] {
  return parseFile({ path: text.file.path, text: String(text.value) }).map(({ root, error, incomplete }) => ({
    span: text,
    root: root && deriveNode(toJson(withKustomizeTypes(root)), text),
    error: error && { ...error, at: text },
    incomplete,
    duplicates: [],
  }));
}

function parseWithinLimits(at: Span, parse: () => Document[]): Document[] {
  try {
    return parse();
  } catch (error) {
    throw error instanceof LimitExceeded ? new BuildError(at, error.message) : error;
  }
}
