import { PortSet } from '../kubernetes/ports';
import { describeEndpoint } from '../model/flows';
import { capitalised } from '../util/words';
import { blockedFlowRule } from './support/blocked-flow';

export const apiServerBlocked = blockedFlowRule({
  id: 'api-server-blocked',
  kind: 'api-server',
  about: ({ from }) => from.id,
  fixTitle({ flow: { to, ports } }) {
    const narrowed = to.kind === 'address' && to.usual ? ports.subtract(to.usual.anywhereOn) : PortSet.NONE;
    const limit = narrowed.isEmpty ? '' : ` (${String(narrowed)} to private addresses only)`;
    return `Add the egress rule for the API server on ${String(ports)}${limit}`;
  },
  refine(report, [{ flow, closed }]) {
    if (report.severity !== 'info' || closed.covers(flow.ports)) return report;
    const open = String(flow.ports.subtract(closed));
    const message = `${capitalised(describeEndpoint(flow.from))} can reach the API server only on ${open}. Policies see the port of its endpoint, not of its Service, and on some clusters that is ${String(closed)}. Set cluster.apiServer.ports in .jobnet.yaml to settle it.`;
    return { ...report, message };
  },
});
