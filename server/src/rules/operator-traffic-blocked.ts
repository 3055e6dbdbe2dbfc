import { identityOf } from '../manifests/resource';
import { describeEndpoint } from '../model/flows';
import { blockedFlowRule } from './support/blocked-flow';

export const operatorTrafficBlocked = blockedFlowRule({
  id: 'operator-traffic-blocked',
  kind: 'operator',
  about: ({ resource }) => identityOf(resource),
  fixTitle: ({ flow }) => `Admit the operator: allow ${describeEndpoint(flow.from)} to reach the job`,
});
