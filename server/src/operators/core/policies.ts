import { DIALECT_TYPES, lowerPolicies } from '../../policy/dialects';
import type { Adapter } from '../system';

const policies: Adapter = (resource, { objects }) => ({ policies: lowerPolicies(resource, objects) });

export const POLICY_KINDS: Readonly<Record<string, Adapter>> = Object.fromEntries(
  DIALECT_TYPES.map((type) => [type, policies]),
);
