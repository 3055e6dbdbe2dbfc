import type { Rule } from '../checking/rule';
import { generatePolicies } from '../generate/generate';
import { PortSet } from '../kubernetes/ports';
import { addDocument } from '../manifests/edits/edit';
import { describeResource, getIdentity, getNameSpan } from '../manifests/resource';
import type { PodGroup } from '../model/endpoints';
import { computeAccessByDefault } from '../reachability/query';
import { STRANGER } from '../reachability/strangers';

export const jobUnprotected: Rule = {
  id: 'job-unprotected',
  concerns: 'isJob',
  *check({ resource, prediction: { isJob, pods = [] } }, model) {
    const isOpen = (group: PodGroup): boolean =>
      !computeAccessByDefault(model, STRANGER, group, PortSet.ALL).access.sure.isEmpty;
    if (!isJob || !pods[0] || !pods.every(isOpen)) return;
    const isSelected = pods.some((group) => model.listPoliciesOn(group).length > 0);
    const lack = isSelected ? 'isolates the ingress of' : 'selects';
    yield {
      severity: 'hint',
      message: `No policy ${lack} the pods of ${describeResource(resource)}, so any pod in the cluster can reach them${isSelected ? ' unless a rule denies it' : ''}.`,
      at: getNameSpan(resource),
      about: getIdentity(resource),
      restsOnAbsence: true,
      exposed: { pods: pods[0], isIsolated: false },
      fixes() {
        const { policies, edits } = generatePolicies(resource, model);
        const added = policies.map((policy) => addDocument(resource.root, policy));
        return [{ title: `Generate policies for ${describeResource(resource)}`, edits: [...edits, ...added] }];
      },
    };
  },
};
