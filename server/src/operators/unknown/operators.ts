import { isLiteral } from '../../manifests/placeholders';
import { describeResource, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Gap } from '../../model/gaps';
import { formatList } from '../../util/words';
import type { System } from '../system';

const OPERATOR_WORD = /operator|controller|manager|admission|istiod/;

/** The gap for a workload whose names suggest an operator, but whose image, which would decide it, is a template. */
export function doubtOperator(resource: Resource, pods: PodGroup, systems: readonly System[]): Gap | undefined {
  const container = pods.containers.find((each) => !isLiteral(getImageName(each.get('image').text() ?? '')));
  if (!container) return undefined;
  const image = container.get('image');
  const names = [resource.name, container.get('name').text(), image.text()]
    .join(' ')
    .toLowerCase()
    .replaceAll('_', '-');
  if (!OPERATOR_WORD.test(names)) return undefined;
  const candidates = systems.filter(({ operator }) => operator);
  const named = candidates.filter(({ id, operator }) => names.includes(id) || operator?.image.test(names));
  const suspected =
    named.length > 0
      ? `the ${formatList(
          named.map(({ name }) => name),
          'or',
        )} operator`
      : 'an operator';
  return {
    cause: `${describeResource(resource)} may run ${suspected}, but a template hides its image.`,
    remedy: 'Write the name of the image in the file, and leave only its registry or tag to the template.',
    at: image.span,
    namespace: undefined,
    isUnlikely: named.length === 0,
    possibleOperator: {
      pods,
      systems: (named.length > 0 ? named : candidates).map(({ id }) => id),
      guardedGroups: named.flatMap(({ operator }) => operator?.guardedGroups ?? []),
    },
  };
}

/** The name of an image without its registry, folders, tag and digest. */
function getImageName(image: string): string {
  const flat = image.replace(/‹[^›]*›/g, '‹›');
  return flat.slice(flat.lastIndexOf('/') + 1).replace(/[:@].*/, '');
}
