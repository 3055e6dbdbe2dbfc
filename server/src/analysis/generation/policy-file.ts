/** Puts generated policies into the text of a file that may hold earlier ones, and other objects too. */
import { readMarker } from '../../generate/marker';
import type { Scope } from '../../generate/scope';
import { isSameValue } from '../../manifests/edits/draft';
import type { Json } from '../../manifests/nodes';
import { readManifests } from '../../manifests/read';
import type { Resource } from '../../manifests/resource';

const SEPARATOR = /^(?=---(?:\s|$))/m;

/**
 * The text with the earlier policies of a scope replaced, and every other document as it was. A text whose policies
 * mean the same keeps its comments and layout. Undefined if it has none of those policies.
 */
export function withPolicies(text: string, yaml: string, scope: Scope): string | undefined {
  const fresh = listResourcesIn(yaml);
  // The namespace may be left to `kubectl` or to Kustomize.
  const homes = [scope.namespace, ...fresh.map(getTargetNamespace)];
  const isOurs = (resource: Resource): boolean => {
    const { target, variant = scope.variant } = readMarker(resource) ?? {};
    return target === scope.target && variant === scope.variant && homes.includes(getTargetNamespace(resource));
  };
  const documents = text.split(SEPARATOR).map((source) => {
    const resources = listResourcesIn(source);
    return { source, own: resources.every(isOurs) ? resources : [] };
  });
  const first = documents.find(({ own }) => own.length > 0);
  if (!first) return undefined;
  const valuesOf = (resources: readonly Resource[]): Json[] => resources.map(({ root }) => root.json() ?? null);
  if (isSameValue(valuesOf(documents.flatMap(({ own }) => own)), valuesOf(fresh))) return text;

  const written = `${SEPARATOR.test(first.source) && yaml !== '' ? '---\n' : ''}${yaml}`;
  const replacement = matchLineEnds(written, text);
  return documents.map((each) => (each === first ? replacement : each.own.length > 0 ? '' : each.source)).join('');
}

/** The text with policies as its last documents. */
export function appendPolicies(text: string, yaml: string): string {
  if (yaml === '') return text;
  return text + matchLineEnds(`${text.endsWith('\n') ? '' : '\n'}---\n${yaml}`, text);
}

/** Whether a text has the policies of a target that differs from a scope in its namespace alone. */
export function holdsPoliciesElsewhere(text: string, { target, namespace }: Scope): boolean {
  return listResourcesIn(text).some(
    (resource) => readMarker(resource)?.target === target && getTargetNamespace(resource) !== namespace,
  );
}

function matchLineEnds(written: string, text: string): string {
  return text.includes('\r\n') ? written.replaceAll('\n', '\r\n') : written;
}

function getTargetNamespace(resource: Resource): string {
  return readMarker(resource)?.namespace ?? resource.namespace;
}

function listResourcesIn(text: string): readonly Resource[] {
  return readManifests({ path: '', text }, { defaultNamespace: '' }).resources;
}
