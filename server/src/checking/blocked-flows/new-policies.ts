/** New policies for the rules that no existing policy can take. */
import type { RuleDraft } from '../../generate/drafts/rule-drafts';
import { chooseSelectors } from '../../generate/drafts/selectors';
import { sanitiseName } from '../../generate/names';
import { dropRepeatedEdits, toPolicySpec, type PolicyDraft } from '../../generate/policy-value';
import { addDocument, type Edit, type Fix, type Value } from '../../manifests/edits/edit';
import { getWrittenName, type Resource } from '../../manifests/resource';
import { isPodGroup, type Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { Blocker } from '../../policy/dialect';
import { findWriter, standardWriter } from '../../policy/dialects';
import { DIRECTIONS } from '../../policy/policy';
import type { PolicySpec } from '../../policy/specs';
import type { Gate } from '../../reachability/gate';
import { groupBy, minBy, unique } from '../../util/collections';
import { pickFirstFreeName } from '../../util/words';
import { adaptDraftTo, withoutCommonLabels } from './common-labels';
import { rateGenerality } from './wording';

interface ClosedGate extends Gate {
  readonly blockers: readonly Blocker[];
}

/** A rule that is missing, with the gates that lack it. */
export interface MissingRule {
  readonly draft: RuleDraft;
  readonly gates: readonly ClosedGate[];
}

interface NewPolicy {
  readonly policy: PolicyDraft;
  readonly blockers: readonly Blocker[];
  /** The edits that give the pods the labels that the policy selects. */
  readonly edits: readonly Edit[];
}

export function isEditableResource({ provenance }: Resource): boolean {
  return provenance !== 'cluster';
}

/** The edits that add new policies, each after the policy that isolates its pods, or else after their resource. */
export function writeNewPolicies(missing: readonly MissingRule[], model: Model, expressions?: boolean): Edit[] {
  return draftPolicies(missing, model).flatMap(({ policy, blockers, edits }) => {
    const written = blockers.map((blocker) => blocker.policy).filter(({ resource }) => isEditableResource(resource));
    const beside = minBy(written, rateGenerality)?.resource ?? policy.pods.resource;
    if (!beside) return [];
    const rules = policy.rules.map((rule) => adaptDraftTo(rule, beside));
    const draft = { ...policy, labels: withoutCommonLabels(policy.labels, beside), rules, beside };
    return [...edits, addDocument(beside.root, printPolicyAhead(blockers, toPolicySpec(draft, { expressions })))];
  });
}

/**
 * Prints a policy in the dialect of the one that blocks the flow, and at a place in the order where it decides first.
 */
function printPolicyAhead(blockers: readonly Blocker[], spec: PolicySpec): Value {
  const denying = blockers
    .filter(({ denial }) => denial)
    .sort((a, b) => a.policy.tier.order - b.policy.tier.order || a.policy.order - b.policy.order);
  const blocker = denying[0] ?? minBy(blockers, ({ policy }) => rateGenerality(policy));
  return (findWriter(blocker?.policy) ?? standardWriter).print(spec, blocker);
}

/**
 * Fixes that add the rules to one overlay alone, for when an edit of its base would open the flow in the others too.
 */
export function suggestOverlayFixes(title: string, missing: readonly MissingRule[], model: Model): Fix[] {
  const drafts = draftPolicies(missing, model);
  if (!drafts[0]) return [];
  const { name: stem, pods } = drafts[0].policy;
  const edits = dropRepeatedEdits([...missing.map(({ draft }) => draft), ...drafts].flatMap((each) => each.edits));
  return [false, true].map((expressions) => ({
    title,
    edits,
    newFile: {
      stem,
      beside: pods.resource?.file.path ?? '',
      objects: drafts.map(({ policy, blockers }) => printPolicyAhead(blockers, toPolicySpec(policy, { expressions }))),
    },
  }));
}

/** Drafts one policy for each selector. */
function draftPolicies(missing: readonly MissingRule[], model: Model): NewPolicy[] {
  const placed = missing.flatMap(({ draft, gates }) =>
    chooseSelectors(unique(gates.map(({ subject }) => subject)), model).map((selection) => ({
      draft,
      gates,
      selection,
    })),
  );
  const bySelector = groupBy(placed, ({ selection }) =>
    JSON.stringify([selection.pods[0].namespace, selection.labels]),
  );
  const taken = new Set<string>();
  return [...bySelector.values()].map((members) => {
    const [{ selection, draft }] = members;
    const rules = members.map((member) => member.draft);
    const policy = {
      name: pickFreeName(selection.pods, draft, taken, model),
      pods: selection.pods[0],
      labels: selection.labels,
      directions: DIRECTIONS.filter((direction) => rules.some((rule) => rule.direction === direction)),
      rules,
    };
    return {
      policy,
      blockers: members.flatMap(({ gates }) => gates.flatMap(({ blockers }) => blockers)),
      edits: selection.edits,
    };
  });
}

function pickFreeName(
  [pods, ...more]: readonly [Pods, ...Pods[]],
  draft: RuleDraft,
  taken: Set<string>,
  model: Model,
): string {
  const role = isPodGroup(pods) && more.length === 0 ? pods.role : undefined;
  const stem = sanitiseName(
    [pods.resource ? getWrittenName(pods.resource) : pods.id, role, 'allow', draft.flows[0]?.need.kind].join('-'),
    240,
  );
  // A dialect may put the name of a tier in front.
  const isTaken = (name: string): boolean =>
    taken.has(name) ||
    model
      .listPoliciesIn(pods.namespace)
      .some((policy) => [policy.name, getWrittenName(policy.resource)].some((own) => `.${own}`.endsWith(`.${name}`)));
  const name = pickFirstFreeName(stem, isTaken);
  taken.add(name);
  return name;
}
