import type { Target } from '../../analysis/targets';
import { printPolicies } from '../../generate/generate';
import { Commented, type Value } from '../../manifests/edits/edit';
import { describeResource } from '../../manifests/resource';
import { DIRECTIONS, POLICY_TYPE, type Isolation, type NetworkPolicy } from '../../model/policies/policy';
import { unique } from '../../util/collections';

/** The policies that operators will create for a resource or put on its pods, which are in no file. */
export function operatorPoliciesYaml({ resource, environment: { model } }: Target): string {
  const own = model.predictionOf(resource)?.policies ?? [];
  const policies = unique([...own, ...model.podsOf(resource).flatMap((group) => model.policiesOn(group))]);
  return printPolicies(
    policies.flatMap((policy) =>
      policy.kind === 'network' && policy.createdBy !== undefined
        ? [new Commented(`${policy.createdBy} creates this for ${describeResource(policy.resource)}.`, valueOf(policy))]
        : [],
    ),
  );
}

function valueOf(policy: NetworkPolicy): Value {
  const rulesOf = (isolation: Isolation | undefined): Value | undefined =>
    isolation?.rules.length ? isolation.rules.map(({ field }) => field.json() ?? {}) : undefined;
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: policy.name, namespace: policy.namespace },
    spec: {
      podSelector: policy.podSelector.field.json() ?? {},
      policyTypes: DIRECTIONS.filter((direction) => policy[direction]).map((direction) => POLICY_TYPE[direction]),
      ingress: rulesOf(policy.ingress),
      egress: rulesOf(policy.egress),
    },
  };
}
