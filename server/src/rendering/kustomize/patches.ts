import type { Field } from '../../manifests/field';
import { findEntry, type MapNode, type Node } from '../../manifests/nodes';
import { stepThrough, type Steps } from '../../util/steps';
import { BuildError, MissingTarget } from '../failure';
import { withEntry, withValue } from '../tree';
import type { BuildContext } from './build-context';
import { listDocuments, listRoots } from './documents';
import { applyJsonPatch } from './json-patch';
import { readSetting } from './kustomization';
import { findMergeSchema } from './merge-keys';
import { describeId, getId, listObjectsWithId, type BuildObject } from './objects';
import { getReferencedFile, isInline, listInlineRoots } from './references';
import { mergeStrategically } from './strategic-merge';
import { makeTargetTest } from './targets';

/** Applies an entry of `patches` or `patchesJson6902`: either kind of patch, inline or in a file. */
export function* applyPatch(context: BuildContext, entry: Field): Steps {
  const inline = [entry.get('patch'), readSetting(entry, 'jsonOp')].find(({ exists }) => exists);
  const patches = inline ? listInlineRoots(inline) : listPatchesIn(context, entry.get('path'));
  yield* context.inputs.runEach(patches, (patch) => patchTargets(context, entry, patch));
}

/** Applies an entry of `patchesStrategicMerge`: a path, or the patch itself. */
export function* applyMergePatch(context: BuildContext, entry: Field): Steps {
  yield* stepThrough(isInline(entry) ? listInlineRoots(entry) : listPatchesIn(context, entry), (patch) =>
    context.inputs.attempt(() => mergePatch(context, requirePatchTarget(context, patch), patch)),
  );
}

function* patchTargets(context: BuildContext, entry: Field, patch: Node): Steps {
  const [target, options] = [entry.get('target'), entry.get('options')];
  if (!target.exists) {
    if (patch.kind === 'list') throw new BuildError(entry.span, 'a JSON patch needs a target');
    mergePatch(context, requirePatchTarget(context, patch), patch, options);
    return;
  }
  const isTarget = makeTargetTest(target, context.inputs);
  yield* stepThrough(context.gathered.objects, (object) => {
    if (!isTarget(object)) return;
    if (patch.kind !== 'list') return mergePatch(context, object, patch, options);
    object.rememberId();
    object.root = applyJsonPatch(object.root, patch);
  });
}

function listPatchesIn(context: BuildContext, path: Field): Node[] {
  return listRoots(listDocuments(getReferencedFile(context, path)));
}

function requirePatchTarget({ gathered }: BuildContext, patch: Node): BuildObject {
  const id = getId(patch);
  const [object, another] = listObjectsWithId(gathered.objects, id);
  const at = findEntry(patch, 'kind') ?? patch;
  if (!object) throw new MissingTarget(at, `there is no ${describeId(id)} to patch`);
  if (another) throw new BuildError(at, `several objects are ${describeId(id)}`);
  return object;
}

function mergePatch({ gathered }: BuildContext, object: BuildObject, patch: Node, options?: Field): void {
  const allows = (option: string): boolean => options !== undefined && readSetting(options, option).boolean() === true;
  const [mayRename, mayChangeKind] = [allows('allowNameChange'), allows('allowKindChange')];
  if (mayRename || mayChangeKind) object.rememberId();
  const base = object.root;
  const merged = mergeStrategically(base, patch, findMergeSchema(object.id));
  if (merged?.kind !== 'map') {
    gathered.objects = gathered.objects.filter((each) => each !== object);
    return;
  }
  // The type, name and namespace in a patch only serve to find its object, so restore the object's own.
  const root = restoreIdentity(merged, base, mayChangeKind ? ['apiVersion'] : ['apiVersion', 'kind']);
  const [metadata, oldMetadata] = [findEntry(root, 'metadata')?.value, findEntry(base, 'metadata')?.value];
  const kept = mayRename ? ['namespace'] : ['name', 'namespace'];
  object.root = withValue(
    root,
    'metadata',
    metadata?.kind === 'map' ? restoreIdentity(metadata, oldMetadata, kept) : oldMetadata,
  );
}

function restoreIdentity(map: MapNode, original: Node | undefined, keys: readonly string[]): MapNode {
  return keys.reduce((result, key) => {
    const entry = findEntry(original, key);
    return entry ? withEntry(result, entry) : withValue(result, key, undefined);
  }, map);
}
