/** Fixes that admit blocked flows and as little else as possible. */
import { narrowPeers } from '../../generate/drafts/narrowing';
import { draftRules, listOthers, toRuleSpec, type RuleDraft } from '../../generate/drafts/rule-drafts';
import { chooseSelectors } from '../../generate/drafts/selectors';
import { dropRepeatedEdits } from '../../generate/policy-value';
import { PortSet } from '../../kubernetes/ports';
import type { Edit, Fix } from '../../manifests/edits/edit';
import type { Endpoint } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { UPSTREAM_RESOLVERS } from '../../model/platform';
import { findWriter } from '../../policy/dialects';
import {
  DIRECTIONS,
  listAllowingRules,
  takesAllPods,
  type Peer,
  type PodQuery,
  type Policy,
  type PolicyRule,
} from '../../policy/policy';
import { makeSelectorSpec } from '../../policy/specs';
import type { Blockade } from '../../reachability/blockades';
import { matchPeers, matchPorts } from '../../reachability/matching';
import { findLookupFault } from '../../reachability/outside-peers';
import { unique } from '../../util/collections';
import { findNamedNamespace } from '../selectors/other-namespace';
import { adaptDraftTo, withExpressions, withoutCommonLabels } from './common-labels';
import { isEditableResource, suggestOverlayFixes, writeNewPolicies, type MissingRule } from './new-policies';
import { findAllowedLookups, findBlockers, hasSpecificDenial, keepsPortsDenied } from './obstacles';
import { findFlows } from './unseen-lookups';
import { rateGenerality } from './wording';

interface Strategy {
  /**
   * Which existing policies may take the rule. The pods that none of them covers get a new policy.
   * `shared` stands for any, if all pods need the rule.
   * `limited` stands for those in which a rule can be limited to some of their pods.
   */
  readonly hosts: 'exact' | 'shared' | 'any' | 'limited' | 'none';
  /** Widen the ports of a rule that already names just these peers, instead of adding a rule. */
  readonly widen?: boolean;
  /** Write new policies without `matchLabels`, to which Kustomize adds its common labels. */
  readonly expressions?: boolean;
}

export function* suggestAdmissionFixes(
  title: string,
  blockades: readonly Blockade[],
  model: Model,
  { isSharedNeed = false } = {},
): Iterable<Fix> {
  const leavesNote = blockades.some(keepsPortsDenied);
  for (const fix of suggestFixForms(title, findMissingRules(blockades, model), model, isSharedNeed))
    yield { ...fix, leavesNote };
}

function findMissingRules(blockades: readonly Blockade[], model: Model): MissingRule[] {
  return DIRECTIONS.flatMap((direction) => {
    const own = blockades.filter(({ gate }) => gate.direction === direction);
    return draftRules(unique(own.map(({ flow }) => flow)), direction, model).flatMap((draft) => {
      const gates = own
        .filter(({ flow }) => draft.flows.includes(flow))
        .map((blockade) => ({ ...blockade.gate, blockers: findBlockers(blockade) }));
      const isForDns = draft.flows.every(({ need }) => need.kind === 'dns');
      const missing = {
        draft: { ...narrowPeers(draft, {}, model), lookups: isForDns ? findAllowedLookups(gates) : undefined },
        gates,
      };
      return [missing, ...findMissingLookups(missing, model)];
    });
  });
}

/** The DNS rules that a rule with domains needs, since it admits nothing until its pods' lookups pass the proxy. */
function findMissingLookups({ draft, gates }: MissingRule, model: Model): MissingRule[] {
  if (!draft.peers.some(({ domain }) => domain !== undefined)) return [];
  const unseen = gates.filter(
    (gate) => gate.blockers.every(({ policy }) => findWriter(policy)?.namesDomains) && findLookupFault(gate),
  );
  const lookups = unique(unseen.flatMap((gate) => findFlows(gate, 'dns')));
  return draftRules(lookups, 'egress', model).map((each) => ({ draft: { ...each, lookups: ['*'] }, gates: unseen }));
}

function* suggestFixForms(
  title: string,
  missing: readonly MissingRule[],
  model: Model,
  isSharedNeed: boolean,
): Iterable<Fix> {
  const editsBy = (strategy: Strategy): Edit[] => placeRules(missing, strategy, model);
  const hosts = isSharedNeed ? 'shared' : 'exact';
  const narrowest = editsBy({ hosts, widen: true });
  yield { title, edits: narrowest };
  // The same change in other forms, for when an alias or a template keeps the first from being written.
  yield { title, edits: editsBy({ hosts }) };
  yield { title, edits: editsBy({ hosts: 'none' }) };
  const asExpressions = missing.map(({ draft, gates }) => ({ draft: withExpressions(draft), gates }));
  yield { title, edits: placeRules(asExpressions, { hosts, expressions: true }, model) };
  // A new policy comes before or after all the rules of another, and the right place may be between two of them.
  if (missing.some(({ gates }) => gates.some(hasSpecificDenial))) yield { title, edits: editsBy({ hosts: 'limited' }) };
  yield* suggestOverlayFixes(title, missing, model);
  if (!addsPolicy(narrowest)) return;
  const inPlace = editsBy({ hosts: 'any' });
  if (!addsPolicy(inPlace)) yield { title: `${title}, on all pods of the existing policy`, edits: inPlace };
}

function addsPolicy(edits: readonly Edit[]): boolean {
  return edits.some(({ action }) => action === 'add-document');
}

function placeRules(missing: readonly MissingRule[], strategy: Strategy, model: Model): Edit[] {
  const edits = missing.flatMap(({ draft }) => draft.edits);
  const homeless: MissingRule[] = [];
  for (const { draft, gates } of missing) {
    let waiting = gates;
    const hosts = unique(gates.flatMap(({ blockers }) => blockers.map(({ policy }) => policy))).filter((policy) =>
      canHost(policy, draft, strategy, model),
    );
    for (const host of hosts.sort((a, b) => rateGenerality(a) - rateGenerality(b))) {
      const served = waiting.filter(
        (gate) => gate.policies.includes(host) && model.governs(host, gate.subject) === 'yes',
      );
      if (served.length > 0) edits.push(...extendPolicy(host, { draft, gates: served }, strategy, model));
      waiting = waiting.filter((gate) => !served.includes(gate));
    }
    if (waiting.length > 0) homeless.push({ draft, gates: waiting });
  }
  return dropRepeatedEdits([...edits, ...writeNewPolicies(homeless, model, strategy.expressions)]);
}

function canHost(policy: Policy, draft: RuleDraft, { hosts }: Strategy, model: Model): boolean {
  const writer = findWriter(policy);
  if (hosts === 'none' || !writer || !policy[draft.direction]?.rulesAt || !isEditableResource(policy.resource))
    return false;
  if (hosts === 'limited') return writer.limitsRules === true;
  if (hosts === 'shared' && isNeededByAll(draft)) return true;
  const wanted = [...draft.subjects, ...draft.flows.flatMap(({ among = [] }) => among)];
  return hosts === 'any' || selectsOnly(policy.subject, wanted, model);
}

/**
 * Whether all pods may get a rule. Every pod calls a shared server, but only the server takes calls and passes them on.
 */
function isNeededByAll({ direction, flows }: RuleDraft): boolean {
  return direction === 'egress' && flows.every(({ to }) => to !== UPSTREAM_RESOLVERS);
}

/** Whether a query selects only the wanted pods. One with no requirement also takes pods that no file shows. */
function selectsOnly(query: PodQuery, wanted: readonly Endpoint[], model: Model): boolean {
  if (takesAllPods(query)) return false;
  return !model.evidentlySelectsSome(query, (group) => !wanted.includes(group) && !group.identity.incidental);
}

function extendPolicy(host: Policy, missing: MissingRule, { hosts, widen }: Strategy, model: Model): Edit[] {
  const { draft, gates } = missing;
  const denials = gates.flatMap(({ blockers }) =>
    blockers.flatMap(({ policy, denial }) => (policy === host && denial) || []),
  );
  const spec = toRuleSpec(adaptDraftTo(draft, host.resource));
  if (hosts === 'limited') {
    return chooseSelectors(unique(gates.map(({ subject }) => subject)), model).flatMap(({ labels, edits }) => {
      const onlyFor = makeSelectorSpec(withoutCommonLabels(labels, host.resource));
      return [...edits, ...(findWriter(host)?.addRule(host, { ...spec, onlyFor }, denials) ?? [])];
    });
  }
  const rule =
    widen && !draft.lookups
      ? listAllowingRules(host, draft.direction).find((each) => namesJustThePeers(each, missing))
      : undefined;
  if (!rule) return findWriter(host)?.addRule(host, spec, denials) ?? [];
  const closed = PortSet.union(gates.map((gate) => draft.ports.subtract(matchPorts(gate, rule).sure)));
  return findWriter(host)?.addPorts(rule, draft.ports.covers(PortSet.ALL_TCP) ? draft.ports : closed) ?? [];
}

function namesJustThePeers(rule: PolicyRule, { draft, gates }: MissingRule): boolean {
  if (rule.ports.length === 0 || rule.peers.length === 0 || rule.filters || rule.field.node?.derived) return false;
  const others = draft.flows.flatMap((flow) => listOthers(flow, draft.direction));
  const namesJustThem = (peer: Peer, model: Model): boolean =>
    peer.kind === 'pods' &&
    findNamedNamespace(peer.scope) !== undefined &&
    model.selectsSome(peer) &&
    selectsOnly(peer, others, model);
  return gates.every(
    (gate) => matchPeers(gate, rule) === 'yes' && rule.peers.every((peer) => namesJustThem(peer, gate.model)),
  );
}
