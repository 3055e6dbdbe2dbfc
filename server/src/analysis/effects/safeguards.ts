/** Rules that hold traffic back on purpose. Opening a way around one has a cost, even for a flow that is needed. */
import { Labels } from '../../kubernetes/labels';
import { PortSet, PROTOCOLS } from '../../kubernetes/ports';
import { serializeMeaning } from '../../model/meaning';
import { isCatchAll, listSpecificDenials } from '../../policy/denials';
import { describePolicy, listAllowingRules, takesEveryName, type Policy, type PolicyRule } from '../../policy/policy';
import { decideGate } from '../../reachability/decide';
import type { Gate } from '../../reachability/gate';
import { matchRule } from '../../reachability/matching';

interface RuleInForce {
  readonly policy: Policy;
  readonly rule: PolicyRule;
  readonly ports: PortSet;
}

/** The safeguards on one connection. */
export interface Safeguards {
  readonly denials: readonly RuleInForce[];
  readonly filters: readonly RuleInForce[];
  /** The ports that some rule admits with no filter. */
  readonly unfiltered: PortSet;
}

export function readSafeguards(gates: readonly Gate[]): Safeguards {
  const allowing = gates.flatMap((gate) =>
    gate.policies.flatMap((policy) =>
      listAllowingRules(policy, gate.direction).map((rule) => ({ policy, rule, ports: matchRule(gate, rule).sure })),
    ),
  );
  return {
    denials: gates.flatMap(findDenials),
    filters: allowing.filter(({ rule }) => limitsContent(rule)),
    unfiltered: PortSet.union(allowing.filter(({ rule }) => !limitsContent(rule)).map(({ ports }) => ports)),
  };
}

/** Names each safeguard that an edit gets around, as in `a Deny rule of NetworkPolicy "db"`. */
export function describeBypassed(before: Safeguards, after: Safeguards, opened: PortSet): string[] {
  const stillDenied = (rule: PolicyRule): PortSet =>
    PortSet.union(
      after.denials.filter((each) => serializeMeaning(each.rule) === serializeMeaning(rule)).map(({ ports }) => ports),
    );
  const denials = opened.isEmpty
    ? []
    : before.denials.filter(({ rule, ports }) => ports.subtract(stillDenied(rule)).overlaps(opened));
  const freed = after.unfiltered.subtract(before.unfiltered);
  // A name can be looked up over either protocol.
  const filters = before.filters.filter(({ rule, ports }) =>
    freed.overlaps(rule.lookups ? onAnyProtocol(ports) : ports),
  );
  return [
    ...denials.map(({ policy }) => `a Deny rule of ${describePolicy(policy)}`),
    ...filters.map(({ policy, rule }) => `the filter on ${rule.filters ?? ''} of ${describePolicy(policy)}`),
  ];
}

/** The specific denials that get their turn, or would if no default denied the connection first. */
function findDenials(gate: Gate): RuleInForce[] {
  const { direction, other } = gate;
  const specific = new Set(gate.policies.flatMap((policy) => listSpecificDenials(policy, direction)));
  if (specific.size === 0) return [];
  const policies = gate.policies.map((policy): Policy => {
    const section = policy[direction];
    if (!section) return policy;
    const rules = section.rules.filter((rule) => rule.action !== 'deny' || !isCatchAll(rule));
    return { ...policy, [direction]: { ...section, rules, isolates: false } };
  });
  // A Deny for a label such as `quarantine` is for pods that get it later.
  const relabelled = other.kind === 'pods' ? { ...other, labels: Labels.UNKNOWN.with(other.labels.all) } : other;
  return decideGate({ ...gate, other: relabelled, policies }).steps.flatMap(({ policy, rule, ports }) =>
    rule && specific.has(rule) ? [{ policy, rule, ports: ports.possible }] : [],
  );
}

function limitsContent({ filters, lookups }: PolicyRule): boolean {
  return filters !== undefined && !lookups?.some(takesEveryName);
}

function onAnyProtocol(ports: PortSet): PortSet {
  const ranges = PROTOCOLS.flatMap((protocol) => ports.ranges(protocol));
  return PortSet.union(
    PROTOCOLS.flatMap((protocol) => ranges.map(([first, last]) => PortSet.range(first, last, protocol))),
  );
}
