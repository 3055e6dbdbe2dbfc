import { generatePolicies } from '../generate/generate';
import { addDocument } from '../manifests/edits/edit';
import { describeResource, identityOf, nameSpan } from '../manifests/resource';
import type { Rule } from './support/rule';

export const jobUnprotected: Rule = {
  id: 'job-unprotected',
  onlyWith: 'pods',
  *check({ resource, prediction: { isJob, pods = [] } }, model) {
    if (!isJob || !pods[0] || pods.some((group) => model.policiesOn(group).length > 0)) return;
    yield {
      severity: 'hint',
      message: `No policy selects the pods of ${describeResource(resource)}, so any pod in the cluster can reach them.`,
      at: nameSpan(resource),
      about: identityOf(resource),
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
