import { UPSTREAM_RESOLVERS } from '../model/platform';
import { admissionFixes } from './support/admit';
import { blockedFlowRule } from './support/blocked-flow';
import { findRefusedLookups } from './support/refused-lookups';
import type { Rule } from './support/rule';

const blockedLookups = blockedFlowRule({
  id: 'dns-blocked',
  kind: 'dns',
  fixTitle: () => 'Add the DNS rule',
  // Only the DNS pods need the resolvers, so a policy that covers other pods too is no place for that rule.
  refine: (report, blockades, model) =>
    blockades.every(({ flow }) => flow.to === UPSTREAM_RESOLVERS)
      ? { ...report, fixes: (all) => admissionFixes('Let cluster DNS reach its resolvers', all, model) }
      : report,
});

export const dnsBlocked: Rule = {
  ...blockedLookups,
  onlyWith: 'policies',
  check: ({ prediction: { policies = [] } }, model) => findRefusedLookups(policies, model),
};
