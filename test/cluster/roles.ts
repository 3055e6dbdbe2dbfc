/** The roles that the manual recommends. */
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const RBAC = 'rbac.authorization.k8s.io';
const PAGE = readFileSync(new URL('../../docs/reference/cluster.md', import.meta.url), 'utf8');
const [ROLE, CLUSTER_ROLE] = Array.from(PAGE.matchAll(/```yaml\n(.*?)```/gs), ([, text]) => parse(text));

/** Both roles, with the Role in each of the namespaces, for one user. */
export function documentedRoles(user: string, namespaces: string[]) {
  return [
    CLUSTER_ROLE,
    binding('ClusterRole', user),
    ...namespaces.flatMap((name) => [
      { ...ROLE, metadata: { ...ROLE.metadata, namespace: name } },
      binding('Role', user, name),
    ]),
  ];
}

export function binding(kind: string, user: string, where?: string) {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: `${kind}Binding`,
    metadata: { name: user, namespace: where },
    roleRef: { apiGroup: RBAC, kind, name: 'jobnet' },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
  };
}
