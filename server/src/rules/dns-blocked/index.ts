import { suggestAdmissionFixes } from '../../checking/blocked-flows/admit';
import { defineBlockedFlowRule } from '../../checking/blocked-flows/blocked-flow-rule';
import type { Rule } from '../../checking/rule';
import { capSeverity } from '../../config/severity';
import { DNS_PORTS } from '../../kubernetes/ports';
import type { Model } from '../../model/model';
import { UPSTREAM_RESOLVERS } from '../../model/platform';
import { findBlockades, type Blockade } from '../../reachability/blockades';
import { listLookups } from '../../traffic/dns/lookups';
import { callsOnlyApiServer } from './api-only-pods';
import { findRefusedLookups } from './refused-lookups';

const MAY_NEED_NONE = 'The pods name no host and may reach only the API server, so they may need no DNS.';
const ON_OPENSHIFT =
  'The manifests beside these pods are for OpenShift, whose DNS listens on 5353 in namespace "openshift-dns". If they run elsewhere, set cluster.platform or cluster.dns in .jobnet.yaml.';

const blockedLookups = defineBlockedFlowRule({
  id: 'dns-blocked',
  kind: 'dns',
  fixTitle: () => 'Add the DNS rule',
  refine(report, blockades, model) {
    // Only the DNS pods need the resolvers, so a policy that covers other pods too is no place for that rule.
    if (blockades.every(({ flow }) => flow.to === UPSTREAM_RESOLVERS))
      return { ...report, fixes: (all) => suggestAdmissionFixes('Let cluster DNS reach its resolvers', all, model) };
    const restsOnPlatform = blockades.every((blockade) => passesElsewhere(blockade, model));
    // A rule for another platform's DNS opens nothing here.
    const spare = restsOnPlatform ? DNS_PORTS : undefined;
    if (blockades.every((blockade) => callsOnlyApiServer(blockade, model, spare)))
      return { ...report, severity: 'info', message: `${report.message} ${MAY_NEED_NONE}` };
    if (!restsOnPlatform) return report;
    return {
      ...report,
      severity: capSeverity(report.severity, 'warning'),
      message: `${report.message} ${ON_OPENSHIFT}`,
    };
  },
});

export const dnsBlocked: Rule = {
  ...blockedLookups,
  concerns: 'policies',
  check: ({ prediction: { policies = [] } }, model) => findRefusedLookups(policies, model),
};

/** Whether the lookup is only blocked on the platform that was inferred. */
function passesElsewhere({ flow }: Blockade, model: Model): boolean {
  const anywhere = listLookups(undefined, model);
  if (listLookups(flow.resource, model) === anywhere) return false;
  return anywhere.some(
    (lookup) => lookup.need === flow.need && findBlockades(model, { ...flow, ...lookup }).length === 0,
  );
}
