import type { PortSet } from '../kubernetes/ports';
import { isPositive } from '../kubernetes/selector';
import { isPodGroup, type Endpoint } from '../model/endpoints';
import { waysOf, type Flow } from '../model/flows';
import type { Model } from '../model/model';
import { DIRECTIONS, type Direction } from '../model/policies/policy';
import { rulesOf } from '../model/selections';
import type { Access } from './access';
import { gateAccess, gatesOf, isolatingPolicies, leavesOpen } from './evaluate';
import { portsMatched, type Gate } from './matching';
import { ruleFits } from './reasons';

/** A gate that is sure to stop a flow. */
export interface Blockade {
  readonly flow: Flow;
  readonly gate: Gate;
  /** Which choice among alternative policies the gate stands for. */
  readonly variant: number;
  /** The ports of the flow that are closed. */
  readonly closed: PortSet;
}

/** Empty when the flow, or one of its alternatives, may pass. */
export function blockadesOf(model: Model, flow: Flow): Blockade[] {
  const blockades = closedGates(model, flow, 'possible');
  if (blockades.length === 0 || !flow.alternatives) return blockades;
  if (flow.need.kind === 'dns' && blockades.some(namesServer)) return blockades;
  const ways = waysOf(flow)
    .filter((way) => !way.isRare || isNamed(model, way))
    .map((way) => (way === flow ? blockades : closedGates(model, way, 'possible')));
  // The way that some rule already aims at is the one to report and to fix.
  return (ways.find((way) => way.some(isAimedAt)) ?? blockades).filter(({ variant }) =>
    ways.every((way) => way.some((other) => other.variant === variant)),
  );
}

/** The gates that may stop a flow. A fix for a flow that is only assumed has to open them all. */
export function possibleBlockadesOf(model: Model, flow: Flow): Blockade[] {
  return closedGates(model, flow, 'sure');
}

/** A policy for one DNS server in particular shows that this is the one that the cluster has. */
function namesServer({ gate }: Blockade): boolean {
  if (gate.direction !== 'ingress') return false;
  return isolatingPolicies(gate).some(
    (policy) => policy.podSelector.requirements.some(isPositive) && gate.model.governs(policy, gate.subject) === 'yes',
  );
}

/** A rule for the whole internet may cover an address by accident. */
function isNamed(model: Model, { from, to, ports }: Flow): boolean {
  return gatesOf(model, from, to, 'egress').some((gate) =>
    gate.policies
      .flatMap((policy) => rulesOf(policy, 'egress'))
      .some(
        (rule) =>
          (rule.ports.length > 0 && portsMatched(gate, rule).possible.overlaps(ports)) ||
          rule.peers.some(({ block, networks }) => networks !== undefined || (block && block.cidr.first > 0n)),
      ),
  );
}

function isAimedAt({ gate, closed }: Blockade): boolean {
  return ruleFits(gate, closed).some(({ rule, peers }) => rule.peers.length > 0 && peers === 'yes');
}

function closedGates(model: Model, flow: Flow, open: keyof Access): Blockade[] {
  const found: Blockade[] = [];
  for (const direction of DIRECTIONS) {
    if (!mayBeGuarded(model, direction === 'ingress' ? flow.to : flow.from, direction)) continue;
    gatesOf(model, flow.from, flow.to, direction).forEach((gate, variant) => {
      const closed = flow.ports.subtract(gateAccess(gate)[open]);
      if (!closed.isEmpty) found.push({ flow, gate, variant, closed });
    });
  }
  return found;
}

function mayBeGuarded(model: Model, end: Endpoint, direction: Direction): boolean {
  // Pods that are only assumed to be in a namespace say nothing about the policies there.
  if (end.kind === 'address' || (end.labels.open && !isPodGroup(end))) return false;
  return !leavesOpen(model.policiesOn(end), direction);
}
