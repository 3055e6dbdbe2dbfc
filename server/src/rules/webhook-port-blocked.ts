import { blockedFlowRule, byDestination } from './support/blocked-flow';

export const webhookPortBlocked = blockedFlowRule({
  id: 'webhook-port-blocked',
  kind: 'webhook',
  about: byDestination,
  fixTitle: ({ flow }) => `Add the webhook port rule: allow the API server to reach ${String(flow.ports)}`,
});
