import { isPositive, type Selector } from '../../kubernetes/selector';
import type { Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { Selection } from '../../model/selections';
import type { PodsPeer } from '../../policy/policy';

/** A peer with only a pod selector, beside one with only a namespace selector, that was meant to be part of it. */
export interface SplitPeer {
  readonly podPeer: PodsPeer;
  readonly podSelector: Selector;
  readonly namespacePeer: PodsPeer;
  readonly namespaceSelector: Selector;
  /** Pods that the two select together. */
  readonly meant: Pods | undefined;
}

/**
 * The split peer that a selection is half of. The evidence is a pod selector that matches nothing where it looks, and
 * does match in the other peer's namespaces. Beside a selector for all namespaces it needs none, since it would add
 * nothing.
 */
export function findSplitPeer(
  { resource, podSelector, scope, within }: Selection,
  model: Model,
): SplitPeer | undefined {
  if (!within || typeof scope !== 'string' || !podSelector?.requirements.some(isPositive)) return undefined;
  const { peers } = within.rule;
  const at = peers.indexOf(within.peer);
  if (at === -1) return undefined;
  for (const namespacePeer of [peers[at - 1], peers[at + 1]]) {
    if (namespacePeer?.kind !== 'pods' || typeof namespacePeer.scope === 'string' || namespacePeer.podSelector)
      continue;
    const namespaceSelector = namespacePeer.scope;
    const together = { resource, podSelector, scope: namespaceSelector };
    const isEverywhere = namespaceSelector.requirements.length === 0;
    if (!isEverywhere && model.selectsSome({ resource, podSelector, scope })) continue;
    const isCertain = (pods: Pods): boolean => model.selects(together, pods) === 'yes';
    const meant =
      model.selectPods(together).find(isCertain) ??
      model.wellKnownPods.find((pods) => model.selects(together, pods) !== 'no');
    if (meant ?? isEverywhere) return { podPeer: within.peer, podSelector, namespacePeer, namespaceSelector, meant };
  }
  return undefined;
}
