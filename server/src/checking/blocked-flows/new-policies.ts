/** New policies for the rules that no existing policy can take. */
import { sanitisedName } from '../../generate/names';
import { distinctEdits, policySpec, type PolicyDraft } from '../../generate/policy-value';
import type { RuleDraft } from '../../generate/rule-drafts';
import { selectorsFor } from '../../generate/selectors';
import { addDocument, type Edit, type Fix, type Value } from '../../manifests/edits/edit';
import { writtenName, type Resource } from '../../manifests/resource';
import { isPodGroup, type Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { Blocker } from '../../policy/dialect';
import { standardWriter, writerOf } from '../../policy/dialects';
import { DIRECTIONS } from '../../policy/policy';
import type { PolicySpec } from '../../policy/specs';
import type { Gate } from '../../reachability/gate';
import { groupBy, minBy, unique } from '../../util/collections';
import { firstFreeName } from '../../util/words';
import { withoutCommonLabels, writtenAt } from './common-labels';
import { generality } from './wording';

interface ClosedGate extends Gate {
  readonly blockers: readonly Blocker[];
}

/** A rule that is missing, with the gates that lack it. */
export interface Missing {
  readonly draft: RuleDraft;
  readonly gates: readonly ClosedGate[];
}

interface NewPolicy {
  readonly policy: PolicyDraft;
  readonly blockers: readonly Blocker[];
  /** What makes the pods carry the labels that it selects. */
  readonly edits: readonly Edit[];
}

export function isEditable({ provenance }: Resource): boolean {
  return provenance !== 'cluster';
}

/** Each goes after the policy that isolates its pods, or else after their resource. */
export function newPolicies(missing: readonly Missing[], model: Model, expressions?: boolean): Edit[] {
  return draftPolicies(missing, model).flatMap(({ policy, blockers, edits }) => {
    const written = blockers.map((blocker) => blocker.policy).filter(({ resource }) => isEditable(resource));
    const beside = minBy(written, generality)?.resource ?? policy.pods.resource;
    if (!beside) return [];
    const rules = policy.rules.map((rule) => writtenAt(rule, beside));
    const draft = { ...policy, labels: withoutCommonLabels(policy.labels, beside), rules, beside };
    return [...edits, addDocument(beside.root, printAhead(blockers, policySpec(draft, { expressions })))];
  });
}

/** In the dialect of the policy that blocks the flow, and at a place in the order where it decides first. */
function printAhead(blockers: readonly Blocker[], spec: PolicySpec): Value {
  const denying = blockers
    .filter(({ denial }) => denial)
    .sort((a, b) => a.policy.tier.order - b.policy.tier.order || a.policy.order - b.policy.order);
  const blocker = denying[0] ?? minBy(blockers, ({ policy }) => generality(policy));
  return (writerOf(blocker?.policy) ?? standardWriter).print(spec, blocker);
}

/** The same rules for one overlay alone, for when an edit of its base would open the flow in the others too. */
export function overlayFixes(title: string, missing: readonly Missing[], model: Model): Fix[] {
  const drafts = draftPolicies(missing, model);
  if (!drafts[0]) return [];
  const { name: stem, pods } = drafts[0].policy;
  const edits = distinctEdits([...missing.map(({ draft }) => draft), ...drafts].flatMap((each) => each.edits));
  return [false, true].map((expressions) => ({
    title,
    edits,
    newFile: {
      stem,
      beside: pods.resource?.file.path ?? '',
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
    const [{ selection, draft }] = members;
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
      blockers: members.flatMap(({ gates }) => gates.flatMap(({ blockers }) => blockers)),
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
