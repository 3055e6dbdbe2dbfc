/** The ServiceMonitor and PodMonitor of the Prometheus operator. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { isPort, PortSet } from '../../kubernetes/ports';
import { matches, readSelector } from '../../kubernetes/selector';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { dropUnknown } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Scope, Selection } from '../../model/selections';
import { labelsOf, type Service } from '../../model/services';
import type { Adapter } from '../system';
import { scrapeFlows } from './scraping';
import { backendsAt } from './services';

const podMonitor: Adapter = (resource) => {
  const spec = resource.root.get('spec');
  const podSelector = readSelector(spec.get('selector'));
  const selection: Selection = { resource, podSelector, scope: scopeOf(resource), use: 'monitor' };
  const endpoints = spec.get('podMetricsEndpoints').items();
  return {
    selections: [selection],
    flows: (model) =>
      model
        .podsSelected(selection)
        .filter((group) => model.selects(selection, group) === 'yes')
        .flatMap((group) => endpoints.flatMap((endpoint) => podPortFlows(resource, group, endpoint, model))),
  };
};

const serviceMonitor: Adapter = (resource) => {
  const spec = resource.root.get('spec');
  const [selector, namespaces] = [readSelector(spec.get('selector')), namespacesOf(resource)];
  const endpoints = spec.get('endpoints').items();
  return {
    serviceSelection: { selector, namespaces },
    flows: (model) =>
      model
        .servicesIn(namespaces, resource)
        .filter((service) => matches(selector, labelsOf(service)) === 'yes')
        .flatMap((service) => endpoints.flatMap((endpoint) => servicePortFlows(resource, service, endpoint, model))),
  };
};

export const MONITOR_KINDS: Readonly<Record<string, Adapter>> = {
  'PodMonitor.monitoring.coreos.com': podMonitor,
  'ServiceMonitor.monitoring.coreos.com': serviceMonitor,
};

/** Undefined for all of them. */
function namespacesOf({ root, namespace }: Resource): string[] | undefined {
  const selector = root.get('spec', 'namespaceSelector');
  if (dropUnknown(selector.get('any').boolean())) return undefined;
  const names = selector.get('matchNames').texts();
  return names.length > 0 ? names : [namespace];
}

function scopeOf(resource: Resource): Scope {
  const field = resource.root.get('spec', 'namespaceSelector');
  const values = namespacesOf(resource);
  if (values?.length === 1) return values.join();
  return { requirements: values ? [{ key: NAMESPACE_NAME_LABEL, operator: 'In', values, field }] : [], field };
}

function servicePortFlows(resource: Resource, service: Service, endpoint: Field, model: Model): Flow[] {
  const name = endpoint.get('port');
  if (!name.exists) return model.backendsOf(service).flatMap((group) => podPortFlows(resource, group, endpoint, model));
  return service.ports
    .filter((port) => port.name === name.text())
    .flatMap((port) => backendsAt(service, port, model))
    .flatMap(({ group, ports }) => scrapeFlows(resource, group, ports, name.span, model));
}

function podPortFlows(resource: Resource, group: PodGroup, endpoint: Field, model: Model): Flow[] {
  const field = ['port', 'portNumber', 'targetPort'].map((key) => endpoint.get(key)).find(({ exists }) => exists);
  const port =
    dropUnknown(field?.integer()) ??
    group.ports?.find(({ name }) => name !== undefined && name === field?.text())?.port;
  return field && isPort(port) ? scrapeFlows(resource, group, PortSet.of(port), field.span, model) : [];
}
