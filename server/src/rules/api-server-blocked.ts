import { describeEndpoint } from '../model/flows';
import { capitalised } from '../util/words';
import { blockedFlowRule } from './support/blocked-flow';

export const apiServerBlocked = blockedFlowRule({
  id: 'api-server-blocked',
  kind: 'api-server',
  about: ({ from }) => from.id,
  fixTitle: ({ flow }) => `Add the egress rule for the API server on ${String(flow.ports)}`,
  refine(report, [{ flow, closed }]) {
    if (report.severity !== 'info' || closed.covers(flow.ports)) return report;
    const open = String(flow.ports.subtract(closed));
    const message = `${capitalised(describeEndpoint(flow.from))} can reach the API server only on ${open}. Policies see the port of its endpoint, not of its Service, and on some clusters that is ${String(closed)}. Set cluster.apiServer.ports in .jobnet.yaml to settle it.`;
    return { ...report, message };
  },
});
