/** Reads Cilium's selectors, each of which asks about a pod, its namespace and its service account through labels. */
import { NAMESPACE_NAME_LABEL } from '../../../kubernetes/labels';
import { isPositive, readSelector, type Requirement } from '../../../kubernetes/selector';
import { getSpelling } from '../../../kubernetes/spelling';
import type { Field } from '../../../manifests/field';
import { isLiteral } from '../../../manifests/placeholders';
import { describeResource, type Resource } from '../../../manifests/resource';
import { ACCOUNT_NAME, type Condition } from '../../condition';
import type { Party, Peer, PodsPeer, Subjects } from '../../policy';
import { makeUnreadPeer } from '../../unread';
import { ACCOUNT_KEY, CLUSTER_KEY, isNamespaced, isPodSource, NAMESPACE_KEY, NAMESPACE_LABELS, splitKey } from './keys';

/** The requirements of a selector by what they ask about, under the keys that Kubernetes has for them. */
export interface SortedRequirements {
  readonly pod: Requirement[];
  readonly namespace: Requirement[];
  /** Requirements on the identities that are no pods, such as `reserved:host`. */
  readonly reserved: Requirement[];
  readonly conditions: Condition[];
  /** A template may add any requirement, even one on the namespace. */
  readonly isOpen: boolean;
}

const RESERVED_PARTIES: readonly (readonly [string, Party])[] = [
  ['host', 'nodes'],
  ['remote-node', 'nodes'],
  ['kube-apiserver', 'api-server'],
  ['world', 'outside'],
  ['ingress', 'proxy'],
];

/** The pods that a policy applies to. Undefined if it selects only Cilium's own endpoints. */
export function readSubjects(resource: Resource, field: Field): Subjects | undefined {
  const { pod, namespace, reserved, conditions } = sortRequirements(resource, field);
  if (!admitsIdentity(reserved, undefined)) return undefined;
  const isLocal = isNamespaced(resource);
  // The agent overwrites this one entry with the namespace of the policy.
  const onNamespace = (isLocal ? namespace : [])
    .filter(({ field: { key } }) => key !== `k8s:${NAMESPACE_KEY}`)
    .map((requirement): Condition => ({ test: 'label', of: 'namespace', requirement }));
  return {
    kind: 'pods',
    resource,
    podSelector: { requirements: pod, field },
    scope: isLocal ? resource.namespace : { requirements: withoutTruisms(namespace), field },
    condition: allOf([...conditions, ...onNamespace]),
    field,
    skipsHostNetwork: true,
  };
}

/** Reads an item of `fromEndpoints` or `toEndpoints`. */
export function readEndpoints(resource: Resource, field: Field): Peer[] {
  const sorted = sortRequirements(resource, field);
  const { pod, namespace, reserved, conditions } = sorted;
  if (reserved.length === 0) return [makePodsPeer(resource, field, sorted)];
  const onAccount = conditions.flatMap((condition) => (condition.test === 'label' ? condition.requirement : []));
  const asksForPods = [...pod, ...namespace, ...onAccount].some(isPositive);
  const parties = RESERVED_PARTIES.filter(([name]) => !asksForPods && admitsIdentity(reserved, name));
  const others: Peer = { kind: 'party', parties: [...new Set(parties.map(([, party]) => party))], field };
  return admitsIdentity(reserved, undefined) ? [makePodsPeer(resource, field, sorted), others] : [others];
}

/** An item of `fromRequires` or `toRequires`, as what a pod has to meet. */
export function readRequired(resource: Resource, field: Field): Condition {
  const { podSelector, scope, condition } = makePodsPeer(resource, field, sortRequirements(resource, field));
  const onNamespace: readonly Requirement[] =
    typeof scope === 'string'
      ? [{ key: NAMESPACE_NAME_LABEL, operator: 'In', values: [scope], field }]
      : scope.requirements;
  const parts = [
    ...(podSelector?.requirements ?? []).map((requirement): Condition => ({ test: 'label', of: 'pod', requirement })),
    ...onNamespace.map((requirement): Condition => ({ test: 'label', of: 'namespace', requirement })),
  ];
  return { test: 'all', parts: condition ? [...parts, condition] : parts };
}

export function sortRequirements(resource: Resource, field: Field): SortedRequirements {
  const { requirements } = readSelector(field);
  const isOpen =
    field.unknown !== undefined ||
    field.entries().some((part) => part.unknown ?? !isLiteral(part.key)) ||
    requirements.some(({ key, field: item }) => !isLiteral(key) || (key === '' && item.unknown));
  const conditions: Condition[] = isOpen ? [{ test: 'unknown', doubt: makeUnreadPeer(resource, field).doubt }] : [];
  const sorted: SortedRequirements = { pod: [], namespace: [], reserved: [], conditions, isOpen };
  for (const written of requirements) {
    const { source, key } = splitKey(written.key);
    if (source === 'reserved') sorted.reserved.push(cutKey(written, key));
    else if (!isPodSource(source)) conditions.push(doubtLabel(resource, written, `labels of the source "${source}"`));
    else if (key === NAMESPACE_KEY) sorted.namespace.push(implyKey(written, NAMESPACE_NAME_LABEL));
    else if (key.startsWith(NAMESPACE_LABELS))
      sorted.namespace.push(cutKey(written, key.slice(NAMESPACE_LABELS.length)));
    else if (key === ACCOUNT_KEY)
      conditions.push({ test: 'label', of: 'account', requirement: implyKey(written, ACCOUNT_NAME) });
    else if (key !== CLUSTER_KEY) sorted.pod.push(cutKey(written, key));
    else if (written.operator !== 'Exists') conditions.push(doubtLabel(resource, written, 'the name of a cluster'));
  }
  return sorted;
}

/** Reads a selector of Services or of CIDR groups, and drops any source such as `k8s:` from its keys. */
export function readPlainRequirements(field: Field): Requirement[] {
  return readSelector(field).requirements.map((written) => cutKey(written, splitKey(written.key).key));
}

function makePodsPeer(resource: Resource, field: Field, sorted: SortedRequirements): PodsPeer {
  const { pod, namespace, reserved, conditions, isOpen } = sorted;
  const staysHome = isNamespaced(resource) && namespace.length + reserved.length === 0 && !isOpen;
  const takesNamespaces = !staysHome && pod.length + conditions.length === 0;
  return {
    kind: 'pods',
    resource,
    podSelector: takesNamespaces ? undefined : { requirements: pod, field },
    scope: staysHome ? resource.namespace : { requirements: withoutTruisms(namespace), field },
    condition: allOf(conditions),
    field,
    skipsHostNetwork: true,
    // The pods may be in another cluster of a mesh.
    selectsOthers: conditions.some(({ test }) => test === 'unknown'),
  };
}

/** Whether requirements admit the reserved identity `name`, or a pod if that is undefined. */
function admitsIdentity(reserved: readonly Requirement[], name: string | undefined): boolean {
  return reserved.every((each) => each.key === 'all' || (each.key === name) === isPositive(each));
}

/** Drops the requirement that a pod has a namespace, which is how Cilium says "in every namespace". */
function withoutTruisms(requirements: readonly Requirement[]): Requirement[] {
  return requirements.filter(({ key, operator }) => key !== NAMESPACE_NAME_LABEL || operator !== 'Exists');
}

function allOf(parts: readonly Condition[]): Condition | undefined {
  return parts.length > 1 ? { test: 'all', parts } : parts[0];
}

/** Shortens the key of a requirement, and its span, to the suffix `key`. */
function cutKey(written: Requirement, key: string): Requirement {
  if (key === written.key) return written;
  const { key: piece, values } = getSpelling(written);
  return { ...written, key, spelling: { key: piece && { ...piece, start: piece.end - key.length }, values } };
}

function implyKey(written: Requirement, key: string): Requirement {
  return { ...written, key, spelling: { key: undefined, values: getSpelling(written).values } };
}

function doubtLabel(resource: Resource, { field }: Requirement, what: string): Condition {
  const cause = `${describeResource(resource)} selects by ${what}, which the files do not show.`;
  return { test: 'unknown', doubt: { cause, remedy: 'Check the connection in a cluster.', at: field.keySpan } };
}
