import type { Selector } from '../kubernetes/selector';
import type { Resource } from '../manifests/resource';
import type { PodQuery } from './model';
import { DIRECTIONS, type Direction, type Peer, type Policy, type PolicyRule } from './policies/policy';

/** Where a pod selector looks: in one namespace, or in those that a selector matches. */
export type Scope = string | Selector;

/** A written choice of pods. Rules check it, and the editor navigates from it. */
export interface Selection {
  readonly resource: Resource;
  /** Undefined for a peer that takes whole namespaces. */
  readonly podSelector: Selector | undefined;
  readonly scope: Scope;
  readonly use: 'subject' | 'peer' | 'service' | 'monitor';
  readonly policy?: Policy;
  /** For a peer, where it stands. */
  readonly within?: { readonly direction: Direction; readonly rule: PolicyRule; readonly peer: Peer };
}

/** A written choice of Services, by their own labels. */
export interface ServiceSelection {
  readonly selector: Selector;
  /** Undefined for all of them. */
  readonly namespaces: readonly string[] | undefined;
}

export function rulesOf(policy: Policy, direction: Direction): readonly PolicyRule[] {
  if (policy.kind === 'opaque') return [];
  return policy.kind === 'cluster' ? policy[direction] : (policy[direction]?.rules ?? []);
}

/** The selectors of a policy that a person wrote. Those that an operator derives are left out. */
export function selectionsOf(policy: Policy): Selection[] {
  if (policy.kind === 'opaque') return [];
  const { resource } = policy;
  const selections: Selection[] = [];
  const subject: Omit<Peer, 'field'> = policy.kind === 'cluster' ? policy.subject : { podSelector: policy.podSelector };
  const add = ({ podSelector, namespaceSelector }: typeof subject, within?: Selection['within']): void => {
    if (!podSelector && !namespaceSelector) return;
    const scope = namespaceSelector ?? resource.namespace;
    selections.push({ resource, podSelector, scope, use: within ? 'peer' : 'subject', policy, within });
  };
  const isDerived = policy.kind === 'network' && policy.createdBy !== undefined;
  if (!isDerived) add(subject);
  for (const direction of DIRECTIONS) {
    for (const rule of rulesOf(policy, direction)) {
      if (!isDerived || !rule.field.node?.derived) for (const peer of rule.peers) add(peer, { direction, rule, peer });
    }
  }
  return selections;
}

/** The pods that a policy applies to. */
export function subjectQuery(policy: Policy): PodQuery {
  const { resource } = policy;
  if (policy.kind !== 'cluster') return { resource, podSelector: policy.podSelector, scope: policy.namespace };
  return { resource, podSelector: policy.subject.podSelector, scope: policy.subject.namespaceSelector };
}

/** Undefined for a peer that names no pods. */
export function peerQuery({ resource }: Policy, { podSelector, namespaceSelector }: Peer): PodQuery | undefined {
  if (!podSelector && !namespaceSelector) return undefined;
  return { resource, podSelector, scope: namespaceSelector ?? resource.namespace };
}
