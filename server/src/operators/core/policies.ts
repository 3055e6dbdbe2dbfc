import { validate } from '../../kubernetes/validation';
import { readClusterPolicy } from '../../model/policies/cluster-policy';
import { readNetworkPolicy } from '../../model/policies/network-policy';
import { readCalicoPolicy, readCiliumPolicies, rejectedPolicy } from '../../model/policies/opaque-policy';
import type { Adapter } from '../system';

const networkPolicy: Adapter = (resource) => {
  const isRejected = validate(resource).some(({ severity }) => severity === 'error');
  return { policies: [isRejected ? rejectedPolicy(resource) : readNetworkPolicy(resource)] };
};
const clusterPolicy: Adapter = (resource) => ({ policies: [readClusterPolicy(resource)] });
const ciliumPolicy: Adapter = (resource) => ({ policies: readCiliumPolicies(resource) });
const calicoPolicy: Adapter = (resource) => ({ policies: [readCalicoPolicy(resource)] });

export const POLICY_KINDS: Readonly<Record<string, Adapter>> = {
  'NetworkPolicy.networking.k8s.io': networkPolicy,
  'AdminNetworkPolicy.policy.networking.k8s.io': clusterPolicy,
  'BaselineAdminNetworkPolicy.policy.networking.k8s.io': clusterPolicy,
  'ClusterNetworkPolicy.policy.networking.k8s.io': clusterPolicy,
  'CiliumNetworkPolicy.cilium.io': ciliumPolicy,
  'CiliumClusterwideNetworkPolicy.cilium.io': ciliumPolicy,
  'NetworkPolicy.projectcalico.org': calicoPolicy,
  'NetworkPolicy.crd.projectcalico.org': calicoPolicy,
  'GlobalNetworkPolicy.projectcalico.org': calicoPolicy,
  'GlobalNetworkPolicy.crd.projectcalico.org': calicoPolicy,
};
