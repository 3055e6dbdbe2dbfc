/** Adapts new rules to Kustomize, which adds its common labels to the `matchLabels` of a policy's pod selectors. */
import type { RuleDraft } from '../../generate/drafts/rule-drafts';
import type { LabelMap } from '../../kubernetes/labels';
import type { Resource } from '../../manifests/resource';
import { asExpressions, type SelectorSpec } from '../../policy/specs';

/** Writes a rule's peers without `matchLabels`, for peers from outside the build, which lack the common labels. */
export function withExpressions(draft: RuleDraft): RuleDraft {
  return mapPeerLabels(draft, (_, selector) => asExpressions(selector));
}

/** Drops the labels that an overlay adds. A base must not name them, and gets them back when it is built. */
export function withoutCommonLabels(labels: LabelMap, { provenance, root, file }: Resource): LabelMap {
  if (provenance !== 'kustomize') return labels;
  const own = Object.entries(labels).filter(([key, value]) => {
    const label = root.get('metadata', 'labels', key);
    return label.text() !== value || label.keySpan.file === file;
  });
  return own.length > 0 ? Object.fromEntries(own) : labels;
}

/** The rule as it is written in, or beside, some resource. */
export function adaptDraftTo(draft: RuleDraft, place: Resource): RuleDraft {
  return mapPeerLabels(draft, (labels, selector) => ({ ...selector, matchLabels: withoutCommonLabels(labels, place) }));
}

function mapPeerLabels(
  draft: RuleDraft,
  change: (labels: LabelMap, selector: SelectorSpec) => SelectorSpec,
): RuleDraft {
  const peers = draft.peers.map((peer) =>
    peer.podSelector?.matchLabels
      ? { ...peer, podSelector: change(peer.podSelector.matchLabels, peer.podSelector) }
      : peer,
  );
  return { ...draft, peers };
}
