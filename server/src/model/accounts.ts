import type { Field } from '../manifests/field';

/** The service account of some pods, where their template does not name it. */
export interface Account {
  readonly name: string;
  /** The text that decides it. */
  readonly field: Field;
  /** These pods have it because another group of their job does, so its roles are not meant for them. */
  readonly isInherited?: boolean;
  readonly pspGrant?: PspGrant;
}

/** The PodSecurityPolicy that an operator grants. */
export interface PspGrant {
  /** Where the resource names a PodSecurityPolicy, or could. */
  readonly policyAt: Field;
  /** The account that the operator lets use that policy, which need not be this one. */
  readonly grantee: string;
}

/** The account in the first of some fields that names one. */
export function accountIn(fields: readonly Field[], inheritedFrom?: Field): Account | undefined {
  const field = fields.find((each) => each.text());
  return field && { name: field.text() ?? '', field, isInherited: field.node === inheritedFrom?.node };
}
