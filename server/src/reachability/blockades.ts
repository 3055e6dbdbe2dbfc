import { measureOverlap, type IpBlock } from '../kubernetes/cidr';
import type { PortSet } from '../kubernetes/ports';
import { isPositive } from '../kubernetes/selector';
import type { Doubt } from '../manifests/doubt';
import { isPodGroup, type Endpoint } from '../model/endpoints';
import { listWays, type Flow } from '../model/flows';
import type { Model } from '../model/model';
import { DIRECTIONS, listAllowingRules, type Direction } from '../policy/policy';
import { uniqueBy } from '../util/collections';
import type { Access } from './access';
import { findDoubts } from './doubts';
import { evaluateGate, leavesOpen, listGates, listIsolatingPolicies } from './evaluate';
import type { Gate } from './gate';
import { matchPorts } from './matching';
import { listRuleFits } from './reasons';

/** A gate that is sure to stop a flow. */
export interface Blockade {
  readonly flow: Flow;
  readonly gate: Gate;
  /** Which choice among alternative policies the gate stands for. */
  readonly variant: number;
  /** The ports of the flow that are closed. */
  readonly closed: PortSet;
}

export interface Judgement {
  readonly blockades: readonly Blockade[];
  /** Why it is not known whether a flow that nothing is sure to block will pass. */
  readonly doubts: readonly Doubt[];
}

const PASSES: Judgement = { blockades: [], doubts: [] };

export function judgeFlow(model: Model, flow: Flow): Judgement {
  const unsure = findPossibleBlockades(model, flow);
  if (unsure.length === 0) return PASSES;
  const blockades = findBlockades(model, flow);
  return { blockades, doubts: blockades.length > 0 ? [] : findFlowDoubts(model, flow, unsure) };
}

/** The gates that are sure to stop a flow. Empty when the flow, or one of its alternatives, may pass. */
export function findBlockades(model: Model, flow: Flow): Blockade[] {
  const blockades = listClosedGates(model, flow, 'possible');
  if (blockades.length === 0 || !flow.alternatives) return blockades;
  if (flow.need.kind === 'dns' && blockades.some(namesServer)) return blockades;
  const ways = listWays(flow)
    .filter((way) => !way.isRare || isNamed(model, way))
    .map((way) => (way === flow ? blockades : listClosedGates(model, way, 'possible')));
  // Report and fix the alternative that some rule already aims at.
  return (ways.find((way) => way.some(isAimedAt)) ?? blockades).filter(({ variant }) =>
    ways.every((way) => way.some((other) => other.variant === variant)),
  );
}

/** The gates that may stop a flow. A fix for a flow that is only assumed has to open them all. */
export function findPossibleBlockades(model: Model, flow: Flow): Blockade[] {
  return listClosedGates(model, flow, 'sure');
}

/** Why it is not known whether a flow passes. Empty if the flow, or one of its alternatives, is open. */
function findFlowDoubts(model: Model, flow: Flow, unsure: readonly Blockade[]): Doubt[] {
  const isUsable = (way: Flow): boolean => !way.isRare || isNamed(model, way);
  const ways = listWays(flow)
    .filter(isUsable)
    .map((way) => (way === flow ? unsure : findPossibleBlockades(model, way)));
  const isOpen = (blockades: readonly Blockade[]): boolean =>
    blockades.every(({ closed }) => flow.anyPort && !closed.covers(flow.ports));
  if (ways.some(isOpen)) return [];
  const doubts = ways.map((way) => way.flatMap(({ gate, closed }) => findDoubts(gate, closed)));
  return uniqueBy(doubts.find(({ length }) => length > 0) ?? [], ({ cause }) => cause);
}

/** Whether a blockade is by a policy for one DNS server in particular, which shows that the cluster has that server. */
function namesServer({ gate }: Blockade): boolean {
  if (gate.direction !== 'ingress') return false;
  return listIsolatingPolicies(gate).some(
    (policy) =>
      policy.subject.podSelector.requirements.some(isPositive) && gate.model.governs(policy, gate.subject) === 'yes',
  );
}

/** Whether an egress rule names a flow's address or port. A rule for the whole internet may cover it by accident. */
function isNamed(model: Model, { from, to, ports }: Flow): boolean {
  const ranges = to.kind === 'address' ? to.ranges : [];
  const isAimed = (block: IpBlock): boolean =>
    block.cidr.first > 0n && ranges.some((range) => measureOverlap(block, range) !== 'none');
  return listGates(model, from, to, 'egress').some((gate) =>
    gate.policies
      .flatMap((policy) => listAllowingRules(policy, 'egress'))
      .some(
        (rule) =>
          (rule.ports.length > 0 && matchPorts(gate, rule).possible.overlaps(ports)) ||
          rule.peers.some((peer) => peer.kind === 'addresses' && peer.blocks.some(isAimed)),
      ),
  );
}

function isAimedAt({ gate, closed }: Blockade): boolean {
  return listRuleFits(gate, closed).some(({ rule, peers }) => rule.peers.length > 0 && peers === 'yes');
}

function listClosedGates(model: Model, flow: Flow, open: keyof Access): Blockade[] {
  const found: Blockade[] = [];
  for (const direction of DIRECTIONS) {
    if (!mayBeGuarded(model, direction === 'ingress' ? flow.to : flow.from, direction)) continue;
    listGates(model, flow.from, flow.to, direction, flow.host).forEach((gate, variant) => {
      const closed = flow.ports.subtract(evaluateGate(gate)[open]);
      if (!closed.isEmpty) found.push({ flow, gate, variant, closed });
    });
  }
  return found;
}

function mayBeGuarded(model: Model, end: Endpoint, direction: Direction): boolean {
  // Pods that are only assumed to be in a namespace say nothing about the policies there.
  if (end.kind === 'address' || end.isFromPeer || (end.labels.open && !isPodGroup(end))) return false;
  return !leavesOpen(model.listPoliciesOn(end), direction);
}
