import type { PortSet } from '../kubernetes/ports';
import type { Doubt } from '../manifests/doubt';
import { describeResource, getNameSpan } from '../manifests/resource';
import { makePlaceKey, type Span } from '../manifests/source-file';
import type { Connection } from '../model/flows';
import { doubtHiddenPolicies } from '../model/hidden-policies';
import type { RequestPolicy } from '../model/mesh';
import type { Model } from '../model/model';
import {
  DEFAULT_TIER,
  describePolicy,
  getSubjectSpan,
  listRules,
  type Direction,
  type Policy,
  type PolicyRule,
} from '../policy/policy';
import { groupBy, uniqueBy } from '../util/collections';
import { capitalise } from '../util/words';
import { judgePorts, type Verdict } from './access';
import { decideGate, type DecisionStep } from './decide';
import { findSideDoubts } from './doubts';
import { evaluateGate, evaluateGates, listGates, listIsolatingPolicies, toGuarded } from './evaluate';
import type { Gate } from './gate';
import { matchPorts } from './matching';
import { findNearestRule, listRuleFits, type RuleFit } from './reasons';

const VERBS = {
  allow: ['admits %', 'may admit %'],
  deny: ['denies %', 'may deny %'],
  pass: ['passes % on to the next tier', 'may pass % on to the next tier'],
} as const;

export interface Reason {
  readonly text: string;
  readonly at?: Span | undefined;
}

export interface SideExplanation {
  readonly direction: Direction;
  readonly verdict: Verdict;
  /** The verdict as a sentence, such as "Egress from ml/Deployment/api is allowed." */
  readonly summary: string;
  readonly reasons: readonly Reason[];
  /** Why the verdict is unknown. */
  readonly doubts: readonly Doubt[];
}

export interface Explanation {
  readonly verdict: Verdict;
  /** Egress, then ingress. An address has no policies, so its direction is left out. */
  readonly sides: readonly SideExplanation[];
}

export function explainAccess(model: Model, { from, to, ports, host }: Connection): Explanation {
  const sides = (['egress', 'ingress'] as const).flatMap(
    (direction) => explainSide(listGates(model, from, to, direction, host), ports) ?? [],
  );
  const worst = (['denied', 'unknown'] as const).find((verdict) => sides.some((side) => side.verdict === verdict));
  return { verdict: worst ?? 'allowed', sides };
}

/** Explains one direction, which has one gate for each choice among alternative policies. */
export function explainSide(gates: readonly Gate[], ports: PortSet): SideExplanation | undefined {
  if (!gates[0]) return undefined;
  const { model, direction, subject } = gates[0];
  const verdict = judgePorts(evaluateGates(gates), ports);
  const end = `${direction === 'egress' ? 'from' : 'to'} ${subject.id}`;
  const reasons = explainAlternatives(gates, ports);
  if (direction === 'ingress') reasons.push(...model.admission.listRequestPoliciesOn(subject).map(explainMesh));
  const summary = `${capitalise(direction)} ${end} is ${verdict}`;
  const mayLeave = direction === 'egress' && gates[0].other.kind === 'address' && verdict !== 'denied';
  const guarded = gates.map((gate) => ({ ...toGuarded(gate), mayLeave }));
  const hidden = doubtHiddenPolicies(guarded, model.config.hiddenPolicies);
  const doubts = [...(verdict === 'unknown' ? findSideDoubts(gates, ports) : []), ...hidden];
  return {
    direction,
    verdict: hidden.length > 0 ? 'unknown' : verdict,
    summary: `${summary}${hidden.length > 0 ? ', going by the policies that could be read' : ''}.`,
    reasons: [...reasons, ...doubts.map(({ cause, remedy, at }) => ({ text: `${cause} ${remedy}`, at }))],
    doubts,
  };
}

/** Alternatives that differ only in policies with no say in this connection are explained once. */
function explainAlternatives(gates: readonly Gate[], ports: PortSet): Reason[] {
  const distinct = uniqueBy(
    gates.map((gate) => ({ verdict: judgePorts(evaluateGate(gate), ports), reasons: explainGate(gate, ports) })),
    ({ verdict, reasons }) => JSON.stringify([verdict, reasons.map(({ text, at }) => [text, at && makePlaceKey(at)])]),
  );
  return distinct.flatMap(({ verdict, reasons }, at) =>
    distinct.length > 1 ? [{ text: `With alternative ${at + 1} it is ${verdict}:` }, ...reasons] : reasons,
  );
}

function explainMesh({ resource }: RequestPolicy): Reason {
  const text = `${describeResource(resource)} also selects the destination and was not evaluated, so the mesh may still refuse requests.`;
  return { text, at: getNameSpan(resource) };
}

/** The reasons for a gate's verdict, tier by tier, as far as the connection gets. */
function explainGate(gate: Gate, ports: PortSet): Reason[] {
  const { access, steps } = decideGate(gate);
  const bearing = steps.filter((step) => !step.policy.doubt && step.ports.possible.overlaps(ports));
  const reasons = [...groupBy(bearing, ({ policy }) => policy.tier.name).values()].flatMap((tier) =>
    explainTier(gate, tier, ports),
  );
  const isDecidedEarly = bearing.some(({ policy, action, ports: { sure } }) => {
    return policy.tier.order < DEFAULT_TIER.order && action !== 'pass' && sure.overlaps(ports);
  });
  const isUnisolated = listIsolatingPolicies(gate).length === 0 && !isDecidedEarly;
  const isPassedOn = !isUnisolated && access.sure.covers(ports) && bearing.every(({ action }) => action === 'pass');
  return [
    ...reasons,
    ...(isUnisolated ? [{ text: `No policy isolates the pods for ${gate.direction}.` }] : []),
    ...(isPassedOn ? [{ text: 'No later tier decides, so it is allowed.' }] : []),
  ];
}

function explainTier(gate: Gate, steps: readonly [DecisionStep, ...DecisionStep[]], ports: PortSet): Reason[] {
  const isolating = listIsolatingPolicies(gate).filter(({ tier }) => tier.name === steps[0].policy.tier.name);
  const isolations = isolating.map((policy) => {
    const verb = gate.model.governs(policy, gate.subject) === 'yes' ? 'isolates' : 'may isolate';
    return { text: `${capitalise(describePolicy(policy))} ${verb} the pods.`, at: getSubjectSpan(policy) };
  });
  const matching = steps.filter(({ rule }) => rule);
  const deciding = matching.filter((step) => step.ports.sure.covers(ports));
  const shown = deciding.length > 0 && matching.every(({ action }) => action === 'allow') ? deciding : matching;
  if (shown.length > 0) return [...isolations, ...shown.flatMap((step) => explainStep(gate, step, ports))];
  const fits = listRuleFits(gate, ports);
  const nearest = findNearestRule(fits) ?? fits.find((fit) => fit.peers !== 'no' || fit.ports !== 'denied');
  return [
    ...isolations,
    nearest ? explainMiss(gate, nearest, ports) : { text: 'No rule admits this peer or this port.' },
  ];
}

function explainStep(
  { direction }: Gate,
  { policy, rule, action, ports: matched }: DecisionStep,
  ports: PortSet,
): Reason[] {
  if (!rule) return [];
  const isSure = matched.sure.overlaps(ports);
  const what = matched.possible.covers(ports) ? 'it' : `only ${String(matched.possible.intersect(ports))}`;
  const filter = rule.filters && action === 'allow' ? ` The port is open, and ${rule.filters} on it are filtered.` : '';
  const text = `${nameRule(policy, direction, rule)} ${VERBS[action][isSure ? 0 : 1].replace('%', what)}.${filter}`;
  return [{ text, at: rule.field.span }];
}

function explainMiss(gate: Gate, { policy, rule, peers }: RuleFit, ports: PortSet): Reason {
  const [name, at] = [nameRule(policy, gate.direction, rule), rule.field.span];
  if (peers === 'no')
    return { text: `${name} came nearest: it opens ${String(ports)}, but not for ${gate.other.id}.`, at };
  const open = matchPorts(gate, rule).possible;
  const verb = peers === 'yes' ? 'admits' : 'may admit';
  const none = rule.ports.some((port) => port.name !== undefined)
    ? 'its port names stand for no port of the destination'
    : 'it lists no port';
  const limit = open.isEmpty ? none : `only on ${String(open)}`;
  return { text: `${name} came nearest: it ${verb} ${gate.other.id}, but ${limit}.`, at };
}

/** Names a rule by its `name`, or else by its place in the list that it is written in. */
function nameRule(policy: Policy, direction: Direction, rule: PolicyRule): string {
  const [name, { step }] = [rule.field.get('name').text(), rule.field];
  const index = typeof step === 'number' && !policy.createdBy ? step : listRules(policy, direction).indexOf(rule);
  return `Rule ${name === undefined ? index + 1 : `"${name}"`} of ${describePolicy(policy)}`;
}
