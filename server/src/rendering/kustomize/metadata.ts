/** The transformers that set namespaces, names, labels, annotations and replica counts. */
import { getText } from '../../manifests/documents';
import type { Field } from '../../manifests/field';
import { findEntry, type Node } from '../../manifests/nodes';
import { dropUnknown } from '../../manifests/unknown';
import { stepThrough, type Steps } from '../../util/steps';
import {
  findTextAt,
  isAbsent,
  makeEmptyMap,
  mapChildren,
  mapItems,
  rewriteScalar,
  withEntry,
  withValue,
} from '../tree';
import { updateFields, type FieldChange, type FieldSpec } from './field-specs';
import { readSetting } from './kustomization';
import { hasType, type BuildObject } from './objects';

const NEVER_RENAMED = ['CustomResourceDefinition', 'APIService', 'Namespace'];
const BINDINGS = ['RoleBinding', 'ClusterRoleBinding'];

/** @param options The NamespaceTransformer, if any, which has more settings than the `namespace` field. */
export function* setNamespace(
  objects: readonly BuildObject[],
  namespace: Field,
  specs: readonly FieldSpec[],
  options?: Field,
): Steps {
  const name = namespace.text();
  if (!name) return;
  const unsetOnly = options && dropUnknown(readSetting(options, 'unsetOnly').boolean());
  const subjects = options && readSetting(options, 'setRoleBindingSubjects').text();
  const keeps = (node: Node | undefined): boolean =>
    unsetOnly ? Boolean(findTextAt(node)) : findTextAt(node) === name;
  const change: FieldChange = { update: (node) => (keeps(node) ? node : namespace.node), cause: namespace.keySpan };
  const others = specs.filter(({ path }) => !/^(metadata\/name(space)?|subjects\/namespace)$/.test(path));
  const setSubject = (subject: Node): Node => {
    const isMeant =
      subjects === 'allServiceAccounts'
        ? findTextAt(subject, 'kind') === 'ServiceAccount'
        : subjects !== 'none' && findTextAt(subject, 'name') === 'default';
    if (!isMeant || subject.kind !== 'map') return subject;
    return withValue(subject, 'namespace', change.update(findEntry(subject, 'namespace')?.value), change.cause);
  };
  for (const object of objects) {
    if (object.isFromChart) continue;
    object.rememberId();
    const own = object.id.namespace === '' ? [] : [{ path: 'metadata/namespace', create: true }];
    updateFields(object, [...own, ...others], change);
    // Keep the span of a Namespace's own name, so that findings about it stay on its manifest.
    updateFields(object, [{ kind: 'Namespace', version: 'v1', path: 'metadata/name' }], {
      update: (node) => node && (keeps(node) ? node : rewriteScalar(node, name)),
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
      update: (node) => (node ? rewriteScalar(node, joined(findTextAt(node))) : affix.node),
      cause: affix.keySpan,
    });
    yield;
  }
}

/** Adds labels or annotations. Each keeps the span of its entry in the kustomization, and a null becomes empty text. */
export function* addPairs(objects: readonly BuildObject[], pairs: Field, specs: readonly FieldSpec[]): Steps {
  const written = pairs.node?.kind === 'map' ? pairs.node.entries : [];
  if (written.length === 0) return;
  const entries = written.map((each) =>
    isAbsent(each.value) ? { ...each, value: rewriteScalar(each.value, '') } : each,
  );
  const update = (node: Node = makeEmptyMap(pairs.keySpan)): Node =>
    node.kind === 'map' ? entries.reduce(withEntry, node) : node;
  yield* stepThrough(objects, (object) => updateFields(object, specs, { update, cause: pairs.keySpan }));
}

/** Turns an object's own annotations into text, as Kustomize does for `wave: 1`. It does not do so for labels. */
export function quoteAnnotations(object: BuildObject): void {
  const quoted = (node: Node): Node =>
    node.kind === 'scalar' && typeof node.value !== 'string'
      ? { ...node, value: node.derived ? String(node.value) : getText(node) }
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
