/** CiliumNetworkPolicy and CiliumClusterwideNetworkPolicy, as read from Cilium's source shortly before 1.20. */
import type { Dialect } from '../../dialect';
import { CIDR_GROUP, IGNORED_LABEL } from './keys';
import { readPolicies } from './read';
import { storage, syntax } from './syntax';
import { validateCilium } from './validate';

export const cilium: Dialect = {
  kinds: [{ type: 'CiliumNetworkPolicy.cilium.io' }, { type: 'CiliumClusterwideNetworkPolicy.cilium.io' }],
  relatedTypes: [CIDR_GROUP],
  plugin: {
    id: 'cilium',
    matchesPodsByAddress: 'no',
    // That takes the agent's `policy-cidr-match-mode=nodes`.
    matchesNodesByAddress: 'unknown',
    proxyClass: /cilium/,
    ignoredLabels: { keys: IGNORED_LABEL, by: 'Cilium' },
  },
  syntax,
  storage,
  lower: readPolicies,
  validate: validateCilium,
};
