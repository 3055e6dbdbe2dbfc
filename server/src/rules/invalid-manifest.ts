import type { Report, Rule } from '../checking/rule';
import type { Dormancy } from '../model/model';
import { validateObject } from '../policy/dialects';

export const invalidManifest: Rule = {
  id: 'invalid-manifest',
  check: ({ resource, prediction: { problems = [], dormant } }) => [
    ...[...validateObject(resource), ...problems].map(({ severity, at, message, fix, isOmission }) => ({
      severity,
      at,
      message,
      about: message,
      isOmission,
      fixes: () => (fix ? [fix] : []),
    })),
    ...(dormant ? [reportDormancy(dormant)] : []),
  ],
};

function reportDormancy({ at, evidence, reason }: Dormancy): Report {
  return { severity: 'info', at, message: reason, related: [{ at: evidence, message: 'The feature is off here.' }] };
}
