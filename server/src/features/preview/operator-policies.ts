import type { Target } from '../../analysis/targets';
import { printPolicies } from '../../generate/generate';
import { Commented } from '../../manifests/edits/edit';
import { describeResource } from '../../manifests/resource';
import { printDerived } from '../../policy/dialects';
import { unique } from '../../util/collections';

/** The policies that operators will create for a resource or put on its pods, which are in no file. */
export function printOperatorPolicies({ resource, environment: { model } }: Target): string {
  const own = model.findPrediction(resource)?.policies ?? [];
  const policies = unique([...own, ...model.listPods(resource).flatMap((group) => model.listPoliciesOn(group))]);
  return printPolicies(
    policies.flatMap((policy) =>
      policy.createdBy !== undefined
        ? [
            new Commented(
              `${policy.createdBy} creates this for ${describeResource(policy.resource)}.`,
              printDerived(policy),
            ),
          ]
        : [],
    ),
  );
}
