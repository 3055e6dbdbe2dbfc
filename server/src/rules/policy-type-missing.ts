import { append } from '../manifests/edits/edit';
import { readRules } from '../model/policies/network-policy';
import { DIRECTIONS, POLICY_TYPE } from '../model/policies/policy';
import type { Rule } from './support/rule';

export const policyTypeMissing: Rule = {
  id: 'policy-type-missing',
  *mistakes({ resource, prediction }) {
    for (const policy of prediction.policies ?? []) {
      if (policy.kind !== 'network' || policy.createdBy !== undefined) continue;
      const spec = resource.root.get('spec');
      for (const direction of DIRECTIONS) {
        const [rules, type] = [spec.get(direction), POLICY_TYPE[direction]];
        if (policy[direction] || rules.items().length === 0) continue;
        const types = spec.get('policyTypes');
        yield {
          severity: 'warning',
          message: `The ${direction} rules do nothing, because policyTypes lacks ${type}. This policy neither restricts nor allows ${direction}.`,
          at: types.keySpan,
          about: direction,
          related: [{ at: rules.keySpan, message: 'These rules are ignored.' }],
          intent: {
            policy: { ...policy, [direction]: { rules: readRules(rules, direction), cause: rules, rulesAt: rules } },
          },
          fixes: () => [{ title: `Add ${type} to policyTypes`, edits: [append(types, type)] }],
        };
      }
    }
  },
};
