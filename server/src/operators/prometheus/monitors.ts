/** The ServiceMonitor and PodMonitor of the Prometheus operator, and their like on GKE and AKS. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { isPort, PortSet } from '../../kubernetes/ports';
import { matches, readSelector } from '../../kubernetes/selector';
import { truthOf } from '../../kubernetes/truth';
import type { Doubt } from '../../manifests/doubt';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { doubtsAbout } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { type Selection } from '../../model/selections';
import { labelsOf, type Service } from '../../model/services';
import type { Scope } from '../../policy/policy';
import { backendsAt } from '../../traffic/backends';
import type { Adapter } from '../system';
import { scrapeFlows } from './scraping';

const podMonitor: Adapter = (resource) => {
  const spec = resource.root.get('spec');
  const podSelector = readSelector(spec.get('selector'));
  const namespaces = namespacesOf(resource);
  const selection: Selection = { resource, podSelector, scope: scopeOf(resource, namespaces.certain), use: 'monitor' };
  const endpoints = spec.get(resource.kind === 'PodMonitor' ? 'podMetricsEndpoints' : 'endpoints').items();
  return {
    selections: [{ ...selection, scope: scopeOf(resource, namespaces.possible) }],
    doubts: doubtsOf(resource, endpoints),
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
    serviceSelection: { selector, namespaces: namespaces.possible },
    doubts: doubtsOf(resource, endpoints),
    flows: (model) =>
      model
        .servicesIn(namespaces.certain, resource)
        .filter((service) => matches(selector, labelsOf(service)) === 'yes')
        .flatMap((service) => endpoints.flatMap((endpoint) => servicePortFlows(resource, service, endpoint, model))),
  };
};

export const MONITOR_KINDS: Readonly<Record<string, Adapter>> = {
  'PodMonitor.monitoring.coreos.com': podMonitor,
  'ServiceMonitor.monitoring.coreos.com': serviceMonitor,
  'PodMonitor.azmonitoring.coreos.com': podMonitor,
  'ServiceMonitor.azmonitoring.coreos.com': serviceMonitor,
  'PodMonitoring.monitoring.googleapis.com': podMonitor,
  'ClusterPodMonitoring.monitoring.googleapis.com': podMonitor,
};

/** Undefined for all of them. The two differ where a template decides `any`. */
export function namespacesOf({
  root,
  kind,
  namespace,
}: Resource): Record<'certain' | 'possible', string[] | undefined> {
  if (kind === 'ClusterPodMonitoring') return { certain: undefined, possible: undefined };
  const selector = root.get('spec', 'namespaceSelector');
  const any = truthOf(selector.get('any').boolean() ?? false);
  const names = selector.get('matchNames').texts();
  const listed = names.length > 0 ? names : [namespace];
  return { certain: any === 'yes' ? undefined : listed, possible: any === 'no' ? listed : undefined };
}

function doubtsOf(resource: Resource, endpoints: readonly Field[]): Doubt[] {
  const ports = endpoints.map((endpoint) => portFieldOf(endpoint)?.unknown);
  return doubtsAbout([resource.root.get('spec', 'namespaceSelector', 'any').boolean(), ...ports], resource);
}

function portFieldOf(endpoint: Field): Field | undefined {
  return ['port', 'portNumber', 'targetPort'].map((key) => endpoint.get(key)).find(({ exists }) => exists);
}

function scopeOf(resource: Resource, values: string[] | undefined): Scope {
  const field = resource.root.get('spec', 'namespaceSelector');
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
  const field = portFieldOf(endpoint);
  const port = field?.integer() ?? group.ports?.find(({ name }) => name !== undefined && name === field?.text())?.port;
  return field && isPort(port) ? scrapeFlows(resource, group, PortSet.of(port), field.span, model) : [];
}
