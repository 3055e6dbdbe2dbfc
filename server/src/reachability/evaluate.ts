import { identityOf } from '../manifests/resource';
import type { Endpoint, Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import type { Guarded } from '../model/policies/hidden';
import {
  DIRECTIONS,
  type ClusterPolicy,
  type Direction,
  type NetworkPolicy,
  type OpaquePolicy,
  type Policy,
} from '../model/policies/policy';
import { groupBy, unique } from '../util/collections';
import { both, CLOSED, decided, either, oneOf, OPEN, provided, UNDECIDED, type Access } from './access';
import { isMeantToSelect, ruleAccess, type Gate } from './matching';

/** The ports on which one end can open a connection to another. It must pass the egress and the ingress gate. */
export function accessBetween(model: Model, from: Endpoint, to: Endpoint): Access {
  return DIRECTIONS.map((direction) => sideAccess(gatesOf(model, from, to, direction))).reduce(both);
}

/** Alternatives that disagree leave the answer unknown. */
export function sideAccess(gates: readonly Gate[]): Access {
  return gates.length === 0 ? OPEN : gates.map(gateAccess).reduce(oneOf);
}

/** None for an address, and several when the policies on the pods have alternatives. */
export function gatesOf(model: Model, from: Endpoint, to: Endpoint, direction: Direction): Gate[] {
  const subject = direction === 'ingress' ? to : from;
  const other = direction === 'ingress' ? from : to;
  if (subject.kind === 'address') return [];
  return policyVariants(model, subject).map((policies) => ({ model, direction, subject, other, policies }));
}

/** The policies on some pods: one list, or one for each choice among policies that are alternatives. */
export function policyVariants(model: Model, pods: Pods): (readonly Policy[])[] {
  const policies = model.policiesOn(pods);
  if (policies.every(({ resource }) => model.objects.namesakesOf(resource).length === 1)) return [policies];
  const choices = [...groupBy(unique(policies.map(({ resource }) => resource)), identityOf).values()];
  return Array.from({ length: Math.max(...choices.map(({ length }) => length)) }, (_, variant) => {
    const chosen = new Set(choices.map((alternatives) => alternatives[variant] ?? alternatives[0]));
    return policies.filter(({ resource }) => chosen.has(resource));
  });
}

/** Admin policies decide first, then NetworkPolicy if one isolates the pods, and otherwise the baseline. */
export function gateAccess(gate: Gate): Access {
  if (leavesOpen(gate.policies, gate.direction)) return OPEN;
  const baseline = tierAccess(gate, 'baseline', OPEN);
  const access = tierAccess(gate, 'admin', namespacedAccess(gate, baseline));
  if (opaquePolicies(gate).some(({ canDeny }) => canDeny)) return UNDECIDED;
  // Most plugins do not isolate pods on the host network, and some do.
  return gate.subject.hostNetwork ? oneOf(access, OPEN) : access;
}

/** Whether none of some policies has a say in a direction. */
export function leavesOpen(policies: readonly Policy[], direction: Direction): boolean {
  return policies.every((policy) => policy.kind === 'network' && !policy[direction]);
}

/** The NetworkPolicies that isolate the subject of a gate, or may. */
export function isolatingPolicies({ policies, direction }: Pick<Gate, 'policies' | 'direction'>): NetworkPolicy[] {
  return policies.filter((policy) => policy.kind === 'network').filter((policy) => policy[direction]);
}

export function guardedBy(gate: Gate): Guarded {
  const { model, subject } = gate;
  return { pods: subject, isIsolated: isolatingPolicies(gate).some((each) => model.governs(each, subject) === 'yes') };
}

export function opaquePolicies({ policies, direction }: Gate): OpaquePolicy[] {
  return policies
    .filter((policy) => policy.kind === 'opaque')
    .filter(({ directions }) => directions.includes(direction));
}

/** In the order in which they apply. */
export function tierPolicies({ policies }: Gate, tier: ClusterPolicy['tier']): ClusterPolicy[] {
  return policies
    .filter((policy) => policy.kind === 'cluster')
    .filter((policy) => policy.tier === tier)
    .sort((a, b) => a.priority - b.priority);
}

function namespacedAccess(gate: Gate, unisolated: Access): Access {
  let certain: Access | undefined;
  const doubtful = opaquePolicies(gate).map(() => UNDECIDED);
  for (const policy of isolatingPolicies(gate)) {
    const rules = policy[gate.direction]?.rules ?? [];
    const access = rules.reduce((open, rule) => either(open, ruleAccess(gate, policy, rule)), CLOSED);
    const isCertain =
      isMeantToSelect(gate, policy.podSelector, gate.subject) || gate.model.governs(policy, gate.subject) === 'yes';
    if (isCertain) certain = either(certain ?? CLOSED, access);
    else doubtful.push(access);
  }
  // Once the pods are isolated a further policy can only open more. Until then it may also be the one that isolates.
  if (certain) return doubtful.reduce((open, access) => either(open, provided('unknown', access)), certain);
  return doubtful.reduce(oneOf, unisolated);
}

function tierAccess(gate: Gate, tier: ClusterPolicy['tier'], nextTier: Access): Access {
  if (!gate.policies.some(({ kind }) => kind === 'cluster')) return nextTier;
  const outcomes = { allow: OPEN, deny: CLOSED, pass: nextTier };
  // The first match wins, so each policy is laid over the result of all that come after it.
  const layOver = (otherwise: Access, policy: ClusterPolicy): Access => {
    const applied = policy[gate.direction].reduceRight(
      (later, rule) => decided(ruleAccess(gate, policy, rule), outcomes[rule.action], later),
      otherwise,
    );
    return gate.model.governs(policy, gate.subject) === 'yes' ? applied : oneOf(applied, otherwise);
  };
  const byPriority = [...groupBy(tierPolicies(gate, tier), ({ priority }) => priority).values()];
  return byPriority.reduceRight((later, tied) => {
    // Policies of one priority apply in no defined order, so any of them may come first.
    const all = tied.reduceRight(layOver, later);
    return tied.slice(1).reduce((access, first) => oneOf(access, layOver(all, first)), all);
  }, nextTier);
}
