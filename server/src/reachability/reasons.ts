/** Which policies and rules lie behind the answer of a gate. */
import type { PortSet } from '../kubernetes/ports';
import type { Truth } from '../kubernetes/truth';
import type { ClusterPolicy, ClusterRule, NetworkPolicy, PolicyRule } from '../model/policies/policy';
import { minBy } from '../util/collections';
import { verdictOn, type Verdict } from './access';
import { isolatingPolicies, tierPolicies } from './evaluate';
import { peersMatch, portsMatched, ruleAccess, type Gate } from './matching';

/** How one rule of a NetworkPolicy fares against a connection. */
export interface RuleFit {
  readonly policy: NetworkPolicy;
  readonly rule: PolicyRule;
  readonly peers: Truth;
  readonly ports: Verdict;
}

export interface TierMatch {
  readonly policy: ClusterPolicy;
  readonly rule: ClusterRule;
  readonly certain: boolean;
}

export function ruleFits(gate: Gate, ports: PortSet): RuleFit[] {
  return isolatingPolicies(gate).flatMap((policy) =>
    (policy[gate.direction]?.rules ?? []).map((rule) => ({
      policy,
      rule,
      peers: peersMatch(gate, policy, rule),
      ports: verdictOn(portsMatched(gate, rule), ports),
    })),
  );
}

/** Of the rules that fail, the likeliest attempt: one that names the peer, else one that names the port. */
export function nearestRule(fits: readonly RuleFit[]): RuleFit | undefined {
  const attempts = fits.filter(({ rule, peers, ports }) =>
    ports === 'denied' ? peers === 'yes' && rule.peers.length > 0 : peers === 'no' && rule.ports.length > 0,
  );
  return minBy(attempts, ({ ports }) => Number(ports !== 'denied'));
}

/** The rules of a tier that match some of the ports, up to the first that is sure to match them all. */
export function tierMatches(gate: Gate, tier: ClusterPolicy['tier'], ports: PortSet): TierMatch[] {
  const found: TierMatch[] = [];
  for (const policy of tierPolicies(gate, tier)) {
    const governs = gate.model.governs(policy, gate.subject) === 'yes';
    for (const rule of policy[gate.direction]) {
      const { sure, possible } = ruleAccess(gate, policy, rule);
      if (possible.overlaps(ports)) found.push({ policy, rule, certain: governs && sure.overlaps(ports) });
      if (governs && sure.covers(ports)) return found;
    }
  }
  return found;
}

/** The cluster-wide rule that denies some of the ports, if that is why they are closed. */
export function denyingRule(gate: Gate, ports: PortSet): TierMatch | undefined {
  const tiers = isolatingPolicies(gate).length > 0 ? (['admin'] as const) : (['admin', 'baseline'] as const);
  return tiers
    .flatMap((tier) => tierMatches(gate, tier, ports))
    .find(({ rule, certain }) => certain && rule.action === 'deny');
}
