import type { Field } from '../../manifests/field';
import { entryOf, type MapNode, type Node } from '../../manifests/nodes';
import { stepThrough, type Steps } from '../../util/steps';
import { BuildError, MissingTarget } from '../failure';
import { withEntry, withValue } from '../tree';
import { documentsOf, rootsOf } from './documents';
import { applyJsonPatch } from './json-patch';
import { setting } from './kustomization';
import { mergeSchemaOf } from './merge-keys';
import { describeId, idOf, objectsWithId, type BuildObject } from './objects';
import { inlineRoots, isInline, referencedFile } from './references';
import type { Scope } from './scope';
import { strategicMerge } from './strategic-merge';
import { targetTest } from './targets';

/** An entry of `patches` or `patchesJson6902`: either kind of patch, inline or in a file. */
export function* applyPatch(scope: Scope, entry: Field): Steps {
  const inline = [entry.get('patch'), setting(entry, 'jsonOp')].find(({ exists }) => exists);
  const patches = inline ? inlineRoots(inline) : patchesIn(scope, entry.get('path'));
  yield* scope.inputs.runEach(patches, (patch) => patchTargets(scope, entry, patch));
}

/** An entry of `patchesStrategicMerge`: a path, or the patch itself. */
export function* applyMergePatch(scope: Scope, entry: Field): Steps {
  yield* stepThrough(isInline(entry) ? inlineRoots(entry) : patchesIn(scope, entry), (patch) =>
    scope.inputs.attempt(() => merge(scope, namedBy(scope, patch), patch)),
  );
}

function* patchTargets(scope: Scope, entry: Field, patch: Node): Steps {
  const [target, options] = [entry.get('target'), entry.get('options')];
  if (!target.exists) {
    if (patch.kind === 'list') throw new BuildError(entry.span, 'a JSON patch needs a target');
    merge(scope, namedBy(scope, patch), patch, options);
    return;
  }
  const isTarget = targetTest(target, scope.inputs);
  yield* stepThrough(scope.gathered.objects, (object) => {
    if (!isTarget(object)) return;
    if (patch.kind !== 'list') return merge(scope, object, patch, options);
    object.rememberId();
    object.root = applyJsonPatch(object.root, patch);
  });
}

function patchesIn(scope: Scope, path: Field): Node[] {
  return rootsOf(documentsOf(referencedFile(scope, path)));
}

function namedBy({ gathered }: Scope, patch: Node): BuildObject {
  const id = idOf(patch);
  const [object, another] = objectsWithId(gathered.objects, id);
  const at = entryOf(patch, 'kind') ?? patch;
  if (!object) throw new MissingTarget(at, `there is no ${describeId(id)} to patch`);
  if (another) throw new BuildError(at, `several objects are ${describeId(id)}`);
  return object;
}

function merge({ gathered }: Scope, object: BuildObject, patch: Node, options?: Field): void {
  const allows = (option: string): boolean => options !== undefined && setting(options, option).boolean() === true;
  const [mayRename, mayChangeKind] = [allows('allowNameChange'), allows('allowKindChange')];
  if (mayRename || mayChangeKind) object.rememberId();
  const base = object.root;
  const merged = strategicMerge(base, patch, mergeSchemaOf(object.id));
  if (merged?.kind !== 'map') {
    gathered.objects = gathered.objects.filter((each) => each !== object);
    return;
  }
  // What a patch says of its object's identity only serves to find it.
  const root = restore(merged, base, mayChangeKind ? ['apiVersion'] : ['apiVersion', 'kind']);
  const [metadata, oldMetadata] = [entryOf(root, 'metadata')?.value, entryOf(base, 'metadata')?.value];
  const kept = mayRename ? ['namespace'] : ['name', 'namespace'];
  object.root = withValue(
    root,
    'metadata',
    metadata?.kind === 'map' ? restore(metadata, oldMetadata, kept) : oldMetadata,
  );
}

function restore(map: MapNode, original: Node | undefined, keys: readonly string[]): MapNode {
  return keys.reduce((result, key) => {
    const entry = entryOf(original, key);
    return entry ? withEntry(result, entry) : withValue(result, key, undefined);
  }, map);
}
