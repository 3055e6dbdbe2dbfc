/** What the service account of some pods says about them. */
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { listSubjects, RBAC } from '../../model/admission/psp-grants';
import { getAccountName, type PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { ObjectName, Objects } from '../../model/objects';

/** The sign that some binding names the default account of a namespace, or that this account has annotations. */
const DEFAULT_ACCOUNT_IS_SET_UP = 'default-account';

export interface UsedAccount extends ObjectName {
  /** The account's manifest, if the workspace holds it. */
  readonly resource: Resource | undefined;
  /** Where the pods name the account. */
  readonly field: Field | undefined;
}

export function declareAccounts(resource: Resource, objects: Objects): void {
  if (resource.kind === 'ServiceAccount' && resource.name === 'default') objects.signs.add(DEFAULT_ACCOUNT_IS_SET_UP);
  if (resource.group !== RBAC) return;
  for (const subject of listSubjects(resource)) {
    const account = readSubject(subject, resource);
    if (account) objects.addUse(resource, account);
    if (account?.name === 'default') objects.signs.add(DEFAULT_ACCOUNT_IS_SET_UP);
  }
}

/** The account of a group. Undefined for a default account that no manifest touches, which is what most jobs run as. */
export function findAccount(group: PodGroup, objects: Objects): UsedAccount | undefined {
  const { name, field } = getAccountName(group);
  if (name === 'default' && !objects.signs.has(DEFAULT_ACCOUNT_IS_SET_UP)) return undefined;
  const [kind, { namespace }] = ['ServiceAccount', group];
  return { kind, namespace, name, field, resource: objects.resolve(group.resource, kind, namespace, name) };
}

/**
 * Whether no other pods run as the account, so that whatever it is granted was meant for these.
 * It reads every pod of the namespace, so it says no while no policy limits their egress and the answer is of no use.
 * @param isAlike Leaves out other pods that may share it.
 */
export function isAccountOfItsOwn(
  group: PodGroup,
  { name }: UsedAccount,
  model: Model,
  isAlike?: (other: PodGroup) => boolean,
): boolean {
  if (name === 'default' || !model.listPoliciesOn(group).some(({ egress }) => egress)) return false;
  return !model.selectsSome(
    { resource: group.resource, scope: group.namespace },
    (other) =>
      other !== group && !other.account?.isInherited && getAccountName(other).name === name && !isAlike?.(other),
  );
}

/** The account that a binding's subject names. A binding to a group does not count for the accounts in it. */
function readSubject(subject: Field, binding: Resource): ObjectName | undefined {
  const [kind, written] = [subject.get('kind').text(), subject.get('name').text() ?? ''];
  if (kind === 'ServiceAccount')
    return { kind, namespace: subject.get('namespace').text() ?? binding.namespace, name: written };
  const [, namespace, name] = (kind === 'User' && /^system:serviceaccount:([^:]+):(.+)$/.exec(written)) || [];
  return namespace && name ? { kind: 'ServiceAccount', namespace, name } : undefined;
}
