/** The variables that a Kustomization's `postBuild` defines. */
import { Field } from '../../manifests/field';
import type { ScalarNode } from '../../manifests/nodes';
import { readResources, type Resource } from '../../manifests/resource';
import type { BuiltObject } from '../../rendering/kustomize/build';
import { getId } from '../../rendering/kustomize/objects';
import type { DeployContext, Reference } from '../deployer';
import { makeUnknownVariable } from './envsubst';

export interface FluxVariable {
  /** The value, or a placeholder if the files do not show it. */
  readonly value: string;
  /** The text where a person would change the value. */
  readonly definition?: ScalarNode | undefined;
}

/** Looks up a variable. Undefined for one that is known not to be set. */
export type FluxVariables = (name: string) => FluxVariable | undefined;

/** The ConfigMap or Secret that an item of `substituteFrom` or `valuesFrom` names. */
export function getDataReference(item: Field, { namespace }: Resource): Reference {
  return { type: item.get('kind').text() ?? '', namespace, name: item.get('name').text() ?? '' };
}

export function listVariableReferences(entry: Resource): Reference[] {
  return entry.root
    .get('spec', 'postBuild', 'substituteFrom')
    .items()
    .map((item) => getDataReference(item, entry));
}

/**
 * The variables of a Kustomization. Undefined if Flux substitutes nothing, not even defaults.
 * @param built Its own objects, since a cluster's first Kustomization may deploy the ConfigMap that it reads.
 */
export function readVariables(
  entry: Resource,
  { find }: DeployContext,
  built: readonly BuiltObject[],
): FluxVariables | undefined {
  const postBuild = entry.root.get('spec', 'postBuild');
  const sources = listVariableReferences(entry).map((reference) => find(reference) ?? findAmong(built, reference));
  const defined = new Map([
    ...sources.flatMap((source) => (source ? listVariablesIn(source) : [])),
    ...postBuild.get('substitute').entries().map(readVariable),
  ]);
  // An object that is in no file may set any variable, so no default is certain.
  const maySetAny = sources.some((source) => !source || source.incomplete);
  if (defined.size === 0 && !maySetAny && postBuild.get('substituteStrategy').text() !== 'Always') return undefined;
  return (name) => defined.get(name) ?? (maySetAny ? { value: makeUnknownVariable(name) } : undefined);
}

function findAmong(built: readonly BuiltObject[], { type, namespace, name }: Reference): Resource | undefined {
  const object = built.find(({ root }) => {
    const id = getId(root);
    return id.kind === type && id.namespace === namespace && id.name === name;
  });
  return (
    object && readResources(Field.root(object.root), { defaultNamespace: namespace, incomplete: object.incomplete })[0]
  );
}

/**
 * The variables of a ConfigMap or Secret. A Secret's values stay unknown, since they would be shown wherever they land.
 */
function listVariablesIn({ kind, root }: Resource): [string, FluxVariable][] {
  const fields = [...root.get('data').entries(), ...root.get('stringData').entries()];
  return kind === 'Secret'
    ? fields.map(({ key }) => [key, { value: makeUnknownVariable(key) }])
    : fields.map(readVariable);
}

function readVariable(field: Field): [string, FluxVariable] {
  const { key, node } = field;
  if (node?.kind !== 'scalar') return [key, { value: makeUnknownVariable(key) }];
  return [key, { value: (field.text() ?? '').replaceAll('\n', ''), definition: node }];
}
