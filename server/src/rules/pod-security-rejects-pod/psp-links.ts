/** Looks for the missing link between a service account and a PodSecurityPolicy that someone meant it to use. */
import { lacksNamespace } from '../../checking/selectors/unwritten-namespace';
import { addDocument, appendItem, setField, type Fix, type Value } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import {
  findRole,
  findShortfall,
  getRoleName,
  listBindingsIn,
  listPoliciesGrantedBy,
  listSubjects,
  RBAC,
  type Grants,
  type ServiceAccount,
} from '../../model/admission/psp-grants';
import type { Objects } from '../../model/objects';
import { findClosestTypo, isTypoOf } from '../../util/words';

export interface MissingLink {
  /** What is missing, as a clause. */
  readonly text: string;
  readonly at: Span;
  readonly fixes: readonly Fix[];
}

export interface Chain {
  readonly account: ServiceAccount;
  readonly grants: Grants;
  /** The names of the policies that would do. */
  readonly wanted: readonly string[];
  readonly objects: Objects;
}

/** The missing link that is nearest to the policy. Undefined when nothing shows an attempt at the chain. */
export function findMissingLink(chain: Chain): MissingLink | undefined {
  return [
    ...listFlawedRules(chain),
    ...listMissingRoles(chain),
    ...listWrongSubjects(chain),
    ...listUnboundRoles(chain),
  ][0];
}

/** Whether a binding to some policy names the account, and only a namespace that is not written keeps them apart. */
export function mayBeBoundOnceApplied({ name, user, namespace }: ServiceAccount, objects: Objects): boolean {
  return listAllBindings(objects).some((binding) => {
    const role = findRole(binding, objects);
    if (!role || listPoliciesGrantedBy(role).length === 0) return false;
    return listSubjects(binding).some((subject) => {
      if (subject.get('name').text() !== name) return false;
      const meant = subject.get('namespace').text() ?? binding.namespace;
      if (lacksNamespace(user, objects)) return meant !== namespace;
      return lacksNamespace(binding, objects) && (meant === namespace || !subject.get('namespace').exists);
    });
  });
}

function listAllBindings(objects: Objects): Resource[] {
  return [...objects.ofType(`RoleBinding.${RBAC}`), ...objects.ofType(`ClusterRoleBinding.${RBAC}`)];
}

/** The fix that adds the whole chain, for when there is none to repair. */
export function suggestGrant(account: ServiceAccount, policy: string): Fix {
  const name = `${account.name}-use-${policy}`;
  const rules = [
    { apiGroups: ['policy'], resources: ['podsecuritypolicies'], resourceNames: [policy], verbs: ['use'] },
  ];
  const role = { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata: getMetadata(name, account), rules };
  return {
    title: `Add a Role and a RoleBinding that let "${account.name}" use PodSecurityPolicy "${policy}"`,
    edits: [role, makeBindingTo(name, account)].map((value) => addDocument(account.user.root, value)),
  };
}

function* listFlawedRules({ grants, wanted }: Chain): Iterable<MissingLink> {
  for (const role of grants.roles) {
    for (const rule of role.root.get('rules').items()) {
      const names = rule.get('resourceNames').items();
      const shortfall = findShortfall(rule);
      const isAttempt = names.some((name) => wanted.includes(name.text() ?? ''));
      if (
        shortfall &&
        isAttempt &&
        rule
          .get('resources')
          .texts()
          .some((text) => /^(podsecuritypolic|psp)/i.test(text))
      ) {
        const { list, value } = shortfall;
        const fix = {
          title: `Add "${value}" to the ${list.key} of the ${role.kind}`,
          edits: [appendItem(list, value)],
        };
        yield { text: `${describeResource(role)} lacks "${value}" in its ${list.key}`, at: list.keySpan, fixes: [fix] };
      }
      for (const name of shortfall ? [] : names) {
        const meant = findClosestTypo(name.text() ?? '', wanted);
        if (meant === undefined) continue;
        const text = `${describeResource(role)} names PodSecurityPolicy "${name.text() ?? ''}" instead of "${meant}"`;
        yield { text, at: name.span, fixes: [{ title: `Change to "${meant}"`, edits: [setField(name, meant)] }] };
      }
    }
  }
}

function* listMissingRoles(chain: Chain): Iterable<MissingLink> {
  for (const binding of chain.grants.dangling) {
    const [reference, name] = [binding.root.get('roleRef'), getRoleName(binding)];
    const kind = reference.get('kind').text() ?? 'Role';
    const near = listGrantingRoles(chain).find((role) => role.name === name || isTypoOf(name, role.name));
    // A ClusterRole is usually installed by someone else.
    if (
      !near &&
      (kind !== 'Role' ||
        (!/psp|security/i.test(`${name} ${binding.name}`) && !chain.wanted.some((policy) => name.includes(policy))))
    )
      continue;
    const edits = near ? [setField(reference.get('kind'), near.kind), setField(reference.get('name'), near.name)] : [];
    yield {
      text: `${describeResource(binding)} refers to ${kind} "${name}", which is not in the workspace`,
      at: reference.get('name').span,
      fixes: near ? [{ title: `Refer to ${describeResource(near)}`, edits }] : [],
    };
  }
}

function* listWrongSubjects(chain: Chain): Iterable<MissingLink> {
  const { account, objects } = chain;
  const effective = listBindingsIn(account, objects);
  for (const binding of listAllBindings(objects)) {
    const role = findRole(binding, objects);
    if (!role || !grantsWanted(role, chain)) continue;
    for (const subject of listSubjects(binding).filter((each) => each.get('kind').text() === 'ServiceAccount')) {
      const [name = '', namespace = binding.namespace] = [subject.get('name').text(), subject.get('namespace').text()];
      if (!effective.includes(binding)) {
        if (name !== account.name || namespace !== account.namespace) continue;
        const text = `${describeResource(binding)} is in namespace "${binding.namespace}", and grants nothing outside it`;
        yield { text, at: getNameSpan(binding), fixes: [] };
        continue;
      }
      const isOwn = namespace === account.namespace;
      const isNear =
        binding.kind === 'RoleBinding' ? isOwn || name === account.name : isOwn && isTypoOf(name, account.name);
      if (!isNear) continue;
      const value = { kind: 'ServiceAccount', ...getMetadata(account.name, account) };
      yield {
        text: `${describeResource(binding)} grants it to "${namespace}/${name}" instead`,
        at: subject.get(isOwn ? 'name' : 'namespace').span,
        fixes: [
          {
            title: `Add "${account.name}" to the subjects of the ${binding.kind}`,
            edits: [appendItem(binding.root.get('subjects'), value)],
          },
        ],
      };
    }
  }
}

function* listUnboundRoles(chain: Chain): Iterable<MissingLink> {
  const { account } = chain;
  for (const role of listGrantingRoles(chain).filter(({ kind }) => kind === 'Role')) {
    const edits = [addDocument(role.root, makeBindingTo(role.name, account))];
    yield {
      text: `no RoleBinding gives it ${describeResource(role)}`,
      at: getNameSpan(role),
      fixes: [{ title: `Add a RoleBinding from "${account.name}" to ${describeResource(role)}`, edits }],
    };
  }
}

function listGrantingRoles(chain: Chain): Resource[] {
  const { objects, account } = chain;
  const roles = [...objects.ofType(`Role.${RBAC}`, account.namespace), ...objects.ofType(`ClusterRole.${RBAC}`)];
  return roles.filter((role) => grantsWanted(role, chain));
}

/** Whether a role names a wanted policy. One that grants everything is for administrators, and shows no intent. */
function grantsWanted(role: Resource, { wanted }: Chain): boolean {
  return listPoliciesGrantedBy(role).some((name) => wanted.includes(name));
}

function makeBindingTo(role: string, account: ServiceAccount): Value {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata: getMetadata(role.startsWith(`${account.name}-`) ? role : `${account.name}-${role}`, account),
    roleRef: { apiGroup: RBAC, kind: 'Role', name: role },
    subjects: [{ kind: 'ServiceAccount', ...getMetadata(account.name, account) }],
  };
}

function getMetadata(name: string, { namespace }: ServiceAccount): { name: string; namespace: string | undefined } {
  return { name, namespace: isLiteral(namespace) ? namespace : undefined };
}
