import { defineBlockedFlowRule } from '../checking/blocked-flows/blocked-flow-rule';
import { getIdentity } from '../manifests/resource';
import { describeEndpoint } from '../model/flows';

export const operatorTrafficBlocked = defineBlockedFlowRule({
  id: 'operator-traffic-blocked',
  kind: 'operator',
  about: ({ resource }) => getIdentity(resource),
  fixTitle: ({ flow }) => `Admit the operator: allow ${describeEndpoint(flow.from)} to reach the job`,
});
