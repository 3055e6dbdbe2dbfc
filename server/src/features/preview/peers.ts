/** Draws a peer of a rule as one node, whatever it matches. */
import { measureOverlap, type Cidr } from '../../kubernetes/cidr';
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { describeSelector, type Selector } from '../../kubernetes/selector';
import type { Address } from '../../model/endpoints';
import { makeAddress } from '../../model/platform';
import { allOf, describeCondition, listLeaves, type Condition } from '../../policy/condition';
import {
  describeParties,
  takesAllPods,
  type PartyPeer,
  type Peer,
  type PodsPeer,
  type UnknownPeer,
} from '../../policy/policy';
import { capitalise, pluralise } from '../../util/words';
import { ANY_NAMESPACE, ANY_POD, makeAddressParty, makeAssumedParty, type GraphParty } from './links';

const SHORT_NAMES = { 'api-server': 'API server', nodes: 'nodes', outside: 'outside', proxy: 'proxy' } as const;

/** A peer that can be drawn. */
export type KnownPeer = Exclude<Peer, UnknownPeer>;

export function isDrawn(peer: Peer): peer is KnownPeer {
  return peer.kind !== 'unknown' && (peer.kind !== 'party' || peer.parties.length > 0);
}

/** Whether a peer picks pods or addresses, rather than whole namespaces. */
export function isNarrow(peer: KnownPeer): boolean {
  return peer.kind !== 'pods' || !takesAllPods(peer);
}

/** @param groups How many pod groups of the workspace the peer selects. */
export function makePeerParty(peer: KnownPeer, groups: number): GraphParty {
  const { span } = peer.field;
  switch (peer.kind) {
    case 'addresses': {
      const holes = peer.blocks.flatMap(({ except }) => except).length;
      const title = peer.blocks.map(({ cidr }) => cidr.text).join(', ');
      return makeAddressParty(title, holes > 0 ? `except ${pluralise(holes, 'range')}` : '', span);
    }
    case 'domains':
      return makeAddressParty(peer.patterns.map(({ text }) => text).join(', '), '', span);
    case 'party':
      return makePartyPeerCard(peer);
    case 'service': {
      const name = typeof peer.service === 'string' ? peer.service : describeSelector(peer.service);
      return makeAssumedParty(`Service ${name}`, peer.namespace ?? ANY_NAMESPACE, '', span);
    }
    case 'pods':
      return makePodsParty(peer, groups);
  }
}

/** One address that the peer is sure to match, if it is a peer of addresses. */
export function pickAddressIn(peer: KnownPeer): Address | undefined {
  const [block] = peer.kind === 'addresses' ? peer.blocks : [];
  if (!block) return undefined;
  const { cidr, except } = block;
  const single = (value: bigint): Cidr => ({ ...cidr, first: value, last: value });
  const candidates = [cidr.first, ...except.map(({ last }) => last + 1n)].map(single);
  const inside = candidates.find((candidate) => measureOverlap(block, candidate) === 'all');
  return makeAddress(cidr.text, [inside ?? cidr]);
}

/** The card for a peer of parties. Its title has room for one name, and the others go below. */
function makePartyPeerCard(peer: PartyPeer): GraphParty {
  const title = capitalise(describeParties({ ...peer, parties: peer.parties.slice(0, 1) }));
  const others = peer.parties.slice(1).map((party) => SHORT_NAMES[party]);
  return makeAddressParty(title, others.length > 0 ? `and ${others.join(', ')}` : '', peer.field.span);
}

function makePodsParty(peer: PodsPeer, groups: number): GraphParty {
  const { podSelector, scope, field } = peer;
  const parts = peer.condition?.test === 'all' ? peer.condition.parts : peer.condition ? [peer.condition] : [];
  const isOfFrame = (part: Condition): boolean =>
    typeof scope !== 'string' && listLeaves(part).every((leaf) => 'of' in leaf && leaf.of === 'namespace');
  const ofPods = parts.filter((part) => !isOfFrame(part));
  const condition = ofPods.length > 0 ? allOf(ofPods) : undefined;
  const namespace = typeof scope === 'string' ? scope : describeNamespaces(scope, parts.filter(isOfFrame));
  if (takesAllPods({ ...peer, condition })) return makeAssumedParty(ANY_POD, namespace, '', field.span);
  const subtitle = groups > 0 ? pluralise(groups, 'pod group') : 'no known pod';
  const labels = [podSelector && describeSelector(podSelector), condition && describeCondition(condition)]
    .filter(Boolean)
    .join(', ');
  return makeAssumedParty(labels.includes('=') ? labels : `Pods with ${labels}`, namespace, subtitle, field.span);
}

function describeNamespaces(selector: Selector, conditions: readonly Condition[]): string {
  if (conditions.length > 0) {
    const logic = describeCondition(allOf(conditions)).replaceAll('namespace: ', '');
    return [describeSelector(selector), logic].filter(Boolean).join(', ');
  }
  if (selector.requirements.length === 0) return ANY_NAMESPACE;
  return findListedNames(selector)?.join(', ') ?? describeSelector(selector);
}

/** The namespaces that a selector lists, if it asks for nothing but their names. */
export function findListedNames({ requirements: [first, ...rest] }: Selector): readonly string[] | undefined {
  return rest.length === 0 && first?.key === NAMESPACE_NAME_LABEL && first.operator === 'In' ? first.values : undefined;
}
