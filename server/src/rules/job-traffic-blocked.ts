import { blockedFlowRule } from '../checking/blocked-flows/blocked-flow-rule';
import { describeResource, identityOf } from '../manifests/resource';
import { isPodGroup } from '../model/endpoints';

export const jobTrafficBlocked = blockedFlowRule({
  id: 'job-traffic-blocked',
  kind: 'job',
  // One policy that cuts off the jobs of many templates is one finding.
  about: ({ resource, to }) => (isPodGroup(to) && to.hypothetical ? 'templates' : identityOf(resource)),
  fixTitle: ({ flow }) => `Allow traffic within ${describeResource(flow.resource)}, by label`,
});
