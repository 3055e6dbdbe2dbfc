import { validate } from '../kubernetes/validation';
import type { Rule } from './support/rule';

export const invalidManifest: Rule = {
  id: 'invalid-manifest',
  check: ({ resource }) =>
    validate(resource).map(({ severity, at, message, fix }) => ({
      severity,
      at,
      message,
      about: message,
      fixes: () => (fix ? [fix] : []),
    })),
};
