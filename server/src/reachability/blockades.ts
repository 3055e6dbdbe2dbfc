import type { PortSet } from '../kubernetes/ports';
import { isPodGroup } from '../model/endpoints';
import type { Connection, Flow } from '../model/flows';
import type { Model } from '../model/model';
import { DIRECTIONS } from '../model/policies/policy';
import type { Access } from './access';
import { gateAccess, gatesOf } from './evaluate';
import type { Gate } from './matching';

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
  const blockades = closedGates(model, flow).map((found) => ({ ...found, flow }));
  if (blockades.length === 0 || !flow.alternatives) return blockades;
  const stopped = flow.alternatives.map((other) => closedGates(model, other).map(({ variant }) => variant));
  return blockades.filter(({ variant }) => stopped.every((variants) => variants.includes(variant)));
}

/** The gates that may stop a flow. A fix for a flow that is only assumed has to open them all. */
export function possibleBlockadesOf(model: Model, flow: Flow): Blockade[] {
  return closedGates(model, flow, 'sure').map((found) => ({ ...found, flow }));
}

function closedGates(
  model: Model,
  { from, to, ports }: Connection,
  open: keyof Access = 'possible',
): Omit<Blockade, 'flow'>[] {
  const found: Omit<Blockade, 'flow'>[] = [];
  for (const direction of DIRECTIONS) {
    for (const [variant, gate] of gatesOf(model, from, to, direction).entries()) {
      // Pods that are only assumed to be in a namespace say nothing about the policies there.
      if (gate.subject.labels.open && !isPodGroup(gate.subject)) continue;
      const closed = ports.subtract(gateAccess(gate)[open]);
      if (!closed.isEmpty) found.push({ gate, variant, closed });
    }
  }
  return found;
}
