/** RFC 6902 over nodes. A patch library would lose the place of every value. */
import { isDeepStrictEqual } from 'node:util';
import { Field } from '../../manifests/field';
import { deriveNode, findEntry, toJson, type Node } from '../../manifests/nodes';
import { BuildError, MissingTarget } from '../failure';
import { checkTreeSize, isAbsent, makeEmptyMap, withValue } from '../tree';

/** @throws BuildError */
export function applyJsonPatch(root: Node, operations: Node): Node {
  // Kustomize keeps its own records among the annotations during a build, so a patch always finds that map.
  const lent = isAbsent(findAnnotations(root)) ? withAnnotations(root, makeEmptyMap(operations)) : root;
  const patched = Field.root(operations)
    .items()
    .reduce((node, operation) => checkTreeSize(applyOperation(node, operation), operation.span), lent);
  const annotations = findAnnotations(patched);
  return annotations?.kind === 'map' && annotations.entries.length === 0
    ? withAnnotations(patched, undefined)
    : patched;
}

function findAnnotations(root: Node): Node | undefined {
  return findEntry(findEntry(root, 'metadata')?.value, 'annotations')?.value;
}

function withAnnotations(root: Node, annotations: Node | undefined): Node {
  const metadata = findEntry(root, 'metadata')?.value;
  if (root.kind !== 'map' || metadata?.kind !== 'map') return root;
  return withValue(root, 'metadata', withValue(metadata, 'annotations', annotations));
}

function applyOperation(root: Node, operation: Field): Node {
  const [op, path, from] = [operation.get('op'), operation.get('path'), operation.get('from')];
  // The schemas of a CustomResourceDefinition are never read, so there is nothing in them to patch.
  if (parseSteps(path).slice(0, -1).includes('openAPIV3Schema')) return root;
  const value = operation.get('value').node ?? deriveNode(null, operation.span);
  switch (op.text()) {
    case 'add':
      return changeAtPath(root, path, 'add', value);
    case 'replace':
      return changeAtPath(root, path, 'replace', value);
    case 'remove':
      return changeAtPath(root, path, 'remove');
    case 'copy':
      return changeAtPath(root, path, 'add', getValueAt(root, from));
    case 'move':
      return changeAtPath(changeAtPath(root, from, 'remove'), path, 'add', getValueAt(root, from));
    case 'test':
      if (isDeepStrictEqual(toJson(getValueAt(root, path)), toJson(value))) return root;
      throw new BuildError(path.span, `the test of ${path.text() ?? ''} fails`);
    default:
      throw new BuildError(op.span, `"${op.text() ?? ''}" is not a JSON patch operation`);
  }
}

function changeAtPath(root: Node, pointer: Field, action: 'add' | 'replace' | 'remove', value?: Node): Node {
  const descend = (node: Node, [step, ...rest]: readonly string[]): Node => {
    if (step === undefined) return value ?? throwMissing(pointer);
    const child = findChild(node, step);
    const isLast = rest.length === 0;
    const updated = isLast ? value : descend(child ?? throwMissing(pointer), rest);
    // Kustomize lets "replace" add a key to a map.
    if (node.kind === 'map' && (child ?? updated)) return withValue(node, step, updated, pointer.span);
    if (node.kind !== 'list') return throwMissing(pointer);
    const at = getIndex(step, node.items.length);
    const inserts = isLast && action === 'add';
    if (!(inserts ? at >= 0 && at <= node.items.length : child)) return throwMissing(pointer);
    return { ...node, items: node.items.toSpliced(at, inserts ? 0 : 1, ...(updated ? [updated] : [])) };
  };
  return descend(root, parseSteps(pointer));
}

function getValueAt(root: Node, pointer: Field): Node {
  return parseSteps(pointer).reduce((node, step) => findChild(node, step) ?? throwMissing(pointer), root);
}

function findChild(node: Node, step: string): Node | undefined {
  return node.kind === 'list' ? node.items[getIndex(step, node.items.length)] : findEntry(node, step)?.value;
}

function getIndex(step: string, length: number): number {
  if (step === '-') return length;
  return /^-\d+$/.test(step) ? length + Number(step) : Number.parseInt(step, 10);
}

function parseSteps(pointer: Field): string[] {
  const text = pointer.string();
  if (text === undefined) throw new BuildError(pointer.span, `the operation has no "${pointer.key}"`);
  return text
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function throwMissing(pointer: Field): never {
  throw new MissingTarget(pointer.span, `the object has no ${pointer.text() ?? ''}`);
}
