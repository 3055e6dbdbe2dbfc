import { defineBlockedFlowRule } from '../checking/blocked-flows/blocked-flow-rule';
import { pickWorst } from '../checking/blocked-flows/wording';
import type { Report } from '../checking/rule';
import { findNamedNamespace } from '../checking/selectors/other-namespace';
import { PortSet } from '../kubernetes/ports';
import type { Doubt } from '../manifests/doubt';
import { describeEndpoint } from '../model/flows';
import { findWriter } from '../policy/dialects';
import { listPodsPeers } from '../policy/policy';
import type { Blockade } from '../reachability/blockades';
import { matchPorts } from '../reachability/matching';
import { findIsolators, listRuleFits } from '../reachability/reasons';
import { capitalise } from '../util/words';

const MAY_MATCH_API_PODS: Doubt = {
  cause: "Whether a rule for the pods of OpenShift's API server matches it depends on the network plugin.",
  remedy: 'Check the connection in a cluster.',
};

export const apiServerBlocked = defineBlockedFlowRule({
  id: 'api-server-blocked',
  kind: 'api-server',
  about: ({ from }) => from.id,
  fixTitle(blockade) {
    const { to, ports } = withoutGuessedPlace(blockade).flow;
    const narrowed = to.kind === 'address' && to.usual ? ports.subtract(to.usual.anywhereOn) : PortSet.NONE;
    const limit = narrowed.isEmpty ? '' : ` (${String(narrowed)} to private addresses only)`;
    return `Add the egress rule for the API server on ${String(ports)}${limit}`;
  },
  refine(plain, blockades) {
    const { flow, closed } = pickWorst(blockades);
    const report: Report = { ...plain, fixes: (all) => plain.fixes?.(all.map(withoutGuessedPlace)) ?? [] };
    if (blockades.every(selectsOpenShiftApiPods)) return { ...report, doubts: [MAY_MATCH_API_PODS] };
    if (report.severity !== 'info' || closed.covers(flow.ports)) return report;
    if (flow.need.isInferred) return undefined;
    const open = String(flow.ports.subtract(closed));
    const message = `${capitalise(describeEndpoint(flow.from))} can reach the API server only on ${open}. Policies see the port of its endpoint, not of its Service, and on some clusters that is ${String(closed)}. Set cluster.apiServer.ports in .jobnet.yaml to settle it.`;
    return { ...report, message };
  },
});

/** Whether a rule selects OpenShift's API server, which runs as host-network pods that real policies do select. */
function selectsOpenShiftApiPods({ gate, flow }: Blockade): boolean {
  return listRuleFits(gate, flow.ports).some(
    ({ rule }) =>
      matchPorts(gate, rule).possible.overlaps(flow.ports) &&
      listPodsPeers(rule.peers).some(({ scope }) => findNamedNamespace(scope) === 'openshift-kube-apiserver'),
  );
}

/** Drops the API server's guessed addresses, if every policy that could take the rule can name the API server. */
function withoutGuessedPlace(blockade: Blockade): Blockade {
  const { flow, gate, closed } = blockade;
  const isNamed = findIsolators(gate, closed).every((policy) => findWriter(policy)?.namesParties);
  return isNamed && flow.to.kind === 'address'
    ? { ...blockade, flow: { ...flow, to: { ...flow.to, usual: undefined } } }
    : blockade;
}
