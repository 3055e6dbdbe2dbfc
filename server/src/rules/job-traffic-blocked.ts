import { describeResource, identityOf } from '../manifests/resource';
import { blockedFlowRule } from './support/blocked-flow';

export const jobTrafficBlocked = blockedFlowRule({
  id: 'job-traffic-blocked',
  kind: 'job',
  about: ({ resource }) => identityOf(resource),
  fixTitle: ({ flow }) => `Allow traffic within ${describeResource(flow.resource)}, by label`,
});
