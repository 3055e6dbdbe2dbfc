import { validate } from '../../kubernetes/validation';
import { typeOf, type Resource } from '../../manifests/resource';
import { readClusterPolicy } from '../../model/policies/cluster-policy';
import { readNetworkPolicy } from '../../model/policies/network-policy';
import {
  readCalicoPolicy,
  readCiliumPolicies,
  rejectedPolicy,
  templatedPolicy,
} from '../../model/policies/opaque-policy';
import { DIRECTIONS } from '../../model/policies/policy';
import type { Adapter } from '../system';

const networkPolicy: Adapter = (resource) => {
  if (validate(resource).some(({ severity }) => severity === 'error')) return { policies: [rejectedPolicy(resource)] };
  const isUnsettled = resource.root
    .get('spec', 'policyTypes')
    .items()
    .some((type) => type.unknown);
  return { policies: [isUnsettled ? templatedPolicy(resource, { canDeny: false }) : readNetworkPolicy(resource)] };
};
const clusterPolicy: Adapter = (resource) => {
  const rules = DIRECTIONS.flatMap((direction) => resource.root.get('spec', direction).items());
  const isUnsettled = [resource.root.get('spec', 'priority'), ...rules.map((rule) => rule.get('action'))].some(
    (field) => field.unknown,
  );
  return { policies: [isUnsettled ? templatedPolicy(resource, { canDeny: true }) : readClusterPolicy(resource)] };
};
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

/** @param type As `typeOf` gives it. */
export function isPolicyType(type: string): boolean {
  return Object.hasOwn(POLICY_KINDS, type);
}

export function isPolicy(resource: Resource): boolean {
  return isPolicyType(typeOf(resource));
}
