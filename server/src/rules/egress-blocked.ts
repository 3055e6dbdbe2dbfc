import { markerOf } from '../generate/marker';
import { identityOf } from '../manifests/resource';
import { INTERNET } from '../model/platform';
import type { Blockade } from '../reachability/blockades';
import { isolatingPolicies } from '../reachability/evaluate';
import { blockedFlowRule } from './support/blocked-flow';
import type { Rule } from './support/rule';
import { explainUnseenLookups, noteIdleDomains } from './support/unseen-lookups';

const blockedDownloads = blockedFlowRule({
  id: 'egress-blocked',
  kind: 'download',
  about: ({ resource, to }) => `${identityOf(resource)} ${to.id}`,
  fixTitle: ({ flow: { to, ports } }) =>
    `Allow egress to ${to === INTERNET ? 'public addresses' : to.id} on ${String(ports)}`,
  refine(report, blockades) {
    const unseen = explainUnseenLookups(report, blockades);
    if (unseen) return unseen;
    if (!blockades.every(isCutOffByChoice)) return report;
    const advice =
      'The policy was generated without internet access: generate it again with the internet allowed if the job needs that.';
    return { ...report, severity: 'info', message: `${report.message} ${advice}` };
  },
});

export const egressBlocked: Rule = {
  ...blockedDownloads,
  onlyWith: 'policies',
  check: ({ prediction: { policies = [] } }, model) => noteIdleDomains(policies, model),
};

/** Generating asks whether to open the internet, and says what a no cuts off. */
function isCutOffByChoice({ flow, gate }: Blockade): boolean {
  const markers = isolatingPolicies(gate).flatMap(({ resource }) => markerOf(resource) ?? []);
  return flow.to === INTERNET && markers.length > 0 && markers.every(({ choices }) => !choices.internet);
}
