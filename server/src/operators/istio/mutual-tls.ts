import { matches, readSelector, type Selector } from '../../kubernetes/selector';
import { addDocument, setField, type Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { annotatePods, findAnnotation } from '../../model/pod-groups';
import { getRootNamespace } from './installation';

export const PEER_AUTHENTICATION = 'PeerAuthentication.security.istio.io';
const EXCLUDED_PORTS = 'traffic.sidecar.istio.io/excludeInboundPorts';
const INCLUDED_PORTS = 'traffic.sidecar.istio.io/includeInboundPorts';

/** The field that demands mutual TLS on a port. The narrowest setting wins: port, workload, namespace, then mesh. */
export function findStrictModeOn(group: PodGroup, port: number, objects: Objects): Field | undefined {
  if (bypassesSidecar(group, port)) return undefined;
  const specs = listWorkloadPolicies(group, objects).map(({ root }) => root.get('spec'));
  return findStrictModeAmong([
    specs.map((spec) => spec.get('portLevelMtls', String(port), 'mode')),
    [...specs.map((spec) => spec.get('mtls', 'mode')), ...(group.mutualTlsMode ? [group.mutualTlsMode] : [])],
    ...listSharedModes(group, objects),
  ]);
}

export function findStrictNamespace(group: PodGroup, objects: Objects): Field | undefined {
  return findStrictModeAmong(listSharedModes(group, objects));
}

/** Fixes that let plain traffic reach one port or, if that is undefined, all ports. */
export function suggestExemptions(group: PodGroup, port: number | undefined, objects: Objects): Fix[] {
  const { resource, identity } = group;
  const permissive = { mode: 'PERMISSIVE' };
  const namespace = resource.root.get('metadata', 'namespace').text();
  const setting = port === undefined ? { mtls: permissive } : { portLevelMtls: { [port]: permissive } };
  const policy = {
    apiVersion: 'security.istio.io/v1beta1',
    kind: 'PeerAuthentication',
    metadata: { name: `${resource.name}-${port === undefined ? 'permissive' : `port-${port}`}`, namespace },
    spec: { selector: { matchLabels: identity.owner }, ...setting },
  };
  // Istio applies only one policy to a workload, so an existing one has to take the change.
  const spec = listWorkloadPolicies(group, objects)[0]?.root.get('spec');
  const place = port === undefined ? spec?.get('mtls') : spec?.get('portLevelMtls', String(port));
  const owner = Object.values(identity.owner);
  const added = owner.length > 0 && owner.every(isLiteral) ? [addDocument(resource.root, policy)] : [];
  const what = port === undefined ? 'these pods' : `port ${port}`;
  return [
    ...(port === undefined ? [] : suggestBypassFixes(group, port)),
    {
      title: `Exempt ${what} from strict mutual TLS`,
      edits: place ? [setField(place, permissive)] : added,
      tradeOff: { cost: `lets callers without a certificate reach ${what}` },
    },
  ];
}

export function suggestBypassFixes(group: PodGroup, port: number): Fix[] {
  if (!group.mesh?.sidecar) return [];
  const excluded = findAnnotation(group, EXCLUDED_PORTS)?.text();
  const edits = annotatePods(group, EXCLUDED_PORTS, excluded ? `${excluded},${port}` : String(port));
  const tradeOff = { cost: `lets callers without a certificate reach port ${port}` };
  return [{ title: `Exempt port ${port} from the sidecar`, edits, tradeOff }];
}

export function bypassesSidecar(group: PodGroup, port: number): boolean {
  if (!group.mesh?.sidecar) return false;
  const lists = (text: string): boolean =>
    !isLiteral(text) || text.split(',').some((item) => ['*', String(port)].includes(item.trim()));
  const included = findAnnotation(group, INCLUDED_PORTS)?.text() ?? '*';
  return lists(findAnnotation(group, EXCLUDED_PORTS)?.text() ?? '') || !lists(included);
}

/**
 * The `STRICT` mode of the first level that sets one. All its policies must agree, as no file shows which is oldest.
 */
function findStrictModeAmong(levels: readonly (readonly Field[])[]): Field | undefined {
  const modes = levels
    .map((level) => level.filter((mode) => (mode.text() ?? 'UNSET') !== 'UNSET'))
    .find(({ length }) => length > 0);
  return modes?.every((mode) => mode.text() === 'STRICT') ? modes[0] : undefined;
}

function listSharedModes(group: PodGroup, objects: Objects): Field[][] {
  return [group.namespace, getRootNamespace(group.resource, objects)].map((namespace) =>
    listPoliciesIn(namespace, group, objects)
      .filter((policy) => getWorkloadSelector(policy).requirements.length === 0)
      .map(({ root }) => root.get('spec', 'mtls', 'mode')),
  );
}

function listWorkloadPolicies(group: PodGroup, objects: Objects): Resource[] {
  return listPoliciesIn(group.namespace, group, objects).filter((policy) => {
    const selector = getWorkloadSelector(policy);
    return selector.requirements.length > 0 && matches(selector, group.labels) !== 'no';
  });
}

function listPoliciesIn(namespace: string, { resource }: PodGroup, objects: Objects): Resource[] {
  return objects.ofType(PEER_AUTHENTICATION, namespace).filter((policy) => objects.areTogether(resource, policy));
}

export function getWorkloadSelector({ root }: Resource): Selector {
  return readSelector(root.get('spec', 'selector'));
}
