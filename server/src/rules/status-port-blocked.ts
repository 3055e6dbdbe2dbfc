import { blockedFlowRule, byDestination } from './support/blocked-flow';

export const statusPortBlocked = blockedFlowRule({
  id: 'status-port-blocked',
  kind: 'status',
  about: byDestination,
  fixTitle: ({ flow }) => `Admit the pods of training jobs on status ${String(flow.ports)}`,
});
