import type { Rule } from '../checking/rule';
import { capitalise } from '../util/words';

export const policyTypeMissing: Rule = {
  id: 'policy-type-missing',
  *findMistakes({ prediction }) {
    for (const policy of prediction.policies ?? []) {
      for (const { direction, section, types, fix } of policy.inactive ?? []) {
        yield {
          severity: 'warning',
          message: `The ${direction} rules do nothing, because ${types.key} lacks ${capitalise(direction)}. This policy neither restricts nor allows ${direction}.`,
          at: types.keySpan,
          about: direction,
          related: [{ at: section.cause.keySpan, message: 'These rules are ignored.' }],
          intent: { policy: { ...policy, [direction]: section } },
          fixes: () => [fix],
        };
      }
    }
  },
};
