import type { Field } from '../../manifests/field';
import { deriveNode, type Node, type Scalar } from '../../manifests/nodes';
import { resolvePlain } from '../../manifests/scalars';
import { dropUnknown } from '../../manifests/unknown';
import { stepThrough, type Steps } from '../../util/steps';
import { BuildError, MissingTarget } from '../failure';
import type { Inputs } from '../inputs';
import { checkTreeSize, findTextAt, isAbsent, rewriteScalar } from '../tree';
import type { BuildContext } from './build-context';
import { isBooleanWord } from './documents';
import { findValueAt, updateAt } from './field-paths';
import { readSetting } from './kustomization';
import type { BuildObject } from './objects';
import { listReferencedDocuments } from './references';
import { getValueToCopy } from './secret-values';
import { hasLiteralId, matchesAnyId, matchesMetadata, selectsById, selectsByMetadata } from './targets';

/** Applies an entry of `replacements`: one replacement, or the path of a file with one or several. */
export function* applyReplacements(context: BuildContext, entry: Field): Steps {
  const { inputs, gathered } = context;
  const written = entry.get('path').exists ? listReferencedDocuments(context, entry.get('path')) : [entry];
  const replacements = written.flatMap((each) => (each.node?.kind === 'list' ? each.items() : [each]));
  yield* inputs.runEach(replacements, function* (replacement) {
    const given = readSetting(replacement, 'sourceValue').node;
    const valueFor = given ? () => given : readSource(gathered.objects, replacement.get('source'));
    yield* inputs.runEach(replacement.get('targets').items(), (target) =>
      stepThrough(
        gathered.objects,
        (object) => isTargeted(object, target, inputs) && copyInto(object, valueFor(object), target),
      ),
    );
  });
}

function readSource(objects: readonly BuildObject[], source: Field): (target: BuildObject) => Node {
  const [object, another] = objects.filter((each) => hasLiteralId(each, source));
  if (!object) throw new MissingTarget(source.span, 'no object is the source of this replacement');
  if (another) throw new BuildError(source.span, 'several objects are the source of this replacement');
  const path = readSetting(source, 'fieldPath');
  const value = findValueAt(object.root, path);
  if (isAbsent(value)) throw new MissingTarget(path.span, `the source has no field ${path.text() ?? ''}`);
  const whole = getPart(value, source);
  const outside = getValueToCopy(whole, object, path, source.get('options', 'index').text());
  // A Secret gets the true value, since the hash in its name depends on it.
  return ({ id }) => (id.kind === 'Secret' ? whole : outside);
}

function getPart(value: Node, source: Field): Node {
  const delimiter = source.get('options', 'delimiter').text();
  if (!delimiter) return value;
  const index = source.get('options', 'index');
  const part = findTextAt(value)?.split(delimiter)[dropUnknown(index.integer()) ?? 0];
  if (part === undefined) throw new BuildError(index.span, 'the source has no such part');
  return rewriteScalar(value, part);
}

function isTargeted(object: BuildObject, target: Field, inputs: Inputs): boolean {
  const select = target.get('select');
  if (!select.exists) throw new BuildError(target.span, 'the target selects nothing');
  const rejects = (reject: Field): boolean =>
    (selectsById(reject) && matchesAnyId(object, reject)) ||
    (selectsByMetadata(reject) && matchesMetadata(object, reject, inputs));
  return (
    matchesAnyId(object, select) &&
    matchesMetadata(object, select, inputs) &&
    !target.get('reject').items().some(rejects)
  );
}

function copyInto(object: BuildObject, value: Node, target: Field): void {
  const [paths, options] = [readSetting(target, 'fieldPaths'), target.get('options')];
  const create = options.get('create').boolean() === true;
  for (const path of paths.exists ? paths.items() : [paths]) {
    const root = updateAt(object.root, { path, create, update: (old) => replaceValue(old, value, options) });
    object.root = checkTreeSize(root, path.span);
  }
}

/** The new value of a target. A value that is copied whole keeps the span of its source, where it can be changed. */
function replaceValue(old: Node | undefined, value: Node, options: Field): Node {
  const text = findTextAt(value);
  if (text === undefined || (old && old.kind !== 'scalar')) return value;
  // The target keeps its type, and a new field takes the one that its text suggests.
  const typed = (result: string): Scalar =>
    typeof old?.value === 'string' || isBooleanWord(result) ? result : resolvePlain(result);
  const delimiter = options.get('delimiter').text();
  if (!delimiter) return rewriteScalar(value, typed(text));
  const index = dropUnknown(options.get('index').integer()) ?? 0;
  const parts = (findTextAt(old) ?? '').split(delimiter).toSpliced(Math.max(index, 0), index < 0 ? 0 : 1, text);
  return deriveNode(typed(parts.join(delimiter)), old ?? value);
}
