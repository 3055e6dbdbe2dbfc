/** The documents that JobNet itself writes about a live cluster. */
import { toLabelMap, writtenLabels } from '../../kubernetes/labels';
import { isLiteral } from '../../manifests/placeholders';
import { nameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { createPodGroup } from '../../model/pod-groups';
import { rejectedPolicy } from '../../model/policies/opaque-policy';
import { NETWORK_POLICY } from '../../model/policies/policy';
import type { Prediction } from '../../model/prediction';

/** The label keys that change from one release of a workload to the next. */
export const VOLATILE_LABEL = /(^|[/.-])(version|chart|revision|generation|hash|uid|index|pod-name)$|^topology\./;

/** Undefined for any other resource. */
export function predictObserved(resource: Resource, objects: Objects): Prediction | undefined {
  if (resource.provenance !== 'cluster') return undefined;
  if (resource.root.get('running').exists) return { pods: runningGroups(resource, objects) };
  return resource.root.get('unread').exists ? predictUnread(resource) : undefined;
}

/** These pods have been through their operator and through admission, so nothing is added to them. */
function runningGroups(resource: Resource, objects: Objects): PodGroup[] {
  return resource.root
    .get('running')
    .items()
    .map((entry, at) => {
      const template = at === 0 ? resource.root.get('spec', 'template') : entry.get('template');
      const lasting = writtenLabels(template.get('metadata', 'labels')).filter(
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

function predictUnread(resource: Resource): Prediction {
  const gap = { at: nameSpan(resource), namespace: resource.namespace };
  if (resource.root.get('unread').text() !== NETWORK_POLICY) return { gap };
  return { gap, policies: [{ ...rejectedPolicy(resource), why: 'the cluster does not show them to this account' }] };
}
