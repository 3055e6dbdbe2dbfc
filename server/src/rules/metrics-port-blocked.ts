import { blockedFlowRule, byDestination } from './support/blocked-flow';

export const metricsPortBlocked = blockedFlowRule({
  id: 'metrics-port-blocked',
  kind: 'metrics',
  about: byDestination,
  fixTitle: ({ flow }) => `Add the metrics port rule: allow scraping on ${String(flow.ports)}`,
});
