/** Fixes that admit blocked flows and as little else as possible. */
import { sanitisedName } from '../../generate/names';
import { distinctEdits, policySpec, type PolicyDraft } from '../../generate/policy-value';
import { draftRules, othersOf, ruleSpec, type RuleDraft } from '../../generate/rule-drafts';
import { selectorsFor } from '../../generate/selectors';
import { PortSet } from '../../kubernetes/ports';
import { addDocument, type Edit, type Fix, type Value } from '../../manifests/edits/edit';
import { writtenName, type Resource } from '../../manifests/resource';
import { isPodGroup, type Endpoint, type Pods } from '../../model/endpoints';
import { type Model } from '../../model/model';
import { standardWriter } from '../../policy/dialects';
import {
  allowingRules,
  DIRECTIONS,
  takesAllPods,
  type Peer,
  type PodQuery,
  type Policy,
  type PolicyRule,
} from '../../policy/policy';
import { type PolicySpec } from '../../policy/specs';
import type { Blockade } from '../../reachability/blockades';
import { matchPeers, matchPorts, type Gate } from '../../reachability/matching';
import { denyingRule, findIsolators } from '../../reachability/reasons';
import { groupBy, minBy, unique } from '../../util/collections';
import { firstFreeName } from '../../util/words';
import { generality } from './blockade-text';
import { withExpressions, withoutCommonLabels, writtenAt } from './common-labels';
import { namedNamespace } from './other-namespace';

/** A rule that is missing, with the gates that lack it. */
interface Missing {
  readonly draft: RuleDraft;
  readonly gates: readonly Gate[];
}

interface NewPolicy {
  readonly policy: PolicyDraft;
  readonly blockers: readonly Policy[];
  /** What makes the pods carry the labels that it selects. */
  readonly edits: readonly Edit[];
}

interface Strategy {
  /** Which existing policies may take the rule. The pods that none of them covers get a new policy. */
  readonly hosts: 'exact' | 'any' | 'none';
  /** Widen the ports of a rule that already names just these peers, instead of adding a rule. */
  readonly widen?: boolean;
  /** Write new policies without `matchLabels`, to which Kustomize adds its common labels. */
  readonly expressions?: boolean;
}

export function* admissionFixes(
  title: string,
  blockades: readonly Blockade[],
  model: Model,
  { isSharedNeed = false } = {},
): Iterable<Fix> {
  const missing = DIRECTIONS.flatMap((direction) => {
    const own = blockades.filter(({ gate }) => gate.direction === direction);
    return draftRules(unique(own.map(({ flow }) => flow)), direction, model).map((draft) => ({
      draft,
      gates: own.filter(({ flow }) => draft.flows.includes(flow)).map(({ gate }) => gate),
    }));
  });
  const editsBy = (strategy: Strategy): Edit[] => placeRules(missing, strategy, model);
  const hosts = isSharedNeed ? 'any' : 'exact';
  const narrowest = editsBy({ hosts, widen: true });
  yield { title, edits: narrowest };
  // The same change in other forms, for when an alias or a template stands in the way.
  yield { title, edits: editsBy({ hosts }) };
  yield { title, edits: editsBy({ hosts: 'none' }) };
  const asExpressions = missing.map(({ draft, gates }) => ({ draft: withExpressions(draft), gates }));
  yield { title, edits: placeRules(asExpressions, { hosts, expressions: true }, model) };
  yield* overlayFixes(title, missing, model);
  if (!addsPolicy(narrowest)) return;
  const inPlace = editsBy({ hosts: 'any' });
  if (!addsPolicy(inPlace)) yield { title: `${title}, on all pods of the existing policy`, edits: inPlace };
}

function addsPolicy(edits: readonly Edit[]): boolean {
  return edits.some(({ action }) => action === 'add-document');
}

function placeRules(missing: readonly Missing[], strategy: Strategy, model: Model): Edit[] {
  const edits = missing.flatMap(({ draft }) => draft.edits);
  const homeless: Missing[] = [];
  for (const { draft, gates } of missing) {
    let waiting = gates;
    const hosts = unique(gates.flatMap((gate) => findBlockers(gate, draft.ports))).filter((policy) =>
      canHost(policy, draft, strategy, model),
    );
    for (const host of hosts.sort((a, b) => generality(a) - generality(b))) {
      const served = waiting.filter(
        (gate) => gate.policies.includes(host) && model.governs(host, gate.subject) === 'yes',
      );
      if (served.length > 0) edits.push(...extendPolicy(host, { draft, gates: served }, strategy));
      waiting = waiting.filter((gate) => !served.includes(gate));
    }
    if (waiting.length > 0) homeless.push({ draft, gates: waiting });
  }
  return distinctEdits([...edits, ...newPolicies(homeless, strategy, model)]);
}

/** A rule is only of use in a policy that decides no later than these do. */
function findBlockers(gate: Gate, ports: PortSet): Policy[] {
  const denial = denyingRule(gate, ports);
  return denial ? [denial.policy] : findIsolators(gate, ports);
}

function canHost(policy: Policy, draft: RuleDraft, { hosts }: Strategy, model: Model): boolean {
  if (hosts === 'none' || !policy.writer || !policy[draft.direction]?.rulesAt || !isEditable(policy.resource))
    return false;
  const wanted = [...draft.subjects, ...draft.flows.flatMap(({ among = [] }) => among)];
  return hosts === 'any' || selectsOnly(policy.subject, wanted, model);
}

function isEditable({ provenance }: Resource): boolean {
  return provenance !== 'cluster';
}

/** A selector with no requirement also takes the pods that the workspace does not show. */
function selectsOnly(query: PodQuery, wanted: readonly Endpoint[], model: Model): boolean {
  if (takesAllPods(query)) return false;
  return !model.evidentlySelectsSome(query, (group) => !wanted.includes(group) && !group.identity.incidental);
}

function extendPolicy(host: Policy, missing: Missing, { widen }: Strategy): Edit[] {
  const { draft, gates } = missing;
  const rule = widen
    ? allowingRules(host, draft.direction).find((each) => namesJustThePeers(each, missing))
    : undefined;
  if (!rule) return host.writer?.addRule(host, ruleSpec(writtenAt(draft, host.resource))) ?? [];
  const closed = PortSet.union(gates.map((gate) => draft.ports.subtract(matchPorts(gate, rule).sure)));
  return host.writer?.addPorts(rule, draft.ports.covers(PortSet.ALL_TCP) ? draft.ports : closed) ?? [];
}

function namesJustThePeers(rule: PolicyRule, { draft, gates }: Missing): boolean {
  if (rule.ports.length === 0 || rule.peers.length === 0 || rule.filters || rule.field.node?.derived) return false;
  const others = draft.flows.flatMap((flow) => othersOf(flow, draft.direction));
  const namesJustThem = (peer: Peer, model: Model): boolean =>
    peer.kind === 'pods' &&
    namedNamespace(peer.scope) !== undefined &&
    model.selectsSome(peer) &&
    selectsOnly(peer, others, model);
  return gates.every(
    (gate) => matchPeers(gate, rule) === 'yes' && rule.peers.every((peer) => namesJustThem(peer, gate.model)),
  );
}

/** Each goes after the policy that isolates its pods, or else after their resource. */
function newPolicies(missing: readonly Missing[], { expressions }: Strategy, model: Model): Edit[] {
  return draftPolicies(missing, model).flatMap(({ policy, blockers, edits }) => {
    const written = blockers.filter(({ resource }) => isEditable(resource));
    const beside = minBy(written, generality)?.resource ?? policy.pods.resource;
    if (!beside) return [];
    const rules = policy.rules.map((rule) => writtenAt(rule, beside));
    const draft = { ...policy, labels: withoutCommonLabels(policy.labels, beside), rules, beside };
    return [...edits, addDocument(beside.root, printAhead(blockers, policySpec(draft, { expressions })))];
  });
}

/** In the dialect of the policy that blocks the flow, and at a place in the order where it decides first. */
function printAhead(blockers: readonly Policy[], spec: PolicySpec): Value {
  const blocker = minBy(blockers, generality);
  return (blocker?.writer ?? standardWriter).print(spec, blocker);
}

/** The same rules for one overlay alone, for when an edit of its base would open the flow in the others too. */
function overlayFixes(title: string, missing: readonly Missing[], model: Model): Fix[] {
  const drafts = draftPolicies(missing, model);
  const stem = drafts[0]?.policy.name;
  if (stem === undefined) return [];
  const edits = distinctEdits([...missing.map(({ draft }) => draft), ...drafts].flatMap((each) => each.edits));
  return [false, true].map((expressions) => ({
    title,
    edits,
    newFile: {
      stem,
      objects: drafts.map(({ policy, blockers }) => printAhead(blockers, policySpec(policy, { expressions }))),
    },
  }));
}

/** One policy for each selector. */
function draftPolicies(missing: readonly Missing[], model: Model): NewPolicy[] {
  const placed = missing.flatMap(({ draft, gates }) =>
    selectorsFor(unique(gates.map(({ subject }) => subject)), model).map((selection) => ({ draft, gates, selection })),
  );
  const bySelector = groupBy(placed, ({ selection }) =>
    JSON.stringify([selection.pods[0].namespace, selection.labels]),
  );
  const taken = new Set<string>();
  return [...bySelector.values()].map((members) => {
    const [{ selection, gates, draft }] = members;
    const rules = members.map((member) => member.draft);
    const policy = {
      name: freeName(selection.pods, draft, taken, model),
      pods: selection.pods[0],
      labels: selection.labels,
      directions: DIRECTIONS.filter((direction) => rules.some((rule) => rule.direction === direction)),
      rules,
    };
    return {
      policy,
      blockers: unique(gates.flatMap((gate) => findBlockers(gate, draft.ports))),
      edits: selection.edits,
    };
  });
}

function freeName(
  [pods, ...more]: readonly [Pods, ...Pods[]],
  draft: RuleDraft,
  taken: Set<string>,
  model: Model,
): string {
  const role = isPodGroup(pods) && more.length === 0 ? pods.role : undefined;
  const stem = sanitisedName(
    [pods.resource ? writtenName(pods.resource) : pods.id, role, 'allow', draft.flows[0]?.need.kind].join('-'),
    240,
  );
  // A dialect may put the name of a tier in front.
  const isTaken = (name: string): boolean =>
    taken.has(name) ||
    model
      .policiesIn(pods.namespace)
      .some((policy) => [policy.name, writtenName(policy.resource)].some((own) => `.${own}`.endsWith(`.${name}`)));
  const name = firstFreeName(stem, isTaken);
  taken.add(name);
  return name;
}
