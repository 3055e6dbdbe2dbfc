import type { Report } from '../../checking/rule';
import { changeValue } from '../../checking/selectors/edits';
import { getMonitorScope, suggestMonitorNamespaceFix } from '../../checking/selectors/other-namespace';
import { doubtUnwrittenNamespace } from '../../checking/selectors/unwritten-namespace';
import { describeSelector, isPositive, matches, satisfies } from '../../kubernetes/selector';
import { setField, type Fix } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { Model } from '../../model/model';
import type { ServiceSelection } from '../../model/selections';
import { getServiceLabels, type Service } from '../../model/services';
import { isTypoOf } from '../../util/words';

interface ServiceNearMiss {
  /** What the Service has or does, as a predicate. */
  readonly evidence: string;
  readonly fix: Fix;
}

/** Reports a monitor that selects no Service. */
export function reportUnmatchedServices(
  resource: Resource,
  selection: ServiceSelection,
  model: Model,
): Report | undefined {
  const { selector, namespaces } = selection;
  const services = model.listServicesIn(namespaces, resource);
  if (!selector.requirements.some(isPositive)) return undefined;
  if (services.some((service) => matches(selector, getServiceLabels(service)) !== 'no')) return undefined;
  const common = { at: selector.field.keySpan, restsOnAbsence: true };
  const message = `No known Service has the labels ${describeSelector(selector)}`;
  const elsewhere = getMonitorScope(resource).exists ? [] : model.listServicesIn(undefined, resource);
  const outOfReach = elsewhere.filter(
    (each) => isLiteral(each.namespace) && matches(selector, getServiceLabels(each)) === 'yes',
  );
  for (const service of [...services, ...outOfReach].filter(({ derived }) => !derived)) {
    const near = outOfReach.includes(service)
      ? makeMissInOtherNamespace(service, resource)
      : findNearMissOn(service, selection);
    if (!near) continue;
    return {
      ...common,
      severity: 'warning',
      message: `${message}, so nothing is scraped. Service "${service.name}" ${near.evidence}.`,
      related: [{ at: getNameSpan(service.resource), message: 'This Service comes nearest.' }],
      doubts: outOfReach.includes(service) ? doubtUnwrittenNamespace([resource, service.resource], model) : [],
      fixes: () => [near.fix],
    };
  }
  return { ...common, severity: 'info', message: `${message}. That is fine if it is defined elsewhere.` };
}

function makeMissInOtherNamespace({ namespace }: Service, monitor: Resource): ServiceNearMiss {
  return {
    evidence: `has them in namespace "${namespace}", but with no namespaceSelector a monitor only looks in its own`,
    fix: suggestMonitorNamespaceFix(monitor, namespace),
  };
}

function findNearMissOn(service: Service, { selector }: ServiceSelection): ServiceNearMiss | undefined {
  const labels = getServiceLabels(service);
  const failing = selector.requirements.filter((requirement) => satisfies(requirement, labels) === 'no');
  const ofPods = failing.flatMap(({ key, values }) =>
    (service.selector?.requirements ?? []).filter((each) => each.key === key && values.includes(each.values.join())),
  );
  if (ofPods.length === failing.length) {
    const own = service.resource.root.get('metadata', 'labels');
    const edits = ofPods.map(({ key, values }) => setField(own.get(key), values.join()));
    return {
      evidence: 'selects pods by them, but does not carry them itself',
      fix: { title: 'Label the Service', edits },
    };
  }
  const [requirement] = failing;
  const label = requirement && failing.length === 1 ? labels.get(requirement.key) : undefined;
  const written = label && requirement?.values.find((value) => isTypoOf(value, label.value));
  if (!requirement || !label || written === undefined) return undefined;
  const fix = { title: `Change to "${label.value}"`, edits: changeValue(requirement, written, label.value) };
  return { evidence: `has ${label.key}=${label.value}`, fix };
}
