import { blockedFlowRule } from './support/blocked-flow';

export const dnsBlocked = blockedFlowRule({
  id: 'dns-blocked',
  kind: 'dns',
  fixTitle: () => 'Add the DNS rule',
});
