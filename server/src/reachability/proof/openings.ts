/** The ways through one gate: each rule that allows, and the lack of any policy that isolates. */
import { PortSet } from '../../kubernetes/ports';
import type { Policy, PolicyRule } from '../../policy/policy';
import { uniqueBy } from '../../util/collections';
import { CLOSED, either, OPEN, type Access } from '../access';
import { decideGate, type Decision, type DecisionStep } from '../decide';
import type { Gate } from '../gate';

/** A way through a gate. With no rule, it stands for the ports that no policy decides. */
export interface Opening {
  readonly policy?: Policy;
  readonly rule?: PolicyRule;
}

export const BY_DEFAULT: Opening = {};

export interface DecidedGate extends Decision {
  readonly gate: Gate;
}

export function decideGates(gates: readonly Gate[]): DecidedGate[] {
  return gates.map((gate) => ({ gate, ...decideGate(gate) }));
}

/** The openings that may let some of the ports through. */
export function listOpenings(side: readonly DecidedGate[], ports: PortSet): Opening[] {
  const allowing = side
    .flatMap(({ steps }) => steps)
    .filter((step) => step.action === 'allow' && step.ports.possible.overlaps(ports));
  return [
    ...uniqueBy(allowing, ({ rule }) => rule).map(({ policy, rule }) => ({ policy, rule })),
    ...(computePortsThrough(side, BY_DEFAULT).overlaps(ports) ? [BY_DEFAULT] : []),
  ];
}

/** The ports that may pass some gates through one opening or, if that is undefined, through any. */
export function computePortsThrough(side: readonly DecidedGate[], opening: Opening | undefined): PortSet {
  if (side.length === 0) return PortSet.ALL;
  return PortSet.union(
    side.map((decided) => {
      if (!opening) return decided.access.possible;
      return opening.rule ? computeAccessByRule([decided], opening.rule).possible : computeUndecidedPorts(decided);
    }),
  );
}

/** The ports that a rule decides at some gates. With no rule, it is all of them. */
export function computeAccessByRule(side: readonly DecidedGate[], rule: PolicyRule | undefined): Access {
  if (!rule) return OPEN;
  return side
    .flatMap(({ steps }) => steps.flatMap((step) => (step.rule === rule ? step.ports : [])))
    .reduce(either, CLOSED);
}

/** The steps that could keep the ports from getting as far as an opening. */
export function listObstacles({ steps }: DecidedGate, opening: Opening, ports: PortSet): DecisionStep[] {
  const ahead = opening.rule ? steps.findLastIndex(({ rule }) => rule === opening.rule) : steps.length;
  return steps
    .slice(0, Math.max(ahead, 0))
    .filter((step) => step.action !== 'allow' && step.ports.possible.subtract(step.ports.sure).overlaps(ports));
}

function computeUndecidedPorts({ gate, access, steps }: DecidedGate): PortSet {
  if (gate.subject.hostNetwork) return access.possible;
  let [decided, passed] = [PortSet.NONE, PortSet.NONE];
  for (const { action, ports } of steps) {
    // What a tier may pass on is not decided by its isolation, but only by a later tier.
    if (action === 'pass') passed = passed.union(ports.possible);
    else decided = decided.union(ports.sure);
  }
  return access.possible.subtract(decided.subtract(passed));
}
