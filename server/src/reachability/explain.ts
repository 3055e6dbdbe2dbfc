import type { PortSet } from '../kubernetes/ports';
import { describeResource, nameSpan } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import type { Connection } from '../model/flows';
import type { RequestPolicy } from '../model/mesh';
import type { Model } from '../model/model';
import { doubtAbout } from '../model/policies/hidden';
import { describePolicy, POLICY_TYPE, type Direction } from '../model/policies/policy';
import { capitalised } from '../util/words';
import { verdictOn, type Verdict } from './access';
import { gateAccess, gatesOf, guardedBy, isolatingPolicies, opaquePolicies, sideAccess } from './evaluate';
import { portsMatched, type Gate } from './matching';
import { nearestRule, ruleFits, tierMatches, type RuleFit, type TierMatch } from './reasons';

export interface Reason {
  readonly text: string;
  readonly at?: Span;
}

export interface SideExplanation {
  readonly direction: Direction;
  readonly verdict: Verdict;
  /** Such as "Egress from ml/Deployment/api is allowed." */
  readonly summary: string;
  readonly reasons: readonly Reason[];
}

export interface Explanation {
  readonly verdict: Verdict;
  /** Egress, then ingress. An address has no policies, so its side is left out. */
  readonly sides: readonly SideExplanation[];
}

export function explain(model: Model, { from, to, ports }: Connection): Explanation {
  const sides = (['egress', 'ingress'] as const).flatMap(
    (direction) => explainSide(gatesOf(model, from, to, direction), ports) ?? [],
  );
  const worst = (['denied', 'unknown'] as const).find((verdict) => sides.some((side) => side.verdict === verdict));
  return { verdict: worst ?? 'allowed', sides };
}

/** @param gates Those of one direction: one for each choice among alternative policies. */
export function explainSide(gates: readonly Gate[], ports: PortSet): SideExplanation | undefined {
  if (!gates[0]) return undefined;
  const { model, direction, subject } = gates[0];
  const verdict = verdictOn(sideAccess(gates), ports);
  const end = `${direction === 'egress' ? 'from' : 'to'} ${subject.id}`;
  const reasons: Reason[] = gates.flatMap((gate, at) => [
    ...(gates.length > 1 ? [{ text: `With alternative ${at + 1} it is ${verdictOn(gateAccess(gate), ports)}:` }] : []),
    ...gateReasons(gate, ports),
  ]);
  if (direction === 'ingress') reasons.push(...model.admission.requestPoliciesOn(subject).map(meshReason));
  const summary = `${POLICY_TYPE[direction]} ${end} is ${verdict}`;
  const doubt = doubtAbout(gates.map(guardedBy), model.config.hiddenPolicies);
  if (doubt === undefined) return { direction, verdict, summary: `${summary}.`, reasons };
  return {
    direction,
    verdict: 'unknown',
    summary: `${summary}, going by the policies that could be read.`,
    reasons: [...reasons, { text: doubt }],
  };
}

function meshReason({ resource }: RequestPolicy): Reason {
  const text = `${describeResource(resource)} also selects the destination and was not evaluated, so the mesh may still refuse requests.`;
  return { text, at: nameSpan(resource) };
}

function gateReasons(gate: Gate, ports: PortSet): Reason[] {
  const admin = tierMatches(gate, 'admin', ports);
  const isFinal = admin.some(({ rule, certain }) => certain && rule.action !== 'pass');
  const reasons = [
    ...admin.map(tierReason),
    ...(isFinal ? [] : namespacedReasons(gate, ports)),
    ...opaquePolicies(gate).map((policy) => ({
      text: `${describePolicy(policy)} could decide it, and ${policy.why}.`,
      at: nameSpan(policy.resource),
    })),
  ];
  if (gate.subject.hostNetwork && isolatingPolicies(gate).length > 0) {
    reasons.push({ text: 'The pods use the host network, where policies apply only with some network plugins.' });
  }
  return reasons;
}

function namespacedReasons(gate: Gate, ports: PortSet): Reason[] {
  const isolating = isolatingPolicies(gate);
  if (isolating.length === 0) {
    const open = { text: `No NetworkPolicy isolates the pods for ${gate.direction}.` };
    return [open, ...tierMatches(gate, 'baseline', ports).map(tierReason)];
  }
  const reasons: Reason[] = isolating.map((policy) => {
    const verb = gate.model.governs(policy, gate.subject) === 'yes' ? 'isolates' : 'may isolate';
    return { text: `${capitalised(describePolicy(policy))} ${verb} the pods.`, at: policy.podSelector.field.keySpan };
  });
  const fits = ruleFits(gate, ports);
  const admitting = fits.filter((fit) => fit.peers === 'yes' && fit.ports === 'allowed');
  const candidates =
    admitting.length > 0 ? admitting : fits.filter((fit) => fit.peers !== 'no' && fit.ports !== 'denied');
  if (candidates.length > 0) return [...reasons, ...candidates.map((fit) => fitReason(gate, fit, ports))];
  const nearest = nearestRule(fits) ?? fits.find((fit) => fit.peers !== 'no' || fit.ports !== 'denied');
  return [...reasons, nearest ? fitReason(gate, nearest, ports) : { text: 'No rule admits this peer or this port.' }];
}

function fitReason(gate: Gate, { policy, rule, peers, ports: verdict }: RuleFit, ports: PortSet): Reason {
  const name = `Rule ${(policy[gate.direction]?.rules.indexOf(rule) ?? 0) + 1} of ${describePolicy(policy)}`;
  const at = rule.field.span;
  if (peers === 'no')
    return { text: `${name} came nearest: it opens ${String(ports)}, but not for ${gate.other.id}.`, at };
  if (verdict === 'denied') {
    const open = portsMatched(gate, rule).possible;
    const verb = peers === 'yes' ? 'admits' : 'may admit';
    const limit = open.isEmpty ? 'its port names stand for no port of the destination' : `only on ${String(open)}`;
    return { text: `${name} came nearest: it ${verb} ${gate.other.id}, but ${limit}.`, at };
  }
  if (peers === 'yes' && verdict === 'allowed') return { text: `${name} admits it.`, at };
  const doubt = peers === 'yes' ? 'what its port name stands for' : `whether its peers match ${gate.other.id}`;
  return { text: `${name} may admit it: the files do not show ${doubt}.`, at };
}

function tierReason({ policy, rule, certain }: TierMatch): Reason {
  const verbs = { allow: ['allows', 'may allow'], deny: ['denies', 'may deny'], pass: ['passes on', 'may pass on'] };
  const name = rule.field.get('name').text();
  const which = name === undefined ? 'A rule' : `Rule "${name}"`;
  return {
    text: `${which} of ${describePolicy(policy)} ${verbs[rule.action][Number(!certain)] ?? ''} it.`,
    at: rule.field.span,
  };
}
