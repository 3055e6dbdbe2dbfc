import type { Report, Rule } from '../../checking/rule';
import { editPodSelector } from '../../checking/selectors/edits';
import { readMarker } from '../../generate/marker';
import { describeSelector, matches, type Selector } from '../../kubernetes/selector';
import { setField, type Edit } from '../../manifests/edits/edit';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { findOverreach, type LabelledPods, type Overreach } from '../../model/ownership';
import type { Selection, ServiceSelection } from '../../model/selections';
import { getServiceLabels } from '../../model/services';
import { toSelectorSpec } from '../../policy/specs';
import { unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { findLoneNamespaceSelector } from './lone-namespace-selector';

export const selectorTooBroad: Rule = {
  id: 'selector-too-broad',
  findMistakes: ({ resource, selections }, model) =>
    selections.flatMap((selection) => {
      const mistake =
        selection.use === 'subject' ? checkPolicy(selection, model) : findLoneNamespaceSelector(selection, model);
      return mistake && !readMarker(resource) ? mistake : [];
    }),
  *check({ resource, prediction: { selections = [], serviceSelection } }, model) {
    for (const selection of selections) yield* checkServiceOrMonitor(selection, model);
    if (serviceSelection) yield* checkServiceMonitor(resource, serviceSelection, model);
  },
};

function checkPolicy(selection: Selection, model: Model): Report | undefined {
  const { resource, podSelector } = selection;
  const overreach = findPolicyOverreach(selection, false, model);
  if (!podSelector || !overreach) return undefined;
  const { key, value, strangers } = overreach;
  const written = toSelectorSpec(podSelector);
  const narrowed = { ...written, matchLabels: { ...written.matchLabels, [key]: value } };
  return {
    ...buildReport(resource, podSelector, overreach, () => editPodSelector(selection, narrowed)),
    intent: { spares: (pods) => strangers.some((group) => group === pods) },
  };
}

/** Checks the selector of a Service or a monitor. A webhook's Service is left to webhook-service-unresolved. */
function checkServiceOrMonitor(selection: Selection, model: Model): Report[] {
  const { resource, podSelector, use } = selection;
  const overreach = findPolicyOverreach(selection, use === 'service', model);
  if (!podSelector || !overreach) return [];
  if (use === 'service' && model.admission.listWebhooksCalling(resource).length > 0) return [];
  const labels = use === 'service' ? podSelector.field : podSelector.field.get('matchLabels');
  const report = buildReport(resource, podSelector, overreach, () => [
    setField(labels.get(overreach.key), overreach.value),
  ]);
  const call = use === 'service' ? findStrayCall(overreach, model) : undefined;
  if (!call) return [report];
  const related = [...(report.related ?? []), { at: call.evidence, message: call.need.reason }];
  return [{ ...report, severity: 'warning', message: `${report.message} Some of its calls go there.`, related }];
}

function checkServiceMonitor(resource: Resource, { selector, namespaces }: ServiceSelection, model: Model): Report[] {
  const services = model
    .listServicesIn(namespaces, resource)
    .map((service) => ({ resource: service.resource, labels: getServiceLabels(service) }))
    .filter(({ labels }) => matches(selector, labels) === 'yes');
  const overreach = findOverreach(resource, selector, services, false);
  if (!overreach) return [];
  const narrow = (): Edit[] => [setField(selector.field.get('matchLabels', overreach.key), overreach.value)];
  return [buildReport(resource, selector, overreach, narrow)];
}

function findPolicyOverreach(
  selection: Selection,
  isDedicated: boolean,
  model: Model,
): Overreach<PodGroup> | undefined {
  const { resource, podSelector } = selection;
  if (!podSelector || podSelector.requirements.length === 0) return undefined;
  const selected = model
    .selectPods(selection)
    .filter((group) => !group.hypothetical && model.selects(selection, group) === 'yes');
  return findOverreach(resource, podSelector, selected, isDedicated);
}

/** A call that goes astray through the Service: one name leads both to its own pods and to the others. */
function findStrayCall({ own, strangers }: Overreach<PodGroup>, model: Model): Flow | undefined {
  const callsTo = (groups: readonly PodGroup[]): Flow[] =>
    groups.flatMap((group) =>
      model
        .listFlowsAt(group.resource)
        .filter(({ to, need }) => to === group && !need.isInferred && ['service', 'client'].includes(need.kind)),
    );
  const meant = callsTo(own);
  return callsTo(strangers).find((call) =>
    meant.some(({ resource, need }) => resource === call.resource && need.consequence === call.need.consequence),
  );
}

function buildReport(
  resource: Resource,
  selector: Selector,
  overreach: Overreach<LabelledPods>,
  narrow: () => Edit[],
): Report {
  const { key, value, unit, strangers } = overreach;
  const others = unique(strangers.map((each) => each.resource));
  return {
    severity: 'info',
    message: `${describeResource(resource)} is for the ${unit} "${value}", but ${describeSelector(selector)} also selects ${formatList(others.map(describeResource))} of another ${unit}.`,
    at: selector.field.keySpan,
    related: others.map((other) => ({ at: getNameSpan(other), message: `This has another ${key}.` })),
    fixes: () => [{ title: `Also select ${key}=${value}`, edits: narrow() }],
  };
}
