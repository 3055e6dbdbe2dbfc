import type { Field } from '../../manifests/field';

/** The service account of some pods, where their template does not name it. */
export interface Account {
  readonly name: string;
  /** The text that decides it. */
  readonly field: Field;
  /** Where the resource names a PodSecurityPolicy, or could. */
  readonly policyAt: Field;
  /** The account that the operator lets use that policy, which need not be this one. */
  readonly grantee: string;
}
