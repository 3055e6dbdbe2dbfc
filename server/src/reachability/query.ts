/** Who could reach some pods on some ports, including pods that do not exist yet. */
import { PortSet } from '../kubernetes/ports';
import type { Doubt } from '../manifests/doubt';
import type { Endpoint, Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import { makeAddress } from '../model/platform';
import { listRules, type Peer, type Policy, type PolicyRule } from '../policy/policy';
import { both, CLOSED, type Access } from './access';
import { decideGate } from './decide';
import { findDoubts, findSideDoubts } from './doubts';
import { evaluateGates, leavesOpen, listGates, listPolicyVariants } from './evaluate';
import type { Gate } from './gate';
import { matchPeer, matchPorts } from './matching';
import { imagineCallers } from './strangers';

export interface CallerQuery {
  readonly pods: Pods;
  readonly ports: PortSet;
  /** Leaves out the callers that do not matter, before any is evaluated. */
  readonly isWanted: (caller: Endpoint) => boolean;
  /** Whether a peer cannot have a wanted caller, so that none need be imagined for it. */
  readonly skipsPeer?: (peer: Peer) => boolean;
  /** Pods of the workspace to try against a peer, besides the imagined ones. */
  readonly knownCallers?: (peer: Peer) => readonly Endpoint[];
}

/** How far one caller gets. */
export interface CallerAccess {
  readonly caller: Endpoint;
  /** The access, limited to the ports in question. */
  readonly access: Access;
  /** Why some of those ports are only possible. */
  readonly doubts: readonly Doubt[];
}

/** A rule that names a caller and lets it in, whether or not another rule does too. */
export interface AdmittingRule extends CallerAccess {
  readonly policy: Policy;
  readonly rule: PolicyRule;
  /** The peer that admits the caller. Undefined for a rule that has no peers. */
  readonly peer: Peer | undefined;
}

/** The rules that let wanted callers in. A peer or a port that cannot be read is no evidence, so it admits nobody. */
export function findAdmissions(model: Model, query: CallerQuery): AdmittingRule[] {
  const { pods, ports, isWanted, skipsPeer, knownCallers } = query;
  const policies = model.listPoliciesOn(pods);
  const gateFor = (other: Endpoint): Gate => ({ model, direction: 'ingress', subject: pods, other, policies });
  // A long list of ranges costs little when none of them is in question.
  const mayBeWanted = (peer: Peer): boolean =>
    peer.kind === 'addresses'
      ? peer.blocks.some(({ cidr }) => isWanted(makeAddress(cidr.text, [cidr])))
      : !skipsPeer?.(peer);
  return policies.flatMap((policy) =>
    listRules(policy, 'ingress')
      .filter(isOpening)
      .flatMap((rule) => {
        const peers = rule.peers.length > 0 ? rule.peers.filter(mayBeWanted) : [undefined];
        const named = peers.length > 0 ? matchPorts(gateFor(pods), rule).sure.intersect(ports) : PortSet.NONE;
        if (named.isEmpty) return [];
        return peers.flatMap((peer) =>
          [...imagineCallers(peer, pods, policies), ...((peer && knownCallers?.(peer)) ?? [])]
            .filter((caller) => isWanted(caller) && (!peer || matchPeer(gateFor(caller), peer) === 'yes'))
            .map((caller) => ({ policy, rule, peer, ...enterByRule(policy, rule, gateFor(caller), named) }))
            .filter(({ access }) => !access.possible.isEmpty),
        );
      }),
  );
}

/** How far a caller gets, whether through a rule or for lack of any policy. */
export function computeCallerAccess(model: Model, caller: Endpoint, pods: Pods, ports: PortSet): CallerAccess {
  return enterThroughGates(listGates(model, caller, pods, 'ingress'), caller, ports);
}

/** As `computeCallerAccess`, but only for the ports that are open without a rule, because nothing isolates the pods. */
export function computeAccessByDefault(model: Model, caller: Endpoint, pods: Pods, ports: PortSet): CallerAccess {
  if (isShut(model, pods)) return { caller, access: CLOSED, doubts: [] };
  const gates = listGates(model, caller, pods, 'ingress').map((gate) => dropRules(gate, isOpening));
  return enterThroughGates(gates, caller, ports);
}

/** Whether a rule opens ports. A `pass` for particular ports does, while one for all ports only delegates. */
function isOpening({ action, ports }: PolicyRule): boolean {
  return action === 'allow' || (action === 'pass' && ports.length > 0);
}

/** Whether pods are surely isolated, and no rule leads around that. This usual case needs no evaluation. */
function isShut(model: Model, pods: Pods): boolean {
  const isolates = (policy: Policy): boolean => !!policy.ingress?.isolates && model.governs(policy, pods) === 'yes';
  const passes = (policy: Policy): boolean => listRules(policy, 'ingress').some(({ action }) => action === 'pass');
  return (
    !pods.hostNetwork && listPolicyVariants(model, pods).every((each) => each.some(isolates) && !each.some(passes))
  );
}

function enterThroughGates(gates: readonly Gate[], caller: Endpoint, ports: PortSet): CallerAccess {
  const access = both(evaluateGates(gates), { sure: ports, possible: ports });
  return { caller, access, doubts: access.sure.covers(access.possible) ? [] : findSideDoubts(gates, ports) };
}

function enterByRule(policy: Policy, rule: PolicyRule, { model, subject, other }: Gate, ports: PortSet): CallerAccess {
  const gates = listGates(model, other, subject, 'ingress');
  const own = gates.find(({ policies }) => policies.includes(policy));
  // The first rule that allows would hide the others.
  const alone = own && dropRules(own, (each) => each !== rule && each.action === 'allow');
  const step = alone && decideGate(alone).steps.find((each) => each.rule === rule);
  const whole = enterThroughGates(gates, other, ports);
  const matched = both(step?.ports ?? CLOSED, whole.access);
  const access = rule.action === 'pass' ? both(matched, evaluatePassing(gates)) : matched;
  if (!alone || access.sure.covers(access.possible)) return { caller: other, access, doubts: [] };
  const doubts = policy.doubt ? [policy.doubt] : findDoubts(alone, ports);
  return { caller: other, access, doubts: doubts.length > 0 ? doubts : whole.doubts };
}

/** The ports that would be closed if they were not passed on, and that no later tier has a say in. */
function evaluatePassing(gates: readonly Gate[]): Access {
  const passing = evaluateGates(gates.map((gate) => dropRules(gate, ({ action }) => action === 'allow')));
  const anyway = evaluateGates(gates.map((gate) => dropRules(gate, isOpening)));
  return { sure: passing.sure.subtract(anyway.possible), possible: passing.possible.subtract(anyway.sure) };
}

function dropRules(gate: Gate, isDropped: (rule: PolicyRule) => boolean): Gate {
  if (leavesOpen(gate.policies, 'ingress')) return gate;
  const policies = gate.policies.map((policy) => {
    const { ingress } = policy;
    const rules = ingress?.rules.filter((rule) => !isDropped(rule)) ?? [];
    return ingress ? { ...policy, ingress: { ...ingress, rules } } : policy;
  });
  return { ...gate, policies };
}
