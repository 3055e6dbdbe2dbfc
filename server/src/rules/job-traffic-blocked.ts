import { defineBlockedFlowRule } from '../checking/blocked-flows/blocked-flow-rule';
import { describeResource, getIdentity } from '../manifests/resource';
import { isPodGroup } from '../model/endpoints';

export const jobTrafficBlocked = defineBlockedFlowRule({
  id: 'job-traffic-blocked',
  kind: 'job',
  // One policy that cuts off the jobs of many templates is one finding.
  about: ({ resource, to }) => (isPodGroup(to) && to.hypothetical ? 'templates' : getIdentity(resource)),
  fixTitle: ({ flow }) => `Allow traffic within ${describeResource(flow.resource)}, by label`,
});
