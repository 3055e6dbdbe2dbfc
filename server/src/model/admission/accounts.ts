import type { Field } from '../../manifests/field';
import type { PodGroup } from '../endpoints';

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

/** The account that some pods run as, with the text that decides it if there is any. */
export function accountNameOf({ account, template }: PodGroup): { readonly name: string; readonly field?: Field } {
  if (account) return account;
  const spellings = ['serviceAccountName', 'serviceAccount'].map((key) => template.get('spec', key));
  const field = spellings.find((each) => each.text());
  return { name: field?.text() ?? 'default', field };
}
