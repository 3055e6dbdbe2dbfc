import { blockedFlowRule } from '../checking/blocked-flows/blocked-flow-rule';
import { identityOf } from '../manifests/resource';
import { describeEndpoint } from '../model/flows';

export const operatorTrafficBlocked = blockedFlowRule({
  id: 'operator-traffic-blocked',
  kind: 'operator',
  about: ({ resource }) => identityOf(resource),
  fixTitle: ({ flow }) => `Admit the operator: allow ${describeEndpoint(flow.from)} to reach the job`,
});
