import escapeRegExp from 'escape-string-regexp';
import { parseAddress, parseCidr, parseCidrs } from '../../../kubernetes/cidr';
import { Labels, readLabels } from '../../../kubernetes/labels';
import { matches } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import { isLiteral } from '../../../manifests/placeholders';
import type { Resource } from '../../../manifests/resource';
import { isDefined } from '../../../util/collections';
import type { ObjectLookup } from '../../dialect';
import type { DomainPattern, Party, Peer, PodsPeer } from '../../policy';
import { listItems, makeUnplacedPeer, makeUnreadPeer } from '../../unread';
import { CIDR_GROUP, type PeerKind } from './keys';
import { readEndpoints, readPlainRequirements } from './selectors';

type PeerReader = (resource: Resource, item: Field, objects: ObjectLookup) => Peer[];

/** For each kind of peer, the function that reads one item of its list. */
export const PEER_READERS: Readonly<Record<PeerKind, PeerReader>> = {
  Endpoints: readEndpoints,
  Entities: readEntity,
  CIDR: (resource, item) => [readRanges(resource, item, [item], [])],
  CIDRSet: readCidrSet,
  Nodes: (resource, field) => [
    { kind: 'party', parties: ['nodes'], field, and: [makeUnplacedPeer(resource, field, 'nodes by their labels')] },
  ],
  Groups: (resource, item) => [makeUnplacedPeer(resource, item, 'a group of a cloud provider')],
  Services: readServices,
  FQDNs: (resource, field) => {
    const pattern = readDomain(field);
    return [
      pattern
        ? { kind: 'domains', patterns: [pattern], needsLookupFilter: true, field }
        : makeUnreadOutsidePeer(resource, field),
    ];
  },
};

const IN_CLUSTER: readonly Party[] = ['nodes', 'api-server', 'proxy'];

/**
 * What each entity stands for. One with no party is an endpoint of Cilium's own, or a pod that it does not manage yet.
 */
export const ENTITIES = new Map<string, { readonly parties: readonly Party[]; readonly hasPods?: boolean }>([
  ['all', { parties: [...IN_CLUSTER, 'outside'], hasPods: true }],
  ['world', { parties: ['outside'] }],
  ['cluster', { parties: IN_CLUSTER, hasPods: true }],
  ['kube-apiserver', { parties: ['api-server'] }],
  ['host', { parties: ['nodes'] }],
  ['remote-node', { parties: ['nodes'] }],
  ['ingress', { parties: ['proxy'] }],
  ['cluster-mesh', { parties: IN_CLUSTER, hasPods: true }],
  ['health', { parties: [] }],
  ['init', { parties: [] }],
  ['unmanaged', { parties: [] }],
  ['none', { parties: [] }],
]);

/** The halves of `world` in a cluster with both families. */
export const WORLDS = new Map([
  ['world-ipv4', '0.0.0.0/0'],
  ['world-ipv6', '::/0'],
]);

export function makeAllPodsPeer(resource: Resource, field: Field): PodsPeer {
  const scope = { requirements: [], field };
  return { kind: 'pods', resource, podSelector: undefined, scope, field, skipsHostNetwork: true };
}

/** Reads an item of `toFQDNs` or of `rules.dns`. */
export function readDomain(item: Field): DomainPattern | undefined {
  const text = item.get('matchName').text() ?? item.get('matchPattern').text() ?? item.unknown?.templated.text();
  if (text === undefined) return undefined;
  const name = text.trim().replace(/\.$/, '');
  if (/^\*+$/.test(name)) return { text, regex: /^/ };
  const isDeep = /^\*{2,}\./.test(name);
  // Each lookahead matches up to the next literal text atomically, so that many stars cause no backtracking.
  const labels = name
    .split('.')
    .slice(Number(isDeep))
    .map((label) => label.split(/\*+/).map(escapeRegExp));
  let group = 0;
  const source = labels.map((parts) =>
    parts.reduce((before, part, at) =>
      at === parts.length - 1 ? `${before}[^.]*${part}` : `${before}(?=([^.]*?${part}))(?:\\${(group += 1)})`,
    ),
  );
  return { text, regex: new RegExp(`^${isDeep ? '(?:[^.]+\\.)+' : ''}${source.join('\\.')}\\.?$`, 'i') };
}

function readEntity(resource: Resource, field: Field): Peer[] {
  const name = field.text() ?? '';
  const [entity, world] = [ENTITIES.get(name), WORLDS.get(name)];
  if (world) {
    const blocks = parseCidrs([world]).map((cidr) => ({ cidr, except: [] }));
    return [{ kind: 'addresses', blocks, matchesInside: false, field }];
  }
  if (!entity) return [makeUnreadPeer(resource, field)];
  const others: Peer = { kind: 'party', parties: entity.parties, field };
  return entity.hasPods ? [makeAllPodsPeer(resource, field), others] : [others];
}

function readCidrSet(resource: Resource, item: Field, objects: ObjectLookup): Peer[] {
  const [except, name, selector] = [item.get('except'), item.get('cidrGroupRef'), item.get('cidrGroupSelector')];
  const holes = listItems(except);
  if (!name.exists && !selector.exists) return [readRanges(resource, item, [item.get('cidr')], holes)];
  const groups = name.exists
    ? [objects.resolve(resource, CIDR_GROUP, '', name.text() ?? '')].filter(isDefined)
    : selectGroups(resource, selector, objects);
  if (groups.length === 0) {
    const what = name.exists ? `CiliumCIDRGroup "${name.text() ?? ''}"` : 'CiliumCIDRGroups by their labels';
    const peer = makeUnplacedPeer(resource, item, what);
    return [{ ...peer, doubt: { ...peer.doubt, remedy: 'Add the manifest of the group, or pass --cluster.' } }];
  }
  const ranges = groups.flatMap(({ root }) => {
    const list = root.get('spec', 'externalCIDRs');
    return list.node?.kind === 'list' ? list.items() : [list];
  });
  return [readRanges(resource, item, ranges, holes)];
}

/** The CIDR groups that a selector matches. Empty if a template leaves the choice open. */
function selectGroups(resource: Resource, selector: Field, objects: ObjectLookup): Resource[] {
  if (!isLiteral(JSON.stringify(selector.json()))) return [];
  const requirements = readPlainRequirements(selector);
  const groups = objects.ofType(CIDR_GROUP).filter((group) => objects.areTogether(resource, group));
  const truths = groups.map(({ root }) =>
    matches({ requirements }, Labels.NONE.with(readLabels(root.get('metadata', 'labels')))),
  );
  return truths.includes('unknown') ? [] : groups.filter((_, at) => truths[at] === 'yes');
}

function readRanges(resource: Resource, field: Field, ranges: readonly Field[], holes: readonly Field[]): Peer {
  const parse = (range: Field): ReturnType<typeof parseCidr> =>
    parseCidr(range.text() ?? '') ?? parseAddress(range.text() ?? '');
  const [outer, inner] = [ranges.map(parse), holes.map(parse)];
  if (!outer.every(isDefined)) return makeUnreadOutsidePeer(resource, field);
  const except = inner.filter(isDefined);
  const and = except.length < inner.length ? [makeUnreadOutsidePeer(resource, field)] : undefined;
  return { kind: 'addresses', blocks: outer.map((cidr) => ({ cidr, except })), matchesInside: false, field, and };
}

/** Reads an item of `toServices`. One with no namespace takes the Services of every namespace. */
function readServices(resource: Resource, field: Field): Peer[] {
  const [named, selected] = [field.get('k8sService'), field.get('k8sServiceSelector')];
  const [name, selector] = [named.get('serviceName').text(), selected.get('selector')];
  const namespace = (named.exists ? named : selected).get('namespace').text() || undefined;
  if (name !== undefined) return [{ kind: 'service', namespace, service: name, field }];
  if (selector.node?.kind !== 'map' || selector.entries().some(({ unknown }) => unknown))
    return [makeUnreadPeer(resource, field)];
  const service = { requirements: readPlainRequirements(selector), field: selector };
  return [{ kind: 'service', namespace, service, field }];
}

function makeUnreadOutsidePeer(resource: Resource, field: Field): Peer {
  return { ...makeUnreadPeer(resource, field), isOutside: true };
}
