/** The evaluator: one fold over the tiers of a gate's policies, which keeps every outcome that a doubt leaves open. */
import { PortSet } from '../kubernetes/ports';
import type { Action, Policy, PolicyRule } from '../policy/policy';
import { compareText, groupBy } from '../util/collections';
import type { Access } from './access';
import type { Gate } from './gate';
import { isMeantToSelect, matchRule } from './matching';

export interface Decision {
  readonly access: Access;
  /** The steps, in the order in which they apply. */
  readonly steps: readonly DecisionStep[];
}

/** A rule that matches, or a policy that isolates, with the ports that no earlier step decided. */
export interface DecisionStep {
  readonly policy: Policy;
  /** The rule that decides. Undefined where the policy denies what no rule of its tier matched. */
  readonly rule: PolicyRule | undefined;
  readonly action: Action;
  /** The ports of the step, which are sure where the policy is known to apply and the rule to match. */
  readonly ports: Access;
  /** Another policy of the same order may decide first. */
  readonly isTied: boolean;
}

/** The rules of one policy that decide one after the other. */
interface Turn {
  readonly policy: Policy;
  readonly rules: readonly PolicyRule[];
  readonly order: number;
}

export function decideGate(gate: Gate): Decision {
  const steps: DecisionStep[] = [];
  let undecided = PortSet.ALL;
  for (const tier of splitIntoTiers(gate)) {
    undecided = decideTier(gate, tier, undecided, steps);
    if (undecided.isEmpty) break;
  }
  let [mayBeAllowed, mayBeDenied] = [undecided, PortSet.NONE];
  for (const { action, ports } of steps) {
    if (action === 'allow') mayBeAllowed = mayBeAllowed.union(ports.possible);
    else if (action === 'deny') mayBeDenied = mayBeDenied.union(ports.possible);
  }
  // Most plugins do not isolate pods on the host network, and some do.
  const possible = gate.subject.hostNetwork ? PortSet.ALL : mayBeAllowed;
  return { access: { sure: mayBeAllowed.subtract(mayBeDenied), possible }, steps };
}

/** Adds the steps of one tier, and returns the ports that may go on to the next. */
function decideTier(gate: Gate, policies: readonly Policy[], entering: PortSet, steps: DecisionStep[]): PortSet {
  let [unmatched, passed] = [entering, PortSet.NONE];
  /** For a policy that may not apply, the ports that its rules match if it does. */
  const matchedIfApplied = new Map<Policy, PortSet>();
  for (const tied of orderTurns(gate, policies)) {
    const arriving = unmatched;
    for (const { policy, rules } of tied) {
      const applies = isSureToApply(gate, policy);
      let rest = arriving;
      for (const rule of rules) {
        const match = matchRule(gate, rule);
        const possible = match.possible.intersect(rest);
        if (possible.isEmpty) continue;
        const sure = applies ? match.sure.intersect(rest) : PortSet.NONE;
        steps.push({ policy, rule, action: rule.action, ports: { sure, possible }, isTied: tied.length > 1 });
        if (rule.action === 'pass') passed = passed.union(possible);
        rest = rest.subtract(match.sure);
      }
      if (applies) unmatched = unmatched.intersect(rest);
      else matchedIfApplied.set(policy, arriving.subtract(rest).union(matchedIfApplied.get(policy) ?? PortSet.NONE));
    }
  }
  let isClosed = false;
  for (const policy of policies) {
    if (!policy[gate.direction]?.isolates) continue;
    const matched = matchedIfApplied.get(policy);
    const possible = matched ? unmatched.subtract(matched) : unmatched;
    const ports = { sure: matched ? PortSet.NONE : possible, possible };
    if (!possible.isEmpty) steps.push({ policy, rule: undefined, action: 'deny', ports, isTied: false });
    isClosed ||= !matched;
  }
  return isClosed ? passed : unmatched.union(passed);
}

function isSureToApply(gate: Gate, policy: Policy): boolean {
  const { model, subject } = gate;
  return isMeantToSelect(gate, policy.subject.podSelector, subject) || model.governs(policy, subject) === 'yes';
}

function splitIntoTiers({ policies, direction }: Gate): (readonly Policy[])[] {
  const speaking = policies.filter((policy) => policy[direction]);
  if (speaking.every(({ tier }) => tier === speaking[0]?.tier)) return [speaking];
  return [...groupBy(speaking, ({ tier }) => tier.name).values()].sort(
    ([{ tier: a }], [{ tier: b }]) => compareOrders(a.order, b.order) || compareText(a.name, b.name),
  );
}

/** Sorts the turns of a tier. Each inner list holds turns whose order among each other is not defined. */
function orderTurns({ direction }: Gate, policies: readonly Policy[]): (readonly Turn[])[] {
  const turns: Turn[] = [];
  for (const policy of policies) {
    const { order } = policy;
    const rules = policy[direction]?.rules ?? [];
    const isSplit = rules.some(({ overrides }) => overrides);
    if (isSplit) turns.push({ policy, rules: rules.filter(({ overrides }) => overrides), order: -Infinity });
    turns.push({ policy, rules: isSplit ? rules.filter(({ overrides }) => !overrides) : rules, order });
  }
  if (turns.every(({ policy, order }) => order === turns[0]?.order && policy.tieBreak === undefined)) return [turns];
  return [...groupBy(turns, ({ order }) => order).values()]
    .sort(([a], [b]) => compareOrders(a.order, b.order))
    .flatMap((tied) =>
      tied.some(({ policy }) => policy.tieBreak === undefined)
        ? [tied]
        : tied.sort((a, b) => compareText(a.policy.tieBreak ?? '', b.policy.tieBreak ?? '')).map((turn) => [turn]),
    );
}

/** Compares orders without subtracting, since they can be infinite. */
function compareOrders(a: number, b: number): number {
  return Number(a > b) - Number(a < b);
}
