/**
 * The one form to which every kind of policy is lowered. For each direction of a pod, its policies decide tier by tier,
 * and within a tier by their order. The first rule that matches a connection decides it.
 */
import type { DialectChoice } from '../config/generate';
import type { IpBlock } from '../kubernetes/cidr';
import type { PortSet, Protocol } from '../kubernetes/ports';
import type { Selector } from '../kubernetes/selector';
import type { Doubt } from '../manifests/doubt';
import type { Fix } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import type { Condition } from './condition';

export const DIRECTIONS = ['ingress', 'egress'] as const;
export type Direction = (typeof DIRECTIONS)[number];

export interface Tier {
  readonly name: string;
  /** The lowest decides first. Equal ones go by name. */
  readonly order: number;
}

export const ADMIN_TIER: Tier = { name: 'kube-admin', order: 1000 };
export const DEFAULT_TIER: Tier = { name: 'default', order: 1_000_000 };
export const BASELINE_TIER: Tier = { name: 'kube-baseline', order: 10_000_000 };
/** The place of a NetworkPolicy within the default tier. */
export const DEFAULT_ORDER = 1000;

export interface Policy {
  /** The policy itself, or the resource that an operator derives it from. */
  readonly resource: Resource;
  readonly name: string;
  /** The operator that creates it, if it is not written out. */
  readonly createdBy?: string;
  readonly subject: Subjects;
  readonly tier: Tier;
  /** The lowest in a tier decides first. */
  readonly order: number;
  /** Its manifest gives the order under that name, so a tie can be broken there. */
  readonly statesOrder?: boolean;
  /** Sorts policies of one order. Where one of them lacks it, any of them may come first. */
  readonly tieBreak?: string;
  /** Undefined for a direction in which it has no say. */
  readonly ingress: Section | undefined;
  readonly egress: Section | undefined;
  /** Rules that are written and do nothing. */
  readonly inactive?: readonly InactiveSection[];
  /** It may not be in force as it stands. Its subject and its rules take in all that it could decide. */
  readonly doubt?: Doubt;
  /** For a policy in doubt, what can be read of it. Its author needs the editor's help most. */
  readonly asWritten?: readonly Policy[];
  /** The dialect in which `findWriter` edits it. Undefined where JobNet writes no fix. */
  readonly editedAs?: DialectChoice;
}

/** What a policy says about one direction. */
export interface Section {
  readonly rules: readonly PolicyRule[];
  /** Whatever no rule of the tier matches is denied. Otherwise it goes on to the next tier. */
  readonly isolates: boolean;
  /** The text that gives the policy its say. */
  readonly cause: Field;
  /** A sentence on why it isolates, where its author may not expect that. */
  readonly surprise?: string | undefined;
  /** The list where another rule would be written, if there is such a place. */
  readonly rulesAt: Field | undefined;
}

export interface InactiveSection {
  readonly direction: Direction;
  readonly section: Section;
  /** The list that leaves the direction out. */
  readonly types: Field;
  readonly fix: Fix;
}

/** `pass` leaves the connection to the next tier. */
export type Action = 'allow' | 'deny' | 'pass';

export interface PolicyRule {
  readonly action: Action;
  /** Any one of them will do. With none, it matches every peer. */
  readonly peers: readonly Peer[];
  /** With none, it matches every port. */
  readonly ports: readonly PolicyPort[];
  readonly exceptPorts?: readonly PolicyPort[];
  /** The pods of the policy have to match one of these as well. */
  readonly onlyFor?: readonly Peer[];
  /** It decides before the other rules of its tier, whatever their order. */
  readonly overrides?: boolean;
  /** The port is open, and a proxy looks at what passes. */
  readonly filters?: 'requests' | 'lookups';
  /** The names that a filter of lookups lets through. */
  readonly lookups?: readonly DomainPattern[];
  readonly field: Field;
  /** Where its lists of peers and of ports are, or would be. */
  readonly peersAt: Field;
  readonly portsAt: Field;
}

/** Where a pod selector looks: in one namespace, or in those that a selector matches. */
export type NamespaceScope = string | Selector;

/** A choice of pods. */
export interface PodQuery {
  /** The object that asks. Among alternatives, it sees those that are nearest to it. */
  readonly resource: Resource;
  readonly podSelector?: Selector | undefined;
  /** With none, it looks in every namespace. */
  readonly scope?: NamespaceScope | undefined;
  /** What else has to hold, that no label selector can say. */
  readonly condition?: Condition | undefined;
}

export type Peer = PodsPeer | AddressesPeer | DomainsPeer | PartyPeer | ServicePeer | UnknownPeer;

interface PeerBase {
  readonly field: Field;
  /** An end has to match all of these too. */
  readonly and?: readonly Peer[];
}

export interface PodsPeer extends PeerBase, PodQuery {
  readonly kind: 'pods';
  readonly podSelector: Selector | undefined;
  readonly scope: NamespaceScope;
  /** It never matches a pod on the host network. Otherwise that depends on the network plugin. */
  readonly skipsHostNetwork?: boolean;
  /** Its selector also chooses things that are no pods, so matching none is no mistake. */
  readonly selectsOthers?: boolean;
}

/** The pods that a policy applies to. */
export interface Subjects extends PodsPeer {
  readonly podSelector: Selector;
}

export interface AddressesPeer extends PeerBase {
  readonly kind: 'addresses';
  readonly blocks: readonly IpBlock[];
  /** Whether it matches pods and nodes by their addresses. Undefined leaves that to the network plugin. */
  readonly matchesInside?: boolean;
}

export interface DomainPattern {
  readonly text: string;
  readonly regex: RegExp;
}

export function takesEveryName({ text }: DomainPattern): boolean {
  return /^\*+\.?$/.test(text);
}

/** Outside hosts, by name. */
export interface DomainsPeer extends PeerBase {
  readonly kind: 'domains';
  readonly patterns: readonly DomainPattern[];
  /** It matches nothing unless a rule on the same pods filters their lookups. */
  readonly needsLookupFilter?: boolean;
}

/** `outside` is every address beyond the cluster, and `proxy` the network plugin's own ingress proxy. */
export type Party = 'api-server' | 'nodes' | 'outside' | 'proxy';

const PARTY_NAMES: Readonly<Record<Party, string>> = {
  'api-server': 'the API server',
  nodes: 'the nodes',
  outside: 'addresses outside the cluster',
  proxy: "the network plugin's ingress proxy",
};

export interface PartyPeer extends PeerBase {
  readonly kind: 'party';
  /** With none, the peer matches nothing that JobNet knows. */
  readonly parties: readonly Party[];
}

/** The pods behind Services. */
export interface ServicePeer extends PeerBase {
  readonly kind: 'service';
  /** Undefined for every namespace. */
  readonly namespace: string | undefined;
  /** A name, or a selector for the Services' own labels. */
  readonly service: string | Selector;
  /** It matches only the ports that the Service leads to. */
  readonly limitsPorts?: boolean;
}

export interface UnknownPeer extends PeerBase {
  readonly kind: 'unknown';
  readonly doubt: Doubt;
  /** Whatever it stands for, it is no pod. */
  readonly isOutside?: boolean;
  /** It stands for the addresses that some domains resolve to. */
  readonly isByName?: boolean;
}

export interface PolicyPort {
  /** Undefined for one that stands for several protocols. */
  readonly protocol: Protocol | undefined;
  /** Resolved on each destination pod. A placeholder could be any port. */
  readonly name: string | undefined;
  /** Empty for a name. */
  readonly numbers: PortSet;
  readonly field: Field;
  /** The text of its number or name, if it is one port that a person wrote. */
  readonly single?: Field | undefined;
  /** Where its protocol is written, if not under `protocol` in its own field. */
  readonly protocolAt?: Field;
}

export function listRules(policy: Policy, direction: Direction): readonly PolicyRule[] {
  return policy[direction]?.rules ?? [];
}

export function listAllowingRules(policy: Policy, direction: Direction): PolicyRule[] {
  return listRules(policy, direction).filter(({ action }) => action === 'allow');
}

/** Those that choose pods by their labels, also where they only narrow another peer. */
export function listPodsPeers(peers: readonly Peer[]): PodsPeer[] {
  const found: PodsPeer[] = [];
  for (const peer of peers) {
    if (peer.kind === 'pods') found.push(peer);
    if (peer.and) found.push(...listPodsPeers(peer.and));
  }
  return found;
}

/** Whether it asks nothing of a pod but its namespace. */
export function takesAllPods({ podSelector, condition }: PodQuery): boolean {
  return !podSelector?.requirements.length && !condition;
}

export function getSubjectSpan({ subject }: Policy): Span {
  return subject.podSelector.field.keySpan;
}

export function describePolicy({ resource, name, createdBy }: Policy): string {
  return `${createdBy === undefined ? resource.kind : `${createdBy}'s policy`} "${name}"`;
}

export function describeParties({ parties }: PartyPeer): string {
  return parties.map((party) => PARTY_NAMES[party]).join(' or ') || 'no pod or address';
}
