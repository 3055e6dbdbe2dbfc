import { readSelector } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import type { Dialect } from '../../dialect';
import { DEFAULT_TIER, DIRECTIONS, type Direction, type Policy, type Section } from '../../policy';
import { doubtPolicy, putInDoubt } from '../../unread';

export const cilium: Dialect = {
  kinds: [{ type: 'CiliumNetworkPolicy.cilium.io' }, { type: 'CiliumClusterwideNetworkPolicy.cilium.io' }],
  lower: (resource) =>
    [resource.root.get('spec'), ...resource.root.get('specs').items()]
      .filter((spec) => spec.exists && !spec.get('nodeSelector').exists)
      .map((spec) => outlineSpec(resource, spec)),
};

/** Reads just enough to know which pods and directions it could decide. */
function outlineSpec(resource: Resource, spec: Field): Policy {
  const field = spec.get('endpointSelector');
  // Leaving out Cilium's own pseudo-labels can only widen the selector.
  const requirements = readSelector(field)
    .requirements.map((requirement) => ({ ...requirement, key: requirement.key.replace(/^(k8s|any):/, '') }))
    .filter(({ key }) => !/^io\.(cilium|kubernetes)\.|:/.test(key));
  const denies = (direction: Direction): boolean => spec.get(`${direction}Deny`).items().length > 0;
  const sectionOf = (direction: Direction): Section | undefined =>
    spec.get(direction).exists || denies(direction)
      ? { rules: [], isolates: true, cause: field, rulesAt: undefined }
      : undefined;
  const scope = resource.namespace || { requirements: [], field };
  const policy: Policy = {
    resource,
    name: resource.name,
    subject: { kind: 'pods', resource, podSelector: { requirements, field }, scope, field },
    tier: DEFAULT_TIER,
    order: -Infinity,
    ingress: sectionOf('ingress'),
    egress: sectionOf('egress'),
  };
  const doubt = doubtPolicy(resource, 'JobNet does not evaluate this kind', 'Check its connections in a cluster.');
  return putInDoubt(policy, doubt, DIRECTIONS.some(denies) ? ['allow', 'deny'] : ['allow']);
}
