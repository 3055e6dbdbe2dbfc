/** The words of Cilium's policies, which reading, validating and writing share. */
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import type { Direction } from '../../policy';

export const NAMESPACED = 'CiliumNetworkPolicy';
export const CIDR_GROUP = 'CiliumCIDRGroup.cilium.io';

/** Labels that Cilium gives every pod. */
export const NAMESPACE_KEY = 'io.kubernetes.pod.namespace';
export const NAMESPACE_LABELS = 'io.cilium.k8s.namespace.labels.';
export const ACCOUNT_KEY = 'io.cilium.k8s.policy.serviceaccount';
export const CLUSTER_KEY = 'io.cilium.k8s.policy.cluster';

/** The pod labels that Cilium leaves out of an identity by default (`pkg/labelsfilter/filter.go`). */
export const IGNORED_LABEL = new RegExp(
  `^(?:${[
    String.raw`io\.kubernetes(?!\.pod\.namespace)`,
    String.raw`(?:topology\.)?kubernetes\.io`,
    String.raw`k8s\.io`,
    String.raw`(?!io\.cilium\.).*beta\.kubernetes\.io`,
    String.raw`statefulset\.kubernetes\.io/pod-name`,
    String.raw`apps\.kubernetes\.io/pod-index`,
    String.raw`batch\.kubernetes\.io/(?:job-completion-index|controller-uid)`,
    'pod-template-(?:generation|hash)',
    'controller-(?:revision-hash|uid)',
    'annotation',
    'etcd_node',
  ].join('|')})`,
);

/** The key of a list of peers is this prefix and a kind, as in `fromEndpoints`. */
export const PEER_PREFIX = { ingress: 'from', egress: 'to' } as const satisfies Record<Direction, string>;
export const PEER_KINDS = ['Endpoints', 'Entities', 'CIDR', 'CIDRSet', 'Nodes', 'Groups', 'Services', 'FQDNs'] as const;
export type PeerKind = (typeof PEER_KINDS)[number];

/** The most ports in one entry of `toPorts`. */
export const MOST_PORTS = 40;

export const DENY_KEY = { ingress: 'ingressDeny', egress: 'egressDeny' } as const;
export const RULE_LISTS = ['ingress', 'ingressDeny', 'egress', 'egressDeny'] as const;

export function listSpecs({ root }: Resource): Field[] {
  return [root.get('spec'), ...root.get('specs').items()].filter(({ exists }) => exists);
}

export function isNamespaced({ kind }: Resource): boolean {
  return kind === NAMESPACED;
}

/** Splits `k8s:app`. A key with no source has the source `any`. */
export function splitKey(written: string): { source: string; key: string } {
  const [prefix = '', source = 'any'] = /^([\w-]+):/.exec(written) ?? [];
  return { source, key: written.slice(prefix.length) };
}

export function isPodSource(source: string): boolean {
  return source === 'any' || source === 'k8s';
}
