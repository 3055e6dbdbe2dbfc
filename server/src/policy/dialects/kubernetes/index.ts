import { NETWORK_POLICY_SCHEMA } from '../../../kubernetes/validation/network-policy';
import { isLiteral } from '../../../manifests/placeholders';
import type { Dialect, PolicyPrinter } from '../../dialect';
import { doubtUnreadable } from '../../invalid';
import { doubtTemplatedPolicy } from '../../unread';
import { isDefaultProtocol } from '../../syntax';
import { readNetworkPolicy } from './read';
import { printPolicy, printRule } from './write';

export const NETWORK_POLICY = 'NetworkPolicy.networking.k8s.io';

export const kubernetes: Dialect = {
  kinds: [{ type: NETWORK_POLICY }],
  buildSchemas: () => [NETWORK_POLICY_SCHEMA],
  storage: {
    defaultsOf: (spec) => ({
      podSelector: {},
      policyTypes: ['Ingress', ...(spec.get('egress').items().length > 0 ? ['Egress'] : [])],
    }),
    isImplied: isDefaultProtocol,
    isUnordered: true,
  },
  printRules: (rule) => [printRule(rule)],
  lower(resource) {
    const policy = readNetworkPolicy(resource);
    const isSettled = resource.root.get('spec', 'policyTypes').texts().every(isLiteral);
    return isSettled ? [policy] : doubtUnreadable([policy], doubtTemplatedPolicy(resource));
  },
};

export const printer: PolicyPrinter = {
  id: 'kubernetes',
  title: 'NetworkPolicies',
  noun: 'a NetworkPolicy',
  summary: 'Any network plugin that enforces policies takes these.',
  types: [NETWORK_POLICY],
  namesParty: () => false,
  print: printPolicy,
};
