/** What AuthorizationPolicies make of a caller that has no identity in the mesh. */
import { matches } from '../../kubernetes/selector';
import { and, every, not, some, toTruth, type Truth } from '../../kubernetes/truth';
import { addDocument, type Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { MeshRefusal } from '../../model/mesh';
import type { Objects } from '../../model/objects';
import { unique } from '../../util/collections';
import type { Adapter } from '../system';
import { getRootNamespace } from './installation';
import { bypassesSidecar, getWorkloadSelector, suggestBypassFixes } from './mutual-tls';

export const AUTHORIZATION_POLICY = 'AuthorizationPolicy.security.istio.io';
const IDENTITIES = ['principals', 'requestPrincipals', 'namespaces', 'serviceAccounts', 'trustDomains'];
const IDENTITY_ATTRIBUTE = /^(source\.(namespace|principal|serviceAccount|trustDomain)|request\.auth\.principal)$/;
const NOT_IDENTITIES = IDENTITIES.map((key) => `not${key.charAt(0).toUpperCase()}${key.slice(1)}`);

export const predictAuthorizationPolicy: Adapter = (resource, { objects }) => {
  if (isForGateway(resource)) return {};
  const namespace = resource.namespace === getRootNamespace(resource, objects) ? undefined : resource.namespace;
  return { requestPolicy: { resource, namespace, podSelector: getWorkloadSelector(resource) } };
};

/** The policy that refuses an outsider on a port. A denial wins; otherwise, once any policy allows, one must match. */
export function findRefusalOn(group: PodGroup, port: number, objects: Objects): MeshRefusal | undefined {
  if (bypassesSidecar(group, port)) return undefined;
  const selects = (policy: Resource): Truth => matches(getWorkloadSelector(policy), group.labels);
  const policies = unique([group.namespace, getRootNamespace(group.resource, objects)])
    .flatMap((namespace) => objects.ofType(AUTHORIZATION_POLICY, namespace))
    .filter((policy) => isEnforced(policy) && objects.areTogether(group.resource, policy) && selects(policy) !== 'no');
  const applies = (policy: Resource): Truth => and(selects(policy), matchRules(policy.root.get('spec', 'rules'), port));
  const bypass = (): Fix[] => suggestBypassFixes(group, port);
  const denying = policies.find((policy) => getAction(policy) === 'DENY' && applies(policy) === 'yes');
  if (denying) return { policy: denying, isDenial: true, fixes: bypass };
  const allowing = policies.filter((policy) => getAction(policy) === 'ALLOW' || !isLiteral(getAction(policy)));
  const isolating = allowing.find((policy) => getAction(policy) === 'ALLOW' && selects(policy) === 'yes');
  if (!isolating || some(allowing, applies) !== 'no') return undefined;
  return { policy: isolating, isDenial: false, fixes: () => [...bypass(), suggestAllowingPort(group, port)] };
}

function suggestAllowingPort({ resource, identity }: PodGroup, port: number): Fix {
  const policy = {
    apiVersion: 'security.istio.io/v1beta1',
    kind: 'AuthorizationPolicy',
    metadata: { name: `${resource.name}-port-${port}`, namespace: resource.root.get('metadata', 'namespace').text() },
    spec: { selector: { matchLabels: identity.owner }, rules: [{ to: [{ operation: { ports: [String(port)] } }] }] },
  };
  const edits = Object.keys(identity.owner).length > 0 ? [addDocument(resource.root, policy)] : [];
  return {
    title: `Allow port ${port} in an AuthorizationPolicy`,
    edits,
    tradeOff: { cost: `lets callers without a certificate reach port ${port}` },
  };
}

function matchRules(rules: Field, port: number): Truth {
  if (rules.unknown) return 'unknown';
  return some(rules.items(), (rule) => {
    const conditions = rule.get('when');
    const holds = rule.unknown || conditions.unknown ? 'unknown' : every(conditions.items(), matchCondition);
    return and(holds, matchEnds(rule, port));
  });
}

function matchCondition(condition: Field): Truth {
  const isAboutIdentity = IDENTITY_ATTRIBUTE.test(condition.get('key').text() ?? '');
  return isAboutIdentity && condition.get('values').items().length > 0 ? 'no' : 'unknown';
}

function matchEnds(rule: Field, port: number): Truth {
  return and(
    matchAny(rule.get('from'), 'source', matchSource),
    matchAny(rule.get('to'), 'operation', (field) => matchOperation(field, port)),
  );
}

/** Matches a `from` or `to` list. Any entry will do, and all the fields of an entry have to match. */
function matchAny(list: Field, key: string, matchField: (field: Field) => Truth): Truth {
  if (list.unknown) return 'unknown';
  if (list.items().length === 0) return 'yes';
  // Istio leaves out a field whose list is empty.
  const matchUnlessEmpty = (field: Field): Truth =>
    field.unknown || field.items().length > 0 ? matchField(field) : 'yes';
  return some(list.items(), (item) =>
    item.get(key).unknown ? 'unknown' : every(item.get(key).entries(), matchUnlessEmpty),
  );
}

function matchSource({ key }: Field): Truth {
  if (IDENTITIES.includes(key)) return 'no';
  return NOT_IDENTITIES.includes(key) ? 'yes' : 'unknown';
}

/** Matches a field of an operation. Only ports are decided: a path or a method shows only to whoever ends the TLS. */
function matchOperation(field: Field, port: number): Truth {
  const listed = field.texts();
  if (!/^(ports|notPorts)$/.test(field.key) || field.unknown || !listed.every(isLiteral)) return 'unknown';
  const isListed = toTruth(listed.includes(String(port)));
  return field.key === 'ports' ? isListed : not(isListed);
}

function getAction({ root }: Resource): string {
  return root.get('spec', 'action').text() ?? 'ALLOW';
}

function isEnforced(policy: Resource): boolean {
  return !isForGateway(policy) && policy.root.get('metadata', 'annotations', 'istio.io/dry-run').text() !== 'true';
}

/** Whether a policy is for a gateway or a waypoint, and so selects no pod. */
function isForGateway({ root }: Resource): boolean {
  return root.get('spec', 'targetRef').exists || root.get('spec', 'targetRefs').exists;
}
