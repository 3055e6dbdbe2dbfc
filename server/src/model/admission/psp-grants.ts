/** Follows the chain from a service account through bindings and roles to the PodSecurityPolicies that it may use. */
import type { Field } from '../../manifests/field';
import { couldEqual } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { assumeIfUnknown } from '../../manifests/unknown';
import type { Objects } from '../objects';

export const POD_SECURITY_POLICY = 'PodSecurityPolicy.policy';
export const RBAC = 'rbac.authorization.k8s.io';

/** Roles that every cluster has, none of which grants a PodSecurityPolicy. */
const HARMLESS_ROLES = new Set(['view', 'edit', 'admin', 'system:auth-delegator']);

export interface ServiceAccount {
  readonly name: string;
  readonly namespace: string;
  /** The resource that runs as the account, which decides among alternatives. */
  readonly user: Resource;
}

export interface Grants {
  /** The names of policies, or `*` for all. */
  readonly policies: readonly string[];
  /** Bindings of the account to roles that are not in the workspace. */
  readonly dangling: readonly Resource[];
  readonly roles: readonly Resource[];
}

/** The PodSecurityPolicies that an account may use. A templated value is taken to be whatever completes the chain. */
export function getGrants(account: ServiceAccount, objects: Objects, among = listBindingsIn(account, objects)): Grants {
  const bindings = among.filter((binding) =>
    listSubjects(binding).some((subject) => mayStandFor(subject, binding, account)),
  );
  const rolesOfEach = bindings.map((binding) => listPossibleRoles(binding, objects));
  const roles = rolesOfEach.flat();
  const unresolved = bindings.filter((_, at) => rolesOfEach[at]?.length === 0);
  const isAdmin = unresolved.some((binding) => getRoleName(binding) === 'cluster-admin');
  return {
    policies: isAdmin ? ['*'] : roles.flatMap(listPoliciesGrantedBy),
    dangling: unresolved.filter((binding) => !HARMLESS_ROLES.has(getRoleName(binding))),
    roles,
  };
}

/** The bindings that take effect in an account's namespace. */
export function listBindingsIn({ namespace, user }: ServiceAccount, objects: Objects): Resource[] {
  return [...objects.ofType(`RoleBinding.${RBAC}`, namespace), ...objects.ofType(`ClusterRoleBinding.${RBAC}`)].filter(
    (binding) => objects.areTogether(user, binding),
  );
}

/** The bindings that take effect in an account's namespace only if a template gives both namespaces one value. */
export function listBindingsPossiblyIn({ namespace, user }: ServiceAccount, objects: Objects): Resource[] {
  return objects
    .ofType(`RoleBinding.${RBAC}`)
    .filter((binding) => binding.namespace !== namespace && couldEqual(binding.namespace, namespace))
    .filter((binding) => objects.areTogether(user, binding));
}

export function listSubjects({ root }: Resource): Field[] {
  return root.get('subjects').items();
}

export function getRoleName({ root }: Resource): string {
  return root.get('roleRef', 'name').text() ?? '';
}

export function findRole(binding: Resource, objects: Objects): Resource | undefined {
  const kind = binding.root.get('roleRef', 'kind').text() ?? '';
  return objects.resolve(binding, `${kind}.${RBAC}`, kind === 'Role' ? binding.namespace : '', getRoleName(binding));
}

function listPossibleRoles(binding: Resource, objects: Objects): Resource[] {
  const exact = findRole(binding, objects);
  if (exact) return [exact];
  const kind = binding.root.get('roleRef', 'kind').text() ?? '';
  const roles = objects.ofType(`Role.${RBAC}`).filter(({ namespace }) => couldEqual(namespace, binding.namespace));
  return [...roles, ...objects.ofType(`ClusterRole.${RBAC}`)].filter(
    (role) => couldEqual(role.kind, kind) && couldEqual(role.name, getRoleName(binding)),
  );
}

export function listPoliciesGrantedBy({ root }: Resource): string[] {
  return root
    .get('rules')
    .items()
    .filter((rule) => findShortfall(rule) === undefined)
    .flatMap((rule) => (rule.get('resourceNames').items().length > 0 ? rule.get('resourceNames').texts() : ['*']));
}

/** The list of a role's rule that keeps it from granting PodSecurityPolicies, and the value that it lacks. */
export function findShortfall(rule: Field): { readonly list: Field; readonly value: string } | undefined {
  const wanted = { resources: ['podsecuritypolicies'], verbs: ['use'], apiGroups: ['policy', 'extensions'] };
  for (const [key, values] of Object.entries(wanted)) {
    const list = rule.get(key);
    if (!mayHoldOneOf(list.texts(), ['*', ...values])) return { list, value: values[0] ?? '' };
  }
  return undefined;
}

/** What a policy forbids of an init container that runs as root with some capabilities. */
export function listForbiddenSettings({ root }: Resource, capabilities: readonly string[]): string[] {
  const spec = root.get('spec');
  const allowed = [...spec.get('allowedCapabilities').texts(), ...spec.get('defaultAddCapabilities').texts()];
  const user = spec.get('runAsUser');
  const allowsRoot =
    user.get('rule').text() !== 'MustRunAsNonRoot' &&
    (user.get('rule').text() !== 'MustRunAs' ||
      user
        .get('ranges')
        .items()
        .some((range) => assumeIfUnknown(range.get('min').integer(), 0) === 0));
  return [
    ...capabilities.filter((capability) => !mayHoldOneOf(allowed, ['*', capability])),
    ...(allowsRoot ? [] : ['running as root']),
  ];
}

function mayStandFor(subject: Field, binding: Resource, { name, namespace }: ServiceAccount): boolean {
  const [kind = 'Group', written = ''] = [subject.get('kind').text(), subject.get('name').text()];
  const isSameNamespace = couldEqual(subject.get('namespace').text() ?? binding.namespace, namespace);
  const namesByKind = {
    ServiceAccount: isSameNamespace ? [name] : [],
    User: [`system:serviceaccount:${namespace}:${name}`],
    Group: ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${namespace}`],
  };
  return Object.entries(namesByKind).some(([each, names]) => couldEqual(each, kind) && mayHoldOneOf([written], names));
}

function mayHoldOneOf(texts: readonly string[], wanted: readonly string[]): boolean {
  return texts.some((text) => wanted.some((value) => couldEqual(text, value)));
}
