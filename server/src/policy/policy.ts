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
  /** The tier with the lowest order decides first. Ties go by name. */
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
  /** The operator that creates the policy, if it is not written out. */
  readonly createdBy?: string;
  readonly subject: Subjects;
  readonly tier: Tier;
  /** Within a tier, the policy with the lowest order decides first. */
  readonly order: number;
  /** The manifest has an `order` field, so a tie can be broken there. */
  readonly statesOrder?: boolean;
  /** Sorts policies of equal order. If one of them lacks it, any of them may come first. */
  readonly tieBreak?: string;
  /** The rules for each direction. Undefined for a direction in which the policy has no say. */
  readonly ingress: Section | undefined;
  readonly egress: Section | undefined;
  /** Rules that are written and do nothing. */
  readonly inactive?: readonly InactiveSection[];
  /** Why the policy may not be in force as written. Its subject and rules then cover all that it could decide. */
  readonly doubt?: Doubt;
  /** For a policy in doubt, what can be read of it, so that the editor can still help its author. */
  readonly asWritten?: readonly Policy[];
  /** The dialect in which `findWriter` edits the policy. Undefined where JobNet writes no fix. */
  readonly editedAs?: DialectChoice;
}

/** What a policy says about one direction. */
export interface Section {
  readonly rules: readonly PolicyRule[];
  /** Whether a connection that no rule of the tier matches is denied, rather than left to the next tier. */
  readonly isolates: boolean;
  /** The text that gives the policy its say. */
  readonly cause: Field;
  /** A sentence on why the policy isolates, where its author may not expect that. */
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

/** What a rule does to a connection. `pass` leaves it to the next tier. */
export type Action = 'allow' | 'deny' | 'pass';

export interface PolicyRule {
  readonly action: Action;
  /** An end has to match one of these. With none, the rule matches every end. */
  readonly peers: readonly Peer[];
  /** The ports that the rule matches. With none, it matches every port. */
  readonly ports: readonly PolicyPort[];
  readonly exceptPorts?: readonly PolicyPort[];
  /** The pods of the policy have to match one of these as well. */
  readonly onlyFor?: readonly Peer[];
  /** The rule decides before the other rules of its tier, whatever their order. */
  readonly overrides?: boolean;
  /** The port is open, but a proxy inspects the requests or the DNS lookups that pass. */
  readonly filters?: 'requests' | 'lookups';
  /** The names that a filter of lookups lets through. */
  readonly lookups?: readonly DomainPattern[];
  readonly field: Field;
  /** Where the rule's lists of peers and of ports are, or would be. */
  readonly peersAt: Field;
  readonly portsAt: Field;
}

/** Where a pod selector looks: in one namespace, or in those that a selector matches. */
export type NamespaceScope = string | Selector;

/** A choice of pods. */
export interface PodQuery {
  /** The object that asks. Among alternatives, it sees the nearest ones. */
  readonly resource: Resource;
  readonly podSelector?: Selector | undefined;
  /** The namespaces that the query looks in. With no scope, it looks in all of them. */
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
  /** The peer never matches a pod on the host network. If unset, that depends on the network plugin. */
  readonly skipsHostNetwork?: boolean;
  /** The selector also chooses things that are no pods, so matching no pod is no mistake. */
  readonly selectsOthers?: boolean;
}

/** The pods that a policy applies to. */
export interface Subjects extends PodsPeer {
  readonly podSelector: Selector;
}

export interface AddressesPeer extends PeerBase {
  readonly kind: 'addresses';
  readonly blocks: readonly IpBlock[];
  /** Whether the peer matches pods and nodes by their addresses. Undefined leaves that to the network plugin. */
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
  /** The peer matches nothing unless a rule on the same pods filters their lookups. */
  readonly needsLookupFilter?: boolean;
}

/** An end that is no pod. `outside` is every address beyond the cluster, and `proxy` is the plugin's ingress proxy. */
export type Party = 'api-server' | 'nodes' | 'outside' | 'proxy';

const PARTY_NAMES: Readonly<Record<Party, string>> = {
  'api-server': 'the API server',
  nodes: 'the nodes',
  outside: 'addresses outside the cluster',
  proxy: "the network plugin's ingress proxy",
};

export interface PartyPeer extends PeerBase {
  readonly kind: 'party';
  /** The parties that the peer names. With none, it matches nothing that JobNet knows. */
  readonly parties: readonly Party[];
}

/** The pods behind Services. */
export interface ServicePeer extends PeerBase {
  readonly kind: 'service';
  /** The namespace of the Services. Undefined for every namespace. */
  readonly namespace: string | undefined;
  /** A name, or a selector for the Services' own labels. */
  readonly service: string | Selector;
  /** The peer matches only the ports that the Service leads to. */
  readonly limitsPorts?: boolean;
}

export interface UnknownPeer extends PeerBase {
  readonly kind: 'unknown';
  readonly doubt: Doubt;
  /** Whatever the peer stands for, it is no pod. */
  readonly isOutside?: boolean;
  /** The peer stands for the addresses that some domains resolve to. */
  readonly isByName?: boolean;
}

export interface PolicyPort {
  /** The port's protocol. Undefined if it stands for several. */
  readonly protocol: Protocol | undefined;
  /** A port name, which is resolved on each destination pod. A placeholder could be any port. */
  readonly name: string | undefined;
  /** The port numbers. Empty for a named port. */
  readonly numbers: PortSet;
  readonly field: Field;
  /** The field with the number or name, if this is a single port that a person wrote. */
  readonly single?: Field | undefined;
  /** Where the protocol is written, if not under `protocol` in the port's own field. */
  readonly protocolAt?: Field;
}

export function listRules(policy: Policy, direction: Direction): readonly PolicyRule[] {
  return policy[direction]?.rules ?? [];
}

export function listAllowingRules(policy: Policy, direction: Direction): PolicyRule[] {
  return listRules(policy, direction).filter(({ action }) => action === 'allow');
}

/** The peers that choose pods by their labels, including those that only narrow another peer. */
export function listPodsPeers(peers: readonly Peer[]): PodsPeer[] {
  const found: PodsPeer[] = [];
  for (const peer of peers) {
    if (peer.kind === 'pods') found.push(peer);
    if (peer.and) found.push(...listPodsPeers(peer.and));
  }
  return found;
}

/** Whether a query asks nothing of a pod but its namespace. */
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
