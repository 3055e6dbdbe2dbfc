import type { Report, Rule } from '../../checking/rule';
import { getKeySpan, getValueSpan, replaceByLabels } from '../../checking/selectors/edits';
import {
  findNearMiss,
  listNearlySelectedGroups,
  stopsAtParent,
  suggestNearMissFix,
  type NearMiss,
} from '../../checking/selectors/near-miss';
import {
  findMatchesElsewhere,
  findNamedNamespace,
  suggestNamespaceFixes,
  type OtherNamespace,
} from '../../checking/selectors/other-namespace';
import { findSplitPeer } from '../../checking/selectors/split-peers';
import { doubtSeparation } from '../../checking/selectors/unwritten-namespace';
import { chooseSelectors } from '../../generate/drafts/selectors';
import { describeLabels } from '../../kubernetes/labels';
import { describeRequirement, describeSelector, isPositive, matches } from '../../kubernetes/selector';
import type { Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource, getNameSpan } from '../../manifests/resource';
import type { PodGroup, Pods } from '../../model/endpoints';
import { describeEndpoint } from '../../model/flows';
import type { Model } from '../../model/model';
import { findPeer, type Selection } from '../../model/selections';
import { doubtNamespace } from '../../reachability/doubts';
import { groupBy } from '../../util/collections';
import { capitalise, isTypoOf } from '../../util/words';
import { findMisplacedLabels, type MisplacedLabels, type SelectionOfPods } from './misplaced-labels';
import { reportUnmatchedServices } from './service-near-miss';

interface Miss {
  readonly selection: SelectionOfPods;
  readonly near: NearMiss;
}

/** Caches the text of unfamiliar objects, since every selector that misses searches them all, in every environment. */
const printedObjects = new WeakMap<Field, string>();

export const selectorMatchesNothing: Rule = {
  id: 'selector-matches-nothing',
  concerns: 'serviceSelection',
  *check({ resource, prediction: { serviceSelection } }, model) {
    const report = serviceSelection && reportUnmatchedServices(resource, serviceSelection, model);
    if (report) yield report;
  },
  *findMistakes({ selections }, model) {
    const misses: Miss[] = [];
    let movedTo: readonly Pods[] = [];
    for (const selection of selections.filter((each) => matchesNothing(each, model))) {
      // The peers of a policy in the wrong namespace look in the wrong namespace too, which is the same mistake.
      if (
        looksBeside(selection) &&
        movedTo.some(({ namespace: scope }) => model.selectPods({ ...selection, scope }).length > 0)
      )
        continue;
      const near = findNearMiss(selection, model);
      // The selector may name a job that is made from a template, unless it is a typo for a job that is here.
      if (near?.kind !== 'typo' && model.selectsSome(selection)) continue;
      if (near && isTemplateAtFault(near, model)) continue;
      const elsewhere = near ? undefined : findMatchesElsewhere(selection, model);
      if (mayMatchUnfamiliarPods(selection, model)) continue;
      const misplaced = (near ?? elsewhere) ? undefined : findMisplacedLabels(selection, model);
      if (elsewhere && selection.use === 'subject') movedTo = elsewhere.pods;
      if (near) misses.push({ selection, near });
      else if (elsewhere) yield reportOtherNamespace(selection, elsewhere, selections, model);
      else if (misplaced) yield reportMisplacedLabels(selection, misplaced);
      else if (!namesWellKnownPods(selection, model)) yield reportWithoutEvidence(selection);
    }
    // The same slip in the subject and in a peer is one mistake, and correcting only one of them would cut pods off.
    const bySlip = groupBy(misses, ({ near }) => describeRequirement(near.requirement));
    for (const [about, same] of bySlip) yield { ...reportNearMiss(same, model), about };
  },
};

function matchesNothing(selection: Selection, model: Model): selection is SelectionOfPods {
  // A selector that asks for no label is meant for whatever pods come, as a default deny is.
  if (!selection.podSelector?.requirements.some(isPositive)) return false;
  if (findPeer(selection)?.selectsOthers || model.evidentlySelectsSome(selection)) return false;
  // The cases below are left to webhook-service-unresolved, peer-and-or, namespace-label-unset and label-not-on-pod.
  if (selection.use === 'service' && model.admission.listWebhooksCalling(selection.resource).length > 0) return false;
  if (findSplitPeer(selection, model)) return false;
  const name = findNamedNamespace(selection.scope);
  const isMeant = ({ namespace }: PodGroup): boolean => name === undefined || isTypoOf(name, namespace);
  const anywhere = { ...selection, scope: undefined };
  if (typeof selection.scope !== 'string' && model.evidentlySelectsSome(anywhere, isMeant)) return false;
  return !listNearlySelectedGroups(selection, model).some(stopsAtParent);
}

/** Whether the workload's own selector asks for the same label, so that selector-template-mismatch has the cause. */
function isTemplateAtFault({ requirement, groups: [{ resource }] }: NearMiss, model: Model): boolean {
  const own = model.findPrediction(resource)?.ownSelector?.requirements ?? [];
  return own.some((each) => describeRequirement(each) === describeRequirement(requirement));
}

function looksBeside({ within }: Selection): boolean {
  return typeof within?.peer.scope === 'string';
}

function namesWellKnownPods({ podSelector }: SelectionOfPods, model: Model): boolean {
  return model.wellKnownPods.some(({ labels }) => {
    const known = podSelector.requirements.filter(({ key }) => labels.get(key));
    return known.some(isPositive) && matches({ requirements: known }, labels) !== 'no';
  });
}

/**
 * Whether an object of an unfamiliar kind may create the pods: it mentions a selected value, or owns a selected key.
 */
function mayMatchUnfamiliarPods({ podSelector, scope }: SelectionOfPods, model: Model): boolean {
  return model.listGapsIn(typeof scope === 'string' ? scope : undefined).some(({ unfamiliar }) => {
    if (!unfamiliar) return false;
    const text = printedObjects.get(unfamiliar) ?? JSON.stringify(unfamiliar.json());
    printedObjects.set(unfamiliar, text);
    const domain = unfamiliar.get('apiVersion').text()?.split('/')[0]?.split('.').slice(-2).join('.') ?? '';
    const name = unfamiliar.get('metadata', 'name').text();
    return podSelector.requirements.some(
      ({ key, values }) =>
        key.includes(`${domain}/`) ||
        values.some((value) => text.includes(JSON.stringify(value)) || (name && value.startsWith(`${name}-`))),
    );
  });
}

function describeNoPod({ podSelector, scope }: SelectionOfPods): string {
  const name = findNamedNamespace(scope);
  const where = name !== undefined && isLiteral(name) ? ` in namespace "${name}"` : '';
  return `No known pod${where} matches ${describeSelector(podSelector)}`;
}

function reportWithoutEvidence(selection: SelectionOfPods): Report {
  const message = `${describeNoPod(selection)}. That is fine if the pods are defined elsewhere.`;
  return { severity: 'info', message, at: selection.podSelector.field.keySpan, restsOnAbsence: true };
}

function reportNearMiss(misses: readonly [Miss, ...Miss[]], model: Model): Report {
  const [{ selection, near }] = misses;
  const { kind, requirement, written, label, groups } = near;
  const slips = misses.map((miss) => miss.near);
  const { resource } = groups[0];
  const owner = describeResource(resource);
  const evidence =
    kind === 'overwritten' && typeof label.origin === 'string'
      ? `${capitalise(label.origin)} sets ${label.key} to "${label.value}" on the pods of ${owner}.`
      : `The pods of ${owner} have ${label.key}=${label.value}.`;
  const origin = typeof label.origin === 'string' ? getNameSpan(resource) : label.origin.fullSpan;
  return {
    severity: 'warning',
    message: `${describeNoPod(selection)}, so ${describeConsequence(selection)}. ${evidence}`,
    at: kind === 'key' || written === undefined ? getKeySpan(requirement) : getValueSpan(requirement, written),
    related: [{ at: origin, message: `This gives the pods ${label.key}=${label.value}.` }],
    restsOnAbsence: true,
    doubts: doubtNamespace(selection, groups[0], model),
    intent: {
      selects: (part, pods) =>
        misses.some((miss) => miss.selection.podSelector === part && miss.near.groups.some((group) => group === pods)),
    },
    fixes: () => (isLiteral(label.value) ? [suggestNearMissFix(near, slips)] : suggestStableLabels(misses, model)),
  };
}

function reportMisplacedLabels(selection: SelectionOfPods, { evidence, ...rest }: MisplacedLabels): Report {
  const message = `${describeNoPod(selection)}, so ${describeConsequence(selection)}. ${evidence}`;
  return { ...rest, severity: 'warning', message, at: selection.podSelector.field.keySpan, restsOnAbsence: true };
}

function describeConsequence({ use, within }: Selection): string {
  const consequences = {
    subject: 'the policy applies to no pod',
    peer: within?.rule.action === 'allow' ? 'this peer admits nobody' : 'this peer matches nobody',
    service: 'the Service has no endpoints',
    monitor: 'nothing is scraped',
  };
  return consequences[use];
}

/** The fix that selects a job by stable labels, since no selector can spell a generated value. */
function suggestStableLabels(misses: readonly [Miss, ...Miss[]], model: Model): Fix[] {
  const { label, groups } = misses[0].near;
  const job = model.listPods(groups[0].resource).filter(({ labels }) => labels.get(label.key)?.value === label.value);
  const [selection] = chooseSelectors(job, model);
  if (!selection) return [];
  const replaced = misses.flatMap(({ near }) => replaceByLabels(near.requirement, selection.labels, near.written));
  const title = `${selection.edits.length > 0 ? 'Label the pods and select' : 'Select'} ${describeLabels(selection.labels)}`;
  return [{ title, edits: [...replaced, ...selection.edits] }];
}

function reportOtherNamespace(
  selection: SelectionOfPods,
  elsewhere: OtherNamespace,
  all: readonly Selection[],
  model: Model,
): Report {
  const { podSelector, scope, within } = selection;
  const [first] = elsewhere.pods;
  const advice = looksBeside(selection)
    ? ' A peer that names no namespace only looks in the namespace of its policy.'
    : '';
  const part = within ? (typeof scope === 'string' ? within.peer : scope) : podSelector;
  const movedTo = selection.use === 'subject' ? first.namespace : undefined;
  const movingPeers = all.filter(looksBeside).map((each) => each.within?.peer);
  return {
    severity: elsewhere.isScopeKnown ? 'warning' : 'info',
    message: `${describeNoPod(selection)}, so ${describeConsequence(selection)}. It matches ${describeEndpoint(first)} in namespace "${first.namespace}".${advice}`,
    at: podSelector.field.keySpan,
    related: first.resource && [{ at: getNameSpan(first.resource), message: 'The matching pods come from here.' }],
    restsOnAbsence: true,
    doubts: doubtSeparation(selection, elsewhere.pods, model),
    intent: {
      namespace: movedTo,
      selects: (asked, pods) =>
        asked === part
          ? elsewhere.pods.includes(pods)
          : pods.namespace === movedTo && movingPeers.some((peer) => peer === asked),
    },
    fixes: (blockades) => suggestNamespaceFixes(selection, elsewhere, blockades),
  };
}
