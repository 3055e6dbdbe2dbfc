import { byDestination, defineBlockedFlowRule } from '../checking/blocked-flows/blocked-flow-rule';

export const statusPortBlocked = defineBlockedFlowRule({
  id: 'status-port-blocked',
  kind: 'status',
  about: byDestination,
  fixTitle: ({ flow }) => `Admit the pods of training jobs on status ${String(flow.ports)}`,
});
