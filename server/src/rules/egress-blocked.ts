import { defineBlockedFlowRule } from '../checking/blocked-flows/blocked-flow-rule';
import { explainUnseenLookups, noteIdleDomains } from '../checking/blocked-flows/unseen-lookups';
import type { Rule } from '../checking/rule';
import { readMarker } from '../generate/marker';
import { getIdentity } from '../manifests/resource';
import { isOnInternet } from '../model/domains';
import { INTERNET } from '../model/platform';
import { findWriter } from '../policy/dialects';
import { listAllowingRules } from '../policy/policy';
import type { Blockade } from '../reachability/blockades';
import { listIsolatingPolicies } from '../reachability/evaluate';
import type { Gate } from '../reachability/gate';
import { matchHost } from '../reachability/outside-peers';

const blockedDownloads = defineBlockedFlowRule({
  id: 'egress-blocked',
  kind: 'download',
  about: ({ resource, to }) => `${getIdentity(resource)} ${to.id}`,
  fixTitle({ flow: { to, ports }, gate }) {
    const isWidened = to === INTERNET || (isOnInternet(to) && !canNameHosts(gate));
    return `Allow ${gate.direction} to ${isWidened ? 'public addresses' : to.id} on ${String(ports)}`;
  },
  refine(report, blockades) {
    const unseen = explainUnseenLookups(report, blockades);
    if (unseen) return unseen;
    const missed = blockades.find(missesDomains)?.flow.host;
    if (missed !== undefined)
      return { ...report, message: `${report.message} No domain that is allowed matches ${missed}.` };
    if (!blockades.every(isCutOffByChoice)) return report;
    const advice =
      'The policy was generated without internet access: generate it again with the internet allowed if the job needs that.';
    return { ...report, severity: 'info', message: `${report.message} ${advice}` };
  },
});

export const egressBlocked: Rule = {
  ...blockedDownloads,
  concerns: 'policies',
  check: ({ prediction: { policies = [] } }, model) => noteIdleDomains(policies, model),
};

function missesDomains({ flow, gate }: Blockade): boolean {
  const domains = gate.policies
    .flatMap((policy) => listAllowingRules(policy, 'egress'))
    .flatMap(({ peers }) => peers.filter((peer) => peer.kind === 'domains'));
  return domains.length > 0 && domains.every(({ patterns }) => matchHost(patterns, flow.host) === 'no');
}

function canNameHosts(gate: Gate): boolean {
  return listIsolatingPolicies(gate).every((policy) => findWriter(policy)?.namesDomains);
}

/** Whether a flow is blocked because the user declined to open the internet when generating the policies. */
function isCutOffByChoice({ flow, gate }: Blockade): boolean {
  const markers = listIsolatingPolicies(gate).flatMap(({ resource }) => readMarker(resource) ?? []);
  const needsInternet = isOnInternet(flow.to) && (flow.host === undefined || !canNameHosts(gate));
  return needsInternet && markers.length > 0 && markers.every(({ choices }) => !choices.internet);
}
