/** The documents that JobNet itself writes about a live cluster. */
import { readLabels, toLabelMap } from '../kubernetes/labels';
import { isLiteral } from '../manifests/placeholders';
import { getNameSpan, type Resource } from '../manifests/resource';
import type { PodGroup } from '../model/endpoints';
import type { Prediction } from '../model/model';
import type { Objects } from '../model/objects';
import { createPodGroup } from '../model/pod-groups';
import { lowerInDoubt, STANDARD_TYPE } from '../policy/dialects';

/** The label keys that change from one release of a workload to the next. */
export const VOLATILE_LABEL = /(^|[/.-])(version|chart|revision|generation|hash|uid|index|pod-name)$|^topology\./;

/** The prediction for one of JobNet's own documents about a cluster. Undefined for any other resource. */
export function predictObserved(resource: Resource, objects: Objects): Prediction | undefined {
  if (resource.provenance !== 'cluster') return undefined;
  if (resource.root.get('running').exists) return { pods: listRunningGroups(resource, objects) };
  return resource.root.get('unread').exists ? predictUnread(resource, objects) : undefined;
}

/** The groups of running pods. They have been through their operator and admission, so nothing is added to them. */
function listRunningGroups(resource: Resource, objects: Objects): PodGroup[] {
  return resource.root
    .get('running')
    .items()
    .map((entry, at) => {
      const template = at === 0 ? resource.root.get('spec', 'template') : entry.get('template');
      const lasting = readLabels(template.get('metadata', 'labels')).filter(
        ({ key, value }) => isLiteral(value) && !VOLATILE_LABEL.test(key),
      );
      const draft = {
        role: entry.get('role').text(),
        template,
        labelsAt: null,
        identity: { owner: toLabelMap(lasting) },
        replicated: entry.get('pods').integer() !== 1,
      };
      const group = createPodGroup(resource, draft, objects);
      return { ...group, id: entry.get('id').text() ?? group.id };
    });
}

function predictUnread(resource: Resource, objects: Objects): Prediction {
  const { root, namespace } = resource;
  const type = root.get('unread').text() ?? '';
  const objectsOfType = type === STANDARD_TYPE ? 'NetworkPolicies' : `${type} objects`;
  const cause = `The cluster does not show this account the ${objectsOfType} of namespace "${namespace}".`;
  const gap = { cause, remedy: 'Use an account that may list them.', at: getNameSpan(resource), namespace };
  if (type !== STANDARD_TYPE) return { gap };
  const anyPolicy = { ...resource, group: 'networking.k8s.io', kind: 'NetworkPolicy' };
  return { gap, policies: lowerInDoubt(anyPolicy, objects, gap) };
}
