/** The names of namespaces and Services, where a field takes one. */
import { posix } from 'node:path';
import { isLiteral } from '../../manifests/placeholders';
import { toVisibleSpan } from '../../manifests/source-file';
import { listNamespaces } from './labels';
import { endsWith, type Site, type Suggestion } from './suggestion';

export function suggestNamespaces(site: Site): Suggestion[] {
  const { field, role } = site;
  const takesName =
    role === 'value'
      ? field.step === 'namespace'
      : endsWith(field, 'matchNames', '#') || endsWith(field, 'namespaces', '#');
  if (!takesName) return [];
  const near = new Set(endsWith(field, 'metadata', 'namespace') ? listNamespacesBeside(site) : []);
  return listNamespaces(site)
    .toSorted((a, b) => Number(near.has(b.id)) - Number(near.has(a.id)))
    .map(({ id }) => ({ kind: 'value', value: id, detail: 'namespace' }));
}

/** Suggests the Service of a webhook. */
export function suggestServices({ field, role, model, resource }: Site): Suggestion[] {
  if (role !== 'value' || !endsWith(field, 'clientConfig', 'service', 'name')) return [];
  const written = field.parent?.get('namespace').text();
  return model
    .listServicesIn(written && isLiteral(written) ? [written] : undefined, resource)
    .filter(({ name }) => isLiteral(name))
    .map(({ name, namespace }) => ({ kind: 'value', value: name, detail: `Service in namespace "${namespace}"` }));
}

/** The namespaces of the pods that are declared in the file's folder or below it. A new object most likely joins one. */
function listNamespacesBeside({ model, otherModels, document }: Site): string[] {
  const folder = `${posix.dirname(document.file.path)}/`;
  return [model, ...otherModels]
    .flatMap((each) => each.listAllPods())
    .filter(({ resource }) => toVisibleSpan(resource.root.span).file.path.startsWith(folder))
    .map(({ namespace }) => namespace);
}
