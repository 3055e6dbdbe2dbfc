/** Finds the rule that a new one has to come before, going by what the two say. The proof of the fix has the last word. */
import { cidrs, coverage, PRIVATE_RANGES } from '../../../kubernetes/cidr';
import { addedLabels, Labels, NAMESPACE_NAME_LABEL } from '../../../kubernetes/labels';
import { PortSet } from '../../../kubernetes/ports';
import { matches } from '../../../kubernetes/selector';
import { sameText } from '../../../kubernetes/truth';
import { testCondition } from '../../condition';
import { rulesOf, type Peer, type Policy, type PolicyRule } from '../../policy';
import type { PeerSpec, RuleSpec, SelectorSpec } from '../../specs';

const POD_RANGES = [...PRIVATE_RANGES, ...cidrs(['100.64.0.0/10'])];
const ANYWHERE: PeerSpec = { ipBlock: { cidr: '0.0.0.0/0' } };

/** One that only takes some addresses out of a range is left in force, as its author wants. */
export function findDenial(policy: Policy, spec: RuleSpec): PolicyRule | undefined {
  const wanted = spec.peers.length > 0 ? spec.peers : [ANYWHERE];
  return rulesOf(policy, spec.direction).find(
    (rule) =>
      rule.action === 'deny' &&
      numbersOf(rule).overlaps(spec.ports) &&
      (rule.peers.length === 0 || rule.peers.some((peer) => wanted.some((each) => mayDeny(peer, each, spec)))),
  );
}

function numbersOf({ ports, exceptPorts = [] }: PolicyRule): PortSet {
  const listed = ports.map(({ name, numbers }) => (name === undefined ? numbers : PortSet.ALL));
  const except = PortSet.union(exceptPorts.map(({ numbers }) => numbers));
  return (listed.length > 0 ? PortSet.union(listed) : PortSet.ALL).subtract(except);
}

function mayDeny(peer: Peer, { ipBlock, podSelector, namespaceSelector }: PeerSpec, { namespace }: RuleSpec): boolean {
  if (peer.kind === 'addresses') {
    const ranges = ipBlock ? cidrs([ipBlock.cidr]) : POD_RANGES;
    const shares = peer.blocks.flatMap((block) => ranges.map((range) => coverage(block, range)));
    return shares.includes('all') || (!ipBlock && shares.includes('some'));
  }
  if (peer.kind !== 'pods') return peer.kind !== 'domains';
  if (ipBlock) return false;
  const labels = {
    pod: labelsOf(podSelector),
    namespace: labelsOf(namespaceSelector ?? { matchLabels: { [NAMESPACE_NAME_LABEL]: namespace } }),
    account: Labels.UNKNOWN,
  };
  const name = labels.namespace.get(NAMESPACE_NAME_LABEL)?.value;
  return ![
    peer.podSelector && matches(peer.podSelector, labels.pod),
    typeof peer.scope === 'string' ? name && sameText(peer.scope, name) : matches(peer.scope, labels.namespace),
    peer.condition && testCondition(peer.condition, (holder) => labels[holder]),
  ].includes('no');
}

function labelsOf(selector: SelectorSpec | undefined): Labels {
  return Labels.UNKNOWN.with(addedLabels('the rule', selector?.matchLabels ?? {}));
}
