/** Which policies and rules lie behind the answer of a gate. */
import type { PortSet } from '../kubernetes/ports';
import type { Truth } from '../kubernetes/truth';
import { listAllowingRules, type Policy, type PolicyRule } from '../policy/policy';
import { minBy } from '../util/collections';
import { judgePorts, type Verdict } from './access';
import { decideGate } from './decide';
import { listIsolatingPolicies } from './evaluate';
import type { Gate } from './gate';
import { matchPeers, matchPorts, matchSubject } from './matching';

/** How one rule that allows fares against a connection. */
export interface RuleFit {
  readonly policy: Policy;
  readonly rule: PolicyRule;
  readonly peers: Truth;
  readonly ports: Verdict;
}

/**
 * The policies whose tier denies some of the ports because no rule matched. If none does, all that isolate the pods.
 */
export function findIsolators(gate: Gate, ports: PortSet): Policy[] {
  const ends = decideGate(gate).steps.filter((step) => !step.rule && step.ports.sure.overlaps(ports));
  return ends.length > 0 ? ends.map(({ policy }) => policy) : listIsolatingPolicies(gate);
}

export function listRuleFits(gate: Gate, ports: PortSet): RuleFit[] {
  return findIsolators(gate, ports).flatMap((policy) =>
    listAllowingRules(policy, gate.direction)
      .filter((rule) => matchSubject(gate, rule) !== 'no')
      .map((rule) => ({
        policy,
        rule,
        peers: matchPeers(gate, rule),
        ports: judgePorts(matchPorts(gate, rule), ports),
      })),
  );
}

/** Of the rules that fail, the likeliest attempt: one that names the peer, else one that names the port. */
export function findNearestRule(fits: readonly RuleFit[]): RuleFit | undefined {
  const attempts = fits.filter(({ rule, peers, ports }) =>
    ports === 'denied' ? peers === 'yes' && rule.peers.length > 0 : peers === 'no' && rule.ports.length > 0,
  );
  return minBy(attempts, ({ ports }) => Number(ports !== 'denied'));
}

/** The rule that denies some of the ports, if that is why they are closed. */
export function findDenyingRule(gate: Gate, ports: PortSet): { policy: Policy; rule: PolicyRule } | undefined {
  const { policy, rule } =
    decideGate(gate).steps.find((step) => step.rule?.action === 'deny' && step.ports.sure.overlaps(ports)) ?? {};
  return policy && rule && { policy, rule };
}
