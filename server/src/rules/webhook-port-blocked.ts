import { byDestination, defineBlockedFlowRule, moveToServer } from '../checking/blocked-flows/blocked-flow-rule';
import { pickWorst } from '../checking/blocked-flows/wording';
import type { Report } from '../checking/rule';
import { NAMESPACE_NAME_LABEL } from '../kubernetes/labels';
import { isPositive, type Selector } from '../kubernetes/selector';
import { listPodsPeers } from '../policy/policy';
import type { Blockade } from '../reachability/blockades';
import { findDenyingRule, listRuleFits } from '../reachability/reasons';

const KONNECTIVITY =
  'The API server is not a pod, so no pod or namespace selector admits it. Such a rule can appear to work on clusters with konnectivity, such as GKE and AKS, where its calls come from an agent pod in kube-system.';

export const webhookPortBlocked = defineBlockedFlowRule({
  id: 'webhook-port-blocked',
  kind: 'webhook',
  about: byDestination,
  fixTitle: ({ flow }) => `Add the webhook port rule: allow the API server to reach ${String(flow.ports)}`,
  refine: (report, blockades) => judgeSelectors(moveToServer(report, blockades), pickWorst(blockades)),
});

/**
 * Softens or drops a report if the port is open to pods, which may work depending on where the API server calls from.
 */
function judgeSelectors(report: Report, { gate, closed }: Blockade): Report | undefined {
  if (findDenyingRule(gate, closed)) return report;
  const fits = listRuleFits(gate, closed).filter(
    ({ ports, rule }) => ports !== 'denied' && listPodsPeers(rule.peers).length > 0,
  );
  if (fits.length === 0) return report;
  const peers = fits.flatMap(({ rule }) => listPodsPeers(rule.peers));
  if (
    peers.some(
      (peer) =>
        typeof peer.scope !== 'string' && isOpenShiftHostNetwork(peer.scope) && !peer.podSelector?.requirements.length,
    )
  ) {
    return undefined;
  }
  const namesAgent = peers.some(({ podSelector }) =>
    asksFor(podSelector, (_, value) => value === 'konnectivity-agent'),
  );
  return { ...report, severity: namesAgent ? 'info' : 'warning', message: `${report.message} ${KONNECTIVITY}` };
}

/** Whether a selector names the namespace that OpenShift lets stand for callers on the host network. */
function isOpenShiftHostNetwork(selector: Selector | undefined): boolean {
  return asksFor(
    selector,
    (key, value) =>
      key === 'policy-group.network.openshift.io/host-network' ||
      (key === NAMESPACE_NAME_LABEL && value === 'openshift-host-network'),
  );
}

function asksFor(selector: Selector | undefined, test: (key: string, value: string) => boolean): boolean {
  const requirements = selector?.requirements.filter(isPositive) ?? [];
  return requirements.some(({ key, values }) => ['', ...values].some((value) => test(key, value)));
}
