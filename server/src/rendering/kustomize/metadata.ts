/** The transformers that set namespaces, names, labels, annotations and replica counts. */
import { textOf } from '../../manifests/documents';
import type { Field } from '../../manifests/field';
import { entryOf, type Node } from '../../manifests/nodes';
import { dropUnknown } from '../../manifests/unknown';
import { stepThrough, type Steps } from '../../util/steps';
import { emptyMap, isAbsent, mapChildren, mapItems, rewritten, textAt, withEntry, withValue } from '../tree';
import { updateFields, type Change, type FieldSpec } from './field-specs';
import { setting } from './kustomization';
import { hasType, type BuildObject } from './objects';

const NEVER_RENAMED = ['CustomResourceDefinition', 'APIService', 'Namespace'];
const BINDINGS = ['RoleBinding', 'ClusterRoleBinding'];

/** @param options A NamespaceTransformer, which has more to say than the `namespace` field. */
export function* setNamespace(
  objects: readonly BuildObject[],
  namespace: Field,
  specs: readonly FieldSpec[],
  options?: Field,
): Steps {
  const name = namespace.text();
  if (!name) return;
  const unsetOnly = options && dropUnknown(setting(options, 'unsetOnly').boolean());
  const subjects = options && setting(options, 'setRoleBindingSubjects').text();
  const keeps = (node: Node | undefined): boolean => (unsetOnly ? Boolean(textAt(node)) : textAt(node) === name);
  const change: Change = { update: (node) => (keeps(node) ? node : namespace.node), cause: namespace.keySpan };
  const others = specs.filter(({ path }) => !/^(metadata\/name(space)?|subjects\/namespace)$/.test(path));
  const setSubject = (subject: Node): Node => {
    const isMeant =
      subjects === 'allServiceAccounts'
        ? textAt(subject, 'kind') === 'ServiceAccount'
        : subjects !== 'none' && textAt(subject, 'name') === 'default';
    if (!isMeant || subject.kind !== 'map') return subject;
    return withValue(subject, 'namespace', change.update(entryOf(subject, 'namespace')?.value), change.cause);
  };
  for (const object of objects) {
    if (object.isFromChart) continue;
    object.rememberId();
    const own = object.id.namespace === '' ? [] : [{ path: 'metadata/namespace', create: true }];
    updateFields(object, [...own, ...others], change);
    // A finding about a Namespace belongs on its manifest, so its name stays there.
    updateFields(object, [{ kind: 'Namespace', version: 'v1', path: 'metadata/name' }], {
      update: (node) => node && (keeps(node) ? node : rewritten(node, name)),
    });
    updateFields(
      object,
      BINDINGS.map((kind) => ({ kind, path: 'subjects' })),
      {
        update: (list) => (list?.kind === 'list' ? mapItems(list, setSubject) : list),
      },
    );
    yield;
  }
}

export function* addAffix(
  objects: readonly BuildObject[],
  side: 'prefixes' | 'suffixes',
  affix: Field,
  specs: readonly FieldSpec[],
): Steps {
  const text = affix.text();
  if (!text) return;
  const joined = (name = ''): string => (side === 'prefixes' ? text + name : name + text);
  for (const object of objects) {
    const { originalId } = object;
    if (NEVER_RENAMED.includes(originalId.kind)) continue;
    if (specs.some((spec) => spec.path === 'metadata/name' && hasType(originalId, spec))) {
      object[side].push(text);
      object.rememberId();
    }
    updateFields(object, specs, {
      update: (node) => (node ? rewritten(node, joined(textAt(node))) : affix.node),
      cause: affix.keySpan,
    });
    yield;
  }
}

/** Adds labels or annotations. Each stays the entry that the kustomization wrote, and one with no value is empty. */
export function* addPairs(objects: readonly BuildObject[], pairs: Field, specs: readonly FieldSpec[]): Steps {
  const written = pairs.node?.kind === 'map' ? pairs.node.entries : [];
  if (written.length === 0) return;
  const entries = written.map((each) => (isAbsent(each.value) ? { ...each, value: rewritten(each.value, '') } : each));
  const update = (node: Node = emptyMap(pairs.keySpan)): Node =>
    node.kind === 'map' ? entries.reduce(withEntry, node) : node;
  yield* stepThrough(objects, (object) => updateFields(object, specs, { update, cause: pairs.keySpan }));
}

/** Kustomize prints an object's own annotations as text, so `wave: 1` needs no quotes. Labels get no such help. */
export function quoteAnnotations(object: BuildObject): void {
  const quoted = (node: Node): Node =>
    node.kind === 'scalar' && typeof node.value !== 'string'
      ? { ...node, value: node.derived ? String(node.value) : textOf(node) }
      : node;
  updateFields(object, [{ path: 'metadata/annotations' }], { update: (map) => map && mapChildren(map, quoted) });
}

export function* setReplicas(objects: readonly BuildObject[], entry: Field, specs: readonly FieldSpec[]): Steps {
  const [name, count] = [entry.get('name').text(), entry.get('count')];
  for (const object of objects.filter(({ ids }) => ids.some((id) => id.name === name))) {
    updateFields(object, specs, { update: () => count.node, cause: count.keySpan });
    yield;
  }
}
