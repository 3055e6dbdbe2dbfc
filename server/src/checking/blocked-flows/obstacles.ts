/** What a new rule has to get past, and what it has to leave in force. */
import type { PortSet } from '../../kubernetes/ports';
import { isLiteral } from '../../manifests/placeholders';
import { isCatchAll, listSpecificDenials } from '../../policy/denials';
import type { Blocker } from '../../policy/dialect';
import { listAllowingRules } from '../../policy/policy';
import type { Blockade } from '../../reachability/blockades';
import { decideGate, type DecisionStep } from '../../reachability/decide';
import type { Gate } from '../../reachability/gate';
import { matchRule } from '../../reachability/matching';
import { findIsolators } from '../../reachability/reasons';
import { unique } from '../../util/collections';

/** The policies that a new rule has to decide before. A Deny of ports that the flow can do without does not count. */
export function findBlockers(blockade: Blockade): Blocker[] {
  const { gate } = blockade;
  const ports = computeHarmfulPorts(blockade);
  const denies = ({ policy, rule, ports: { sure, possible } }: DecisionStep): boolean =>
    rule?.action === 'deny' && (isCatchAll(rule) && !policy.doubt ? possible : sure).overlaps(ports);
  const denial = decideGate(gate).steps.find(denies);
  return denial
    ? [{ policy: denial.policy, denial: denial.rule }]
    : findIsolators(gate, ports).map((policy) => ({ policy }));
}

export function hasSpecificDenial({ policies, direction }: Gate): boolean {
  return policies.some((policy) => listSpecificDenials(policy, direction).length > 0);
}

/** Whether a Deny takes ports that the flow can do without, which then stay closed. */
export function keepsPortsDenied(blockade: Blockade): boolean {
  const spare = blockade.closed.subtract(computeHarmfulPorts(blockade));
  return decideGate(blockade.gate).steps.some(
    ({ rule, ports }) => rule?.action === 'deny' && !isCatchAll(rule) && ports.sure.overlaps(spare),
  );
}

/** The names to which the rules on some gates limit lookups at the other end. Undefined if they set no such limit. */
export function findAllowedLookups(gates: readonly Gate[]): string[] | undefined {
  const patterns = gates.flatMap((gate) =>
    gate.policies
      .flatMap((policy) => listAllowingRules(policy, gate.direction))
      .flatMap((rule) => (rule.lookups && !matchRule(gate, rule).sure.isEmpty ? rule.lookups : [])),
  );
  const names = unique(patterns.map(({ text }) => text));
  return names.length > 0 && names.every(isLiteral) ? names : undefined;
}

function computeHarmfulPorts({ flow, closed }: Blockade): PortSet {
  return flow.essential?.overlaps(closed) ? closed.intersect(flow.essential) : closed;
}
