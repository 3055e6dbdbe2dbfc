import type { Cidr, IpBlock } from '../../kubernetes/cidr';
import type { PortSet, Protocol } from '../../kubernetes/ports';
import type { Selector } from '../../kubernetes/selector';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';

/** As `typeOf` gives it. */
export const NETWORK_POLICY = 'NetworkPolicy.networking.k8s.io';

export const DIRECTIONS = ['ingress', 'egress'] as const;
export type Direction = (typeof DIRECTIONS)[number];

export const POLICY_TYPE = { ingress: 'Ingress', egress: 'Egress' } as const;
export const PEERS_KEY = { ingress: 'from', egress: 'to' } as const;

export type Policy = NetworkPolicy | ClusterPolicy | OpaquePolicy;

interface PolicyBase {
  /** The policy itself, or the resource that an operator derives it from. */
  readonly resource: Resource;
  readonly name: string;
}

export interface NetworkPolicy extends PolicyBase {
  readonly kind: 'network';
  readonly namespace: string;
  readonly podSelector: Selector;
  /** Undefined for a direction that it does not isolate. */
  readonly ingress: Isolation | undefined;
  readonly egress: Isolation | undefined;
  /** The operator that creates it, if it is not written out. */
  readonly createdBy?: string;
}

export interface Isolation {
  readonly rules: readonly PolicyRule[];
  /** The text that isolates the pods. */
  readonly cause: Field;
  /** The list where another rule would be written, if there is such a place. */
  readonly rulesAt: Field | undefined;
}

export interface PolicyRule {
  /** With none, it matches every peer. */
  readonly peers: readonly Peer[];
  /** With none, it matches every port. */
  readonly ports: readonly PolicyPort[];
  readonly field: Field;
}

export interface Peer {
  /** Without it, a pod selector means the policy's own namespace. */
  readonly namespaceSelector?: Selector;
  readonly podSelector?: Selector;
  readonly block?: IpBlock;
  /** Ranges of a cluster-wide policy, which match pod addresses too. */
  readonly networks?: readonly Cidr[];
  /** It names nodes, domains or a placeholder, which the files cannot resolve. */
  readonly unresolved?: 'addresses' | 'anything';
  readonly field: Field;
}

export interface PolicyPort {
  /** Undefined for a name that takes the protocol of the container port. */
  readonly protocol: Protocol | undefined;
  /** Resolved on each destination pod. */
  readonly name: string | undefined;
  /** Empty for a name. */
  readonly numbers: PortSet;
  readonly field: Field;
}

/** AdminNetworkPolicy, BaselineAdminNetworkPolicy or ClusterNetworkPolicy. */
export interface ClusterPolicy extends PolicyBase {
  readonly kind: 'cluster';
  readonly tier: 'admin' | 'baseline';
  readonly priority: number;
  readonly subject: Peer;
  readonly ingress: readonly ClusterRule[];
  readonly egress: readonly ClusterRule[];
}

export interface ClusterRule extends PolicyRule {
  readonly action: 'allow' | 'deny' | 'pass';
}

/** A policy that is recognised and not evaluated. Whatever it could decide is unknown. */
export interface OpaquePolicy extends PolicyBase {
  readonly kind: 'opaque';
  /** Undefined when it is cluster-wide. */
  readonly namespace: string | undefined;
  /** It selects no pod that this misses. */
  readonly podSelector: Selector;
  readonly directions: readonly Direction[];
  /** It may close what a NetworkPolicy opens. */
  readonly canDeny: boolean;
  /** Why it is not evaluated, as a clause. */
  readonly why: string;
}

export function describePolicy(policy: Policy): string {
  if (policy.kind !== 'network') return `${policy.resource.kind} "${policy.name}"`;
  return `${policy.createdBy === undefined ? 'NetworkPolicy' : `${policy.createdBy}'s policy`} "${policy.name}"`;
}
