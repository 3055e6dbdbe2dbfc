/** What to say about a blocked flow, and where. */
import { capSeverity, rankSeverity, type Severity } from '../../config/severity';
import { describeResource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { isPodGroup } from '../../model/endpoints';
import { describeEndpoint } from '../../model/flows';
import { describePolicy, getSubjectSpan, takesAllPods, type Policy } from '../../policy/policy';
import type { Blockade } from '../../reachability/blockades';
import { matchPorts } from '../../reachability/matching';
import { findDenyingRule, findIsolators, findNearestRule, listRuleFits } from '../../reachability/reasons';
import { minBy } from '../../util/collections';
import { capitalise } from '../../util/words';
import type { Note } from '../rule';

export interface BlockadeCause {
  /** The text of the policy that the user would edit. */
  readonly at: Span;
  /** The cause as a full sentence. */
  readonly text: string;
  /** The policy is for a whole namespace, and says nothing about these pods in particular. */
  readonly isGeneral: boolean;
}

export function getSeverity({ flow, closed }: Blockade): Severity {
  const { from, need, ports, anyPort, essential } = flow;
  if (anyPort && !closed.covers(ports)) return 'info';
  if (essential && !closed.overlaps(essential)) return 'info';
  // The files cannot prove anything about a caller that they do not hold.
  return from.kind === 'pods' && !isPodGroup(from) ? capSeverity(need.severity, 'warning') : need.severity;
}

export function pickWorst(blockades: readonly [Blockade, ...Blockade[]]): Blockade {
  return minBy(blockades, (blockade) => -rankSeverity(getSeverity(blockade))) ?? blockades[0];
}

/** A clause that says who cannot reach what, and the consequence. */
export function describeBlocked({ flow, closed }: Blockade): string {
  const { from, to, need, among, resource, essential } = flow;
  if (among && essential && !closed.overlaps(essential))
    return `the pods of ${describeResource(resource)} cannot reach each other on ${String(closed)}, which they are not known to use`;
  const what = among
    ? `the pods of ${describeResource(resource)} cannot reach each other on all the ports that they use`
    : `${describeEndpoint(from)} cannot reach ${describeEndpoint(to)} on ${String(closed)}`;
  return `${what}, so ${need.consequence}`;
}

export function getCause({ gate, closed, flow }: Blockade): BlockadeCause {
  const { direction, subject } = gate;
  const harmful = closed.intersect(flow.essential ?? closed);
  const denial = findDenyingRule(gate, harmful.isEmpty ? closed : harmful);
  if (denial) {
    return {
      at: denial.rule.field.span,
      text: `${capitalise(describePolicy(denial.policy))} denies it.`,
      isGeneral: false,
    };
  }
  const nearest = findNearestRule(listRuleFits(gate, flow.ports));
  if (nearest) {
    const { policy, rule, ports } = nearest;
    const open = matchPorts(gate, rule).possible;
    const limit = open.isEmpty
      ? 'has a rule for that traffic, which opens no port'
      : `admits that traffic only on ${String(open)}`;
    const shortfall = ports === 'denied' ? limit : 'opens the port only for other peers';
    const at = (ports === 'denied' ? rule.portsAt : rule.peersAt).keySpan;
    return { at, text: `${capitalise(describePolicy(policy))} ${shortfall}.`, isGeneral: false };
  }
  const policy = minBy(findIsolators(gate, closed), rateGenerality);
  if (!policy) return { at: flow.evidence, text: 'Policies deny it, in whichever order they apply.', isGeneral: false };
  const { cause, surprise } = policy[direction] ?? {};
  const advice = surprise === undefined ? '' : ` ${surprise}`;
  return {
    at: cause?.span ?? flow.evidence,
    text: `${capitalise(describePolicy(policy))} isolates ${describeEndpoint(subject)} for ${direction}, and no rule admits it.${advice}`,
    isGeneral: takesAllPods(policy.subject),
  };
}

/** A score that is lower for a policy that is more particular about its pods, and for one that the user can edit. */
export function rateGenerality({ subject: { podSelector }, ingress, egress }: Policy): number {
  return Number(!(ingress ?? egress)?.rulesAt) * 100 - podSelector.requirements.length;
}

export function noteFlows(blockades: readonly Blockade[]): Note[] {
  return blockades.map(({ flow }) => ({ at: flow.evidence, message: flow.need.reason }));
}

export function notePolicies(blockades: readonly Blockade[]): Note[] {
  return blockades.flatMap(({ gate, closed }) =>
    findIsolators(gate, closed).map((policy) => ({
      at: getSubjectSpan(policy),
      message: `${capitalise(describePolicy(policy))} isolates the pods.`,
    })),
  );
}
