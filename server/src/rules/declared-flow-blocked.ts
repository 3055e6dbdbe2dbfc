import { byDestination, defineBlockedFlowRule } from '../checking/blocked-flows/blocked-flow-rule';
import { getCause, pickWorst } from '../checking/blocked-flows/wording';
import { getIdentity } from '../manifests/resource';
import { describeEndpoint } from '../model/flows';

export const declaredFlowBlocked = defineBlockedFlowRule({
  id: 'declared-flow-blocked',
  kind: 'declared',
  about: (flow) => `${getIdentity(flow.resource)} ${byDestination(flow)}`,
  fixTitle: ({ flow }) => `Allow the declared flow to ${describeEndpoint(flow.to)} on ${String(flow.ports)}`,
  refine(report, blockades) {
    const worst = pickWorst(blockades);
    // The entry vouches for the caller, whether or not a file has it. The policy is at fault, so report there.
    return {
      ...report,
      severity: 'error',
      at: getCause(worst).at,
      message: `${report.message} ${worst.flow.need.reason}`,
    };
  },
});
