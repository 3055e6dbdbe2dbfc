import { blockedFlowRule, byDestination } from '../checking/blocked-flows/blocked-flow-rule';

export const statusPortBlocked = blockedFlowRule({
  id: 'status-port-blocked',
  kind: 'status',
  about: byDestination,
  fixTitle: ({ flow }) => `Admit the pods of training jobs on status ${String(flow.ports)}`,
});
