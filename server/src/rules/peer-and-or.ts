import type { Rule } from '../checking/rule';
import { findSplitPeer } from '../checking/selectors/split-peers';
import { describeSelector } from '../kubernetes/selector';
import type { Edit } from '../manifests/edits/edit';
import { getNameSpan } from '../manifests/resource';
import { findWriter } from '../policy/dialects';
import { toSelectorSpec } from '../policy/specs';

export const peerAndOr: Rule = {
  id: 'peer-and-or',
  *findMistakes({ selections }, model) {
    for (const selection of selections) {
      const split = findSplitPeer(selection, model);
      if (!split) continue;
      const { podPeer, podSelector, namespacePeer, namespaceSelector, meant } = split;
      const namespaces = describeSelector(namespaceSelector);
      const whole = namespaces ? `every pod of the namespaces with ${namespaces}` : 'every pod of every namespace';
      const { policy, within } = selection;
      const writer = findWriter(policy);
      const merge = (): Edit[] =>
        writer && within
          ? [
              ...writer.selectPods(namespacePeer, toSelectorSpec(podSelector)),
              ...writer.removePeers(within.rule, [podPeer]),
            ]
          : [];
      yield {
        severity: 'warning',
        message: `This dash starts a second peer, so the rule allows ${whole}, not just those with ${describeSelector(podSelector)}.`,
        at: podSelector.field.keySpan,
        related: [
          { at: namespaceSelector.field.keySpan, message: 'On its own, this allows whole namespaces.' },
          ...(meant?.resource
            ? [{ at: getNameSpan(meant.resource), message: 'Together the two would select these pods.' }]
            : []),
        ],
        restsOnAbsence: namespaces !== '',
        fixes: () => [{ title: 'Merge the two selectors into one peer', edits: merge() }],
      };
    }
  },
};
