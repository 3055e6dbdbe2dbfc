import type { Field } from '../../manifests/field';
import { LIMITS } from '../../manifests/limits';
import { findEntry, type Node } from '../../manifests/nodes';
import type { Span } from '../../manifests/source-file';
import { dropUnknown } from '../../manifests/unknown';
import { uniqueBy } from '../../util/collections';
import { checkTreeSize, isAbsent, makeEmptyMap, mapItems, withValue } from '../tree';
import { readSetting } from './kustomization';
import { hasType, readTypeFilter, type BuildObject, type TypeFilter } from './objects';

/** Where a transformer works in objects of some type. A path passes through lists without naming them. */
export interface FieldSpec extends TypeFilter {
  readonly path: string;
  readonly create?: boolean;
}

/** The fields that hold the name of an object of some type. */
export interface NameReference {
  readonly target: TypeFilter;
  readonly spec: FieldSpec;
}

export interface FieldChange {
  /**
   * Returns the new value, or undefined to leave the field alone. It gets undefined for a field that is to be created.
   */
  readonly update: (node: Node | undefined) => Node | undefined;
  /** The setting that asks for the change. Without one, no field is created. */
  readonly cause?: Span;
}

export function readFieldSpecs(list: Field): FieldSpec[] {
  return list.items().map((item) => ({
    ...readTypeFilter(item),
    path: item.get('path').text() ?? '',
    create: dropUnknown(item.get('create').boolean()) ?? false,
  }));
}

export function readNameReferences(list: Field): NameReference[] {
  return list
    .items()
    .flatMap((item) =>
      readFieldSpecs(readSetting(item, 'fieldSpecs')).map((spec) => ({ target: readTypeFilter(item), spec })),
    );
}

/** Changes each field once, however many specs name it. */
export function updateFields(object: BuildObject, specs: readonly FieldSpec[], change: FieldChange): void {
  const { id } = object;
  const relevant = specs.filter((spec) => hasType(id, spec));
  for (const { path, create } of uniqueBy(relevant, ({ path }) => path)) {
    const steps = parseSteps(path);
    const root = descendPath(object.root, steps, create === true && change.cause !== undefined, change) ?? object.root;
    object.root = create && change.cause ? checkTreeSize(root, change.cause) : root;
  }
}

/** Splits a path at its slashes, except those that a backslash escapes. */
function parseSteps(path: string): string[] {
  return path
    .split(/(?<!\\)\//)
    .map((step) => step.replaceAll('\\/', '/'))
    .filter((step) => step !== '')
    .slice(0, LIMITS.nesting);
}

function descendPath(
  node: Node | undefined,
  steps: readonly string[],
  create: boolean,
  change: FieldChange,
): Node | undefined {
  const [step, ...rest] = steps;
  if (isAbsent(node) && !create) return node;
  if (step === undefined) return change.update(isAbsent(node) ? undefined : node) ?? node;
  if (node?.kind === 'list') return mapItems(node, (item) => descendPath(item, steps, create, change) ?? item);
  const map = isAbsent(node) ? change.cause && makeEmptyMap(change.cause) : node;
  if (map?.kind !== 'map') return node;
  const key = step.replace(/\[\]$/, '');
  const child = findEntry(map, key)?.value;
  if (key !== step && isAbsent(child)) return node;
  const updated = descendPath(child, rest, create, change);
  return updated === child ? node : withValue(map, key, updated, change.cause);
}
