/** The ends that are no pods: ranges, domains, and the network sets and host endpoints that selectors match too. */
import escapeRegExp from 'escape-string-regexp';
import { ALL_ADDRESSES, parseCidrs, type Cidr } from '../../../kubernetes/cidr';
import { Labels, makeAddedLabels, readLabels } from '../../../kubernetes/labels';
import { isPositive } from '../../../kubernetes/selector';
import type { Truth } from '../../../kubernetes/truth';
import type { Field } from '../../../manifests/field';
import { describeResource, type Resource } from '../../../manifests/resource';
import { doubtUnknowns } from '../../../manifests/unknown';
import { listLeaves, testCondition, type Condition } from '../../condition';
import type { ObjectLookup } from '../../dialect';
import type { AddressesPeer, DomainsPeer, Peer, UnknownPeer } from '../../policy';
import { listItems, makeUnplacedPeer, makeUnreadPeer } from '../../unread';
import { isGlobal, listTypes } from './kinds';
import { NAME_LABEL } from './selectors';

export const SET_TYPES = ['NetworkSet', 'GlobalNetworkSet'].flatMap(listTypes);
export const HOST_TYPES = listTypes('HostEndpoint');

/** A label of a node, which the host endpoints that Calico makes by itself have too. */
const NODE_LABEL =
  /^(beta\.)?kubernetes\.io\/(hostname|os|arch|role)$|^(node|node-role|topology)\.kubernetes\.io\/|^projectcalico\.org\/created-by$|^(kubernetes-host|host-endpoint)$/;

/** A policy, and the objects around it. */
export interface CalicoContext {
  readonly resource: Resource;
  readonly objects: ObjectLookup;
}

export interface MatchedSet {
  readonly set: Resource;
  readonly truth: Truth;
}

/** An unknown peer for each of the fields that a template has yet to fill in. */
export function listTemplatedPeers(resource: Resource, fields: readonly Field[]): UnknownPeer[] {
  return fields.flatMap((field) =>
    doubtUnknowns([field.unknown], resource).map((doubt) => ({ kind: 'unknown', field, doubt }) as const),
  );
}

/** Unknown peers for what a list of ranges holds besides ranges: templates, variables and mistakes. */
export function listUnreadRanges(resource: Resource, list: Field): UnknownPeer[] {
  return listItems(list)
    .filter((item) => parseCidrs([item.text() ?? '']).length === 0)
    .flatMap((item) => (item.unknown ? listTemplatedPeers(resource, [item]) : makeUnreadPeer(resource, item)));
}

export function narrowPeer(peer: Peer, limits: readonly Peer[]): Peer {
  return limits.length === 0 ? peer : { ...peer, and: [...(peer.and ?? []), ...limits] };
}

export function makeRangesPeer(field: Field, ranges: readonly Cidr[], holes: readonly Cidr[] = []): AddressesPeer {
  const blocks = ranges.map((cidr) => ({ cidr, except: holes.filter(({ family }) => family === cidr.family) }));
  return { kind: 'addresses', blocks, matchesInside: true, field };
}

export function listWholeRanges(families: readonly Cidr['family'][] = ['ipv4', 'ipv6']): Cidr[] {
  return ALL_ADDRESSES.filter(({ family }) => families.includes(family));
}

/** The peers for the `nets` and `notNets` of a rule's source or destination. Undefined if it has neither. */
export function readNets(resource: Resource, side: Field): Peer[] | undefined {
  const [nets, notNets] = [side.get('nets'), side.get('notNets')];
  const [ranges, holes] = [parseCidrs(nets.texts()), parseCidrs(notNets.texts())];
  const [otherRanges, otherHoles] = [listUnreadRanges(resource, nets), listUnreadRanges(resource, notNets)];
  if (ranges.length + otherRanges.length > 0) {
    const known = ranges.length > 0 ? [makeRangesPeer(nets, ranges, holes)] : [];
    return [...known, ...otherRanges].map((peer) => narrowPeer(peer, otherHoles));
  }
  if (holes.length === 0) return otherHoles.length > 0 ? otherHoles : undefined;
  // A rule with ranges of one family is not applied to the other.
  return [narrowPeer(makeRangesPeer(notNets, listWholeRanges(holes.map(({ family }) => family)), holes), otherHoles)];
}

/** Reads a list of domains. A star stands for one or more parts of a name, and a name has at most one. */
export function readDomains(list: Field, field = list): DomainsPeer[] {
  const patterns = (list.unknown ? [list.text() ?? ''] : list.texts()).map((text) => {
    const escaped = escapeRegExp(text.replace(/\.$/, ''));
    return { text, regex: new RegExp(`^${escaped.replace('\\*', '.+')}$`, 'i') };
  });
  return patterns.length > 0 ? [{ kind: 'domains', patterns, field }] : [];
}

/** The network sets or host endpoints, according to `types`, that a condition may match. */
export function findMatchingSets(types: readonly string[], condition: Condition, context: CalicoContext): MatchedSet[] {
  const { resource, objects } = context;
  return types
    .flatMap((type) => objects.ofType(type))
    .flatMap((set) => {
      const isNamespaced = set.kind === 'NetworkSet';
      const labels = {
        pod: Labels.NONE.with(
          makeAddedLabels('Calico', { [NAME_LABEL]: set.kind === 'HostEndpoint' ? undefined : set.name }),
          readLabels(set.root.get('metadata', 'labels')),
        ),
        namespace: isNamespaced ? objects.getNamespaceLabels(set.namespace, set) : Labels.NONE,
        account: Labels.NONE,
      };
      const truth = testCondition(condition, (holder) => labels[holder]);
      return truth !== 'no' && objects.areTogether(resource, set) ? [{ set, truth }] : [];
    });
}

/** The peers that a network set stands for. `field` is the selector that matches it, where findings belong. */
export function listPeersOfSet(matched: MatchedSet, field: Field, resource: Resource): Peer[] {
  const { set } = matched;
  const nets = set.root.get('spec', 'nets');
  const ranges = parseCidrs(nets.texts());
  const peers = [
    ...(ranges.length > 0 ? [makeRangesPeer(field, ranges)] : []),
    ...readDomains(set.root.get('spec', 'allowedEgressDomains'), field),
    ...listUnreadRanges(set, nets),
  ];
  return peers.map((peer) => narrowPeer(peer, doubtMatch(matched, field, resource)));
}

export function doubtMatch({ set, truth }: MatchedSet, field: Field, resource: Resource): UnknownPeer[] {
  if (truth === 'yes') return [];
  const cause = `The files do not show whether a selector of ${describeResource(resource)} matches ${describeResource(set)}.`;
  const remedy = isGlobal(set)
    ? 'Spell out its labels.'
    : 'Add the manifest of its Namespace, and spell out its labels.';
  return [{ kind: 'unknown', field, doubt: { cause, remedy, at: field.span } }];
}

/** Whether a condition matches a host endpoint of the files, or asks for a label that nodes have. */
export function selectsHosts(condition: Condition, context: CalicoContext): boolean {
  const asksForNode = listLeaves(condition).some(
    (leaf) =>
      leaf.test === 'label' &&
      leaf.of === 'pod' &&
      isPositive(leaf.requirement) &&
      NODE_LABEL.test(leaf.requirement.key),
  );
  const mayBeHost = testCondition(condition, (holder) => (holder === 'pod' ? Labels.UNKNOWN : Labels.NONE)) !== 'no';
  return mayBeHost && (asksForNode || findMatchingSets(HOST_TYPES, condition, context).length > 0);
}

/** A peer for some of the nodes, where the files do not show which. */
export function makeHostsPeer(resource: Resource, field: Field): Peer {
  return { kind: 'party', parties: ['nodes'], field, and: [makeUnplacedPeer(resource, field, 'host endpoints')] };
}
