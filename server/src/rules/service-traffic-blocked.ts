import { identityOf } from '../manifests/resource';
import { isPodGroup } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import { blockedFlowRule, byDestination, unlessPartlyOpen } from './support/blocked-flow';

export const serviceTrafficBlocked = blockedFlowRule({
  id: 'service-traffic-blocked',
  kind: 'service',
  about: (flow) => `${isPodGroup(flow.from) ? identityOf(flow.from.resource) : flow.from.id} ${byDestination(flow)}`,
  fixTitle: ({ flow }) => `Allow ${describeEndpoint(flow.from)} to reach ${String(flow.ports)}`,
  refine: unlessPartlyOpen,
});
