/** Some network plugins leave certain pod labels out of what policies see, unless the cluster is set up otherwise. */
import { isPositive, type Requirement } from '../kubernetes/selector';
import { describeResource } from '../manifests/resource';
import type { Condition } from './condition';
import type { IgnoredLabels } from './dialect';
import { DIRECTIONS, listRules, type Peer, type PodsPeer, type Policy, type Section } from './policy';

export function asksForIgnored(policy: Policy, { keys }: IgnoredLabels): boolean {
  const asks = (peer: Peer): boolean =>
    (peer.kind === 'pods' && !!peer.podSelector?.requirements.some(({ key }) => keys.test(key))) ||
    !!peer.and?.some(asks);
  return (
    asks(policy.subject) ||
    DIRECTIONS.some((direction) => listRules(policy, direction).some(({ peers }) => peers.some(asks)))
  );
}

/** The same policy, undecided about the pods for which it matters whether such a label is seen. */
export function doubtIgnored(policy: Policy, ignored: IgnoredLabels): Policy {
  const doubtSection = (section: Section | undefined): Section | undefined =>
    section && {
      ...section,
      rules: section.rules.map((rule) => ({
        ...rule,
        peers: rule.peers.map((peer) => (peer.kind === 'pods' ? doubtPeer(peer, ignored) : peer)),
      })),
    };
  const [ingress, egress] = [doubtSection(policy.ingress), doubtSection(policy.egress)];
  return { ...policy, subject: doubtPeer(policy.subject, ignored), ingress, egress };
}

function doubtPeer<T extends PodsPeer>(peer: T, { keys, by }: IgnoredLabels): T {
  const { podSelector, condition, resource } = peer;
  const affected = podSelector?.requirements.filter(({ key }) => keys.test(key)) ?? [];
  if (!podSelector || affected.length === 0) return peer;
  const conditionOf = (requirement: Requirement): Condition => {
    const cause = `${describeResource(resource)} selects by ${requirement.key}, a label that ${by} hides from policies by default.`;
    const doubt = { cause, remedy: 'Select by another label.', at: requirement.field.keySpan };
    const unknown: Condition = { test: 'unknown', doubt };
    return isPositive(requirement)
      ? unknown
      : { test: 'any', parts: [{ test: 'label', of: 'pod', requirement }, unknown] };
  };
  const requirements = podSelector.requirements.filter((each) => isPositive(each) || !affected.includes(each));
  const parts = [...(condition ? [condition] : []), ...affected.map(conditionOf)];
  return { ...peer, podSelector: { ...podSelector, requirements }, condition: { test: 'all', parts } };
}
