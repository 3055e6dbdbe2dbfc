/** An AppWrapper holds whole objects, which are analysed as if they stood alone. */
import { makeOptionalLabels, readLabels } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { getType, readResources, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { System } from '../system';
import { CODEFLARE } from './codeflare';

const APP_WRAPPER = 'AppWrapper.workload.codeflare.dev';

export const codeFlare: System = {
  ...CODEFLARE,
  kinds: { [APP_WRAPPER]: () => ({}) },
  jobTypes: [APP_WRAPPER],
  expand: unwrapComponents,
  admit: withWrapperLabels,
};

function unwrapComponents(resource: Resource): Resource[] {
  if (getType(resource) !== APP_WRAPPER) return [];
  const { root, namespace: defaultNamespace, provenance } = resource;
  return root
    .get('spec', 'components')
    .items()
    .flatMap((component) => readResources(component.get('template'), { defaultNamespace, provenance }));
}

function withWrapperLabels(group: PodGroup): PodGroup {
  const component = group.resource.root.parent;
  const wrapper = component?.parent?.parent?.parent;
  if (!component || wrapper?.get('kind').text() !== 'AppWrapper') return group;
  const info = component.get('podSetInfos', listPodSetPaths(component).indexOf(group.template.path));
  const name = wrapper.get('metadata', 'name').text();
  const labels = group.labels.with(
    makeOptionalLabels('the AppWrapper controller', { 'workload.codeflare.dev/appwrapper': name }),
    readLabels(info.get('labels')),
  );
  return { ...group, labels };
}

/** The paths of the pod templates, in the order of `podSetInfos`: as declared, else the leading role first. */
function listPodSetPaths(component: Field): string[] {
  const declared = component.get('podSets').items();
  if (declared.length > 0) return declared.map((podSet) => `${component.path}.${podSet.get('path').text() ?? ''}`);
  const leads = (path: string): number => Number(/\.(headGroupSpec|Master)\./.test(path));
  return listPodTemplatesIn(component.get('template'))
    .map(({ path }) => path)
    .sort((a, b) => leads(b) - leads(a));
}

function listPodTemplatesIn(field: Field): Field[] {
  return field.get('spec', 'containers').exists
    ? [field]
    : [...field.entries(), ...field.items()].flatMap(listPodTemplatesIn);
}
