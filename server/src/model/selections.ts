import type { Selector } from '../kubernetes/selector';
import {
  DIRECTIONS,
  listPodsPeers,
  listRules,
  type Direction,
  type NamespaceScope,
  type PodQuery,
  type PodsPeer,
  type Policy,
  type PolicyRule,
} from '../policy/policy';

/** A written choice of pods. Rules check it, and the editor navigates from it. */
export interface Selection extends PodQuery {
  /** The selector of pods. Undefined for a peer that takes whole namespaces. */
  readonly podSelector: Selector | undefined;
  readonly scope: NamespaceScope;
  readonly use: 'subject' | 'peer' | 'service' | 'monitor';
  readonly policy?: Policy;
  /** For a peer, the rule and direction that it is in. */
  readonly within?: { readonly direction: Direction; readonly rule: PolicyRule; readonly peer: PodsPeer };
}

/** A written choice of Services, by their own labels. */
export interface ServiceSelection {
  readonly selector: Selector;
  /** The namespaces to look in. Undefined for all of them. */
  readonly namespaces: readonly string[] | undefined;
}

/** The selectors of a policy that a person wrote. Those that an operator derives are left out. */
export function listSelections(policy: Policy): Selection[] {
  if (policy.doubt) return [];
  const selections: Selection[] = [];
  const add = ({ resource, podSelector, scope, condition }: PodsPeer, within?: Selection['within']): void =>
    void selections.push({ resource, podSelector, scope, condition, use: within ? 'peer' : 'subject', policy, within });
  const isDerived = policy.createdBy !== undefined;
  if (!isDerived) add(policy.subject);
  for (const direction of DIRECTIONS) {
    for (const rule of listRules(policy, direction)) {
      if (isDerived && rule.field.node?.derived) continue;
      for (const peer of listPodsPeers(rule.onlyFor ? [...rule.peers, ...rule.onlyFor] : rule.peers))
        add(peer, { direction, rule, peer });
    }
  }
  return selections;
}

/** The subject or the peer that a selection of a policy stands for. */
export function findPeer({ policy, within }: Selection): PodsPeer | undefined {
  return within?.peer ?? policy?.subject;
}
