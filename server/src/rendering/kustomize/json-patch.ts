/** RFC 6902 over nodes. A patch library would lose the place of every value. */
import { isDeepStrictEqual } from 'node:util';
import { Field } from '../../manifests/field';
import { derivedNode, entryOf, toJson, type Node } from '../../manifests/nodes';
import { BuildError, MissingTarget } from '../failure';
import { emptyMap, isAbsent, sizeChecked, withValue } from '../tree';

/** @throws BuildError */
export function applyJsonPatch(root: Node, operations: Node): Node {
  // Kustomize keeps its own records among the annotations during a build, so a patch always finds that map.
  const lent = isAbsent(annotationsOf(root)) ? withAnnotations(root, emptyMap(operations)) : root;
  const patched = Field.root(operations)
    .items()
    .reduce((node, operation) => sizeChecked(applyOperation(node, operation), operation.span), lent);
  const annotations = annotationsOf(patched);
  return annotations?.kind === 'map' && annotations.entries.length === 0
    ? withAnnotations(patched, undefined)
    : patched;
}

function annotationsOf(root: Node): Node | undefined {
  return entryOf(entryOf(root, 'metadata')?.value, 'annotations')?.value;
}

function withAnnotations(root: Node, annotations: Node | undefined): Node {
  const metadata = entryOf(root, 'metadata')?.value;
  if (root.kind !== 'map' || metadata?.kind !== 'map') return root;
  return withValue(root, 'metadata', withValue(metadata, 'annotations', annotations));
}

function applyOperation(root: Node, operation: Field): Node {
  const [op, path, from] = [operation.get('op'), operation.get('path'), operation.get('from')];
  // The schemas of a CustomResourceDefinition are never read, so there is nothing in them to patch.
  if (stepsOf(path).slice(0, -1).includes('openAPIV3Schema')) return root;
  const value = operation.get('value').node ?? derivedNode(null, operation.span);
  switch (op.text()) {
    case 'add':
      return change(root, path, 'add', value);
    case 'replace':
      return change(root, path, 'replace', value);
    case 'remove':
      return change(root, path, 'remove');
    case 'copy':
      return change(root, path, 'add', valueAt(root, from));
    case 'move':
      return change(change(root, from, 'remove'), path, 'add', valueAt(root, from));
    case 'test':
      if (isDeepStrictEqual(toJson(valueAt(root, path)), toJson(value))) return root;
      throw new BuildError(path.span, `the test of ${path.text() ?? ''} fails`);
    default:
      throw new BuildError(op.span, `"${op.text() ?? ''}" is not a JSON patch operation`);
  }
}

function change(root: Node, pointer: Field, action: 'add' | 'replace' | 'remove', value?: Node): Node {
  const descend = (node: Node, [step, ...rest]: readonly string[]): Node => {
    if (step === undefined) return value ?? missing(pointer);
    const child = childOf(node, step);
    const isLast = rest.length === 0;
    const updated = isLast ? value : descend(child ?? missing(pointer), rest);
    // Kustomize lets "replace" add a key to a map.
    if (node.kind === 'map' && (child ?? updated)) return withValue(node, step, updated, pointer.span);
    if (node.kind !== 'list') return missing(pointer);
    const at = indexOf(step, node.items.length);
    const inserts = isLast && action === 'add';
    if (!(inserts ? at >= 0 && at <= node.items.length : child)) return missing(pointer);
    return { ...node, items: node.items.toSpliced(at, inserts ? 0 : 1, ...(updated ? [updated] : [])) };
  };
  return descend(root, stepsOf(pointer));
}

function valueAt(root: Node, pointer: Field): Node {
  return stepsOf(pointer).reduce((node, step) => childOf(node, step) ?? missing(pointer), root);
}

function childOf(node: Node, step: string): Node | undefined {
  return node.kind === 'list' ? node.items[indexOf(step, node.items.length)] : entryOf(node, step)?.value;
}

function indexOf(step: string, length: number): number {
  if (step === '-') return length;
  return /^-\d+$/.test(step) ? length + Number(step) : Number.parseInt(step, 10);
}

function stepsOf(pointer: Field): string[] {
  const text = pointer.string();
  if (text === undefined) throw new BuildError(pointer.span, `the operation has no "${pointer.key}"`);
  return text
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function missing(pointer: Field): never {
  throw new MissingTarget(pointer.span, `the object has no ${pointer.text() ?? ''}`);
}
