import { describeEndpoint } from '../model/flows';
import { blockedFlowRule, byDestination, unlessPartlyOpen } from './support/blocked-flow';

export const serviceTrafficBlocked = blockedFlowRule({
  id: 'service-traffic-blocked',
  kind: 'service',
  about: (flow) => `${flow.from.id} ${byDestination(flow)}`,
  fixTitle: ({ flow }) => `Allow ${describeEndpoint(flow.from)} to reach ${String(flow.ports)}`,
  refine: unlessPartlyOpen,
});
