import { blockedFlowRule, byDestination } from '../checking/blocked-flows/blocked-flow-rule';
import { causeOf, worstOf } from '../checking/blocked-flows/wording';
import { identityOf } from '../manifests/resource';
import { describeEndpoint } from '../model/flows';

export const declaredFlowBlocked = blockedFlowRule({
  id: 'declared-flow-blocked',
  kind: 'declared',
  about: (flow) => `${identityOf(flow.resource)} ${byDestination(flow)}`,
  fixTitle: ({ flow }) => `Allow the declared flow to ${describeEndpoint(flow.to)} on ${String(flow.ports)}`,
  refine(report, blockades) {
    const worst = worstOf(blockades);
    // The entry vouches for the caller, whether or not a file has it. It is right, so the finding goes to the policy.
    return {
      ...report,
      severity: 'error',
      at: causeOf(worst).at,
      message: `${report.message} ${worst.flow.need.reason}`,
    };
  },
});
