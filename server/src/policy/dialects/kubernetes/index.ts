import { isLiteral } from '../../../manifests/placeholders';
import type { Dialect } from '../../dialect';
import { doubtUnreadable } from '../../invalid';
import { doubtTemplatedPolicy } from '../../unread';
import { isDefaultProtocol } from '../../syntax';
import { readNetworkPolicy } from './read';

export const NETWORK_POLICY = 'NetworkPolicy.networking.k8s.io';

export const kubernetes: Dialect = {
  kinds: [{ type: NETWORK_POLICY }],
  storage: {
    defaultsOf: (spec) => ({
      podSelector: {},
      policyTypes: ['Ingress', ...(spec.get('egress').items().length > 0 ? ['Egress'] : [])],
    }),
    isImplied: isDefaultProtocol,
    isUnordered: true,
  },
  lower(resource) {
    const policy = readNetworkPolicy(resource);
    const isSettled = resource.root.get('spec', 'policyTypes').texts().every(isLiteral);
    return isSettled ? [policy] : doubtUnreadable([policy], doubtTemplatedPolicy(resource));
  },
};
