import { getIdentity } from '../manifests/resource';
import type { Endpoint, Pods } from '../model/endpoints';
import type { Guarded } from '../model/hidden-policies';
import type { Model } from '../model/model';
import { DIRECTIONS, type Direction, type Policy } from '../policy/policy';
import { groupBy, unique } from '../util/collections';
import { both, oneOf, OPEN, type Access } from './access';
import { decideGate } from './decide';
import type { Gate } from './gate';

/** The ports on which one end can open a connection to another. It must pass the egress and the ingress gate. */
export function evaluateConnection(model: Model, from: Endpoint, to: Endpoint, host?: string): Access {
  return DIRECTIONS.map((direction) => evaluateGates(listGates(model, from, to, direction, host))).reduce(both);
}

/** The access through the alternative gates of one direction. Where they disagree, it is unknown. */
export function evaluateGates(gates: readonly Gate[]): Access {
  return gates.length === 0 ? OPEN : gates.map(evaluateGate).reduce(oneOf);
}

/** The gates of one direction: none for an address, and several when the policies on the pods have alternatives. */
export function listGates(model: Model, from: Endpoint, to: Endpoint, direction: Direction, host?: string): Gate[] {
  const subject = direction === 'ingress' ? to : from;
  const other = direction === 'ingress' ? from : to;
  if (subject.kind === 'address') return [];
  return listPolicyVariants(model, subject).map((policies) => ({ model, direction, subject, other, host, policies }));
}

/** The policies on some pods: one list, or one for each choice among policies that are alternatives. */
export function listPolicyVariants(model: Model, pods: Pods): (readonly Policy[])[] {
  const policies = model.listPoliciesOn(pods);
  if (policies.every(({ resource }) => model.objects.namesakesOf(resource).length === 1)) return [policies];
  const choices = [...groupBy(unique(policies.map(({ resource }) => resource)), getIdentity).values()];
  return Array.from({ length: Math.max(...choices.map(({ length }) => length)) }, (_, variant) => {
    const chosen = new Set(choices.map((alternatives) => alternatives[variant] ?? alternatives[0]));
    return policies.filter(({ resource }) => chosen.has(resource));
  });
}

export function evaluateGate(gate: Gate): Access {
  return leavesOpen(gate.policies, gate.direction) ? OPEN : decideGate(gate).access;
}

/** Whether none of some policies has a say in a direction. */
export function leavesOpen(policies: readonly Policy[], direction: Direction): boolean {
  return policies.every((policy) => !policy[direction]);
}

/** The policies that isolate the subject of a gate, or may. Those that were not evaluated are left out. */
export function listIsolatingPolicies({ policies, direction }: Pick<Gate, 'policies' | 'direction'>): Policy[] {
  return policies.filter((policy) => policy[direction]?.isolates && !policy.doubt);
}

export function toGuarded(gate: Gate): Guarded {
  const { model, subject } = gate;
  return {
    pods: subject,
    isIsolated: listIsolatingPolicies(gate).some((each) => model.governs(each, subject) === 'yes'),
  };
}
