/** The ServiceMonitor and PodMonitor of the Prometheus operator, and their like on GKE and AKS. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { isPort, PortSet } from '../../kubernetes/ports';
import { matches, readSelector } from '../../kubernetes/selector';
import { toTruth } from '../../kubernetes/truth';
import type { Doubt } from '../../manifests/doubt';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { doubtUnknowns } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Selection } from '../../model/selections';
import { getServiceLabels, type Service } from '../../model/services';
import type { NamespaceScope } from '../../policy/policy';
import { listBackendsAt } from '../../traffic/backends';
import type { Adapter } from '../system';
import { predictScrapeFlows } from './scraping';

const predictPodMonitor: Adapter = (resource) => {
  const spec = resource.root.get('spec');
  const podSelector = readSelector(spec.get('selector'));
  const namespaces = getNamespaces(resource);
  const selection: Selection = { resource, podSelector, scope: getScope(resource, namespaces.certain), use: 'monitor' };
  const endpoints = spec.get(resource.kind === 'PodMonitor' ? 'podMetricsEndpoints' : 'endpoints').items();
  return {
    selections: [{ ...selection, scope: getScope(resource, namespaces.possible) }],
    doubts: listDoubts(resource, endpoints),
    flows: (model) =>
      model
        .selectPods(selection)
        .filter((group) => model.selects(selection, group) === 'yes')
        .flatMap((group) => endpoints.flatMap((endpoint) => predictPodPortFlows(resource, group, endpoint, model))),
  };
};

const predictServiceMonitor: Adapter = (resource) => {
  const spec = resource.root.get('spec');
  const [selector, namespaces] = [readSelector(spec.get('selector')), getNamespaces(resource)];
  const endpoints = spec.get('endpoints').items();
  return {
    serviceSelection: { selector, namespaces: namespaces.possible },
    doubts: listDoubts(resource, endpoints),
    flows: (model) =>
      model
        .listServicesIn(namespaces.certain, resource)
        .filter((service) => matches(selector, getServiceLabels(service)) === 'yes')
        .flatMap((service) =>
          endpoints.flatMap((endpoint) => predictServicePortFlows(resource, service, endpoint, model)),
        ),
  };
};

export const MONITOR_KINDS: Readonly<Record<string, Adapter>> = {
  'PodMonitor.monitoring.coreos.com': predictPodMonitor,
  'ServiceMonitor.monitoring.coreos.com': predictServiceMonitor,
  'PodMonitor.azmonitoring.coreos.com': predictPodMonitor,
  'ServiceMonitor.azmonitoring.coreos.com': predictServiceMonitor,
  'PodMonitoring.monitoring.googleapis.com': predictPodMonitor,
  'ClusterPodMonitoring.monitoring.googleapis.com': predictPodMonitor,
};

/** The namespaces that a monitor is sure to look in, and those that it may. Undefined means all of them. */
export function getNamespaces({
  root,
  kind,
  namespace,
}: Resource): Record<'certain' | 'possible', string[] | undefined> {
  if (kind === 'ClusterPodMonitoring') return { certain: undefined, possible: undefined };
  const selector = root.get('spec', 'namespaceSelector');
  const any = toTruth(selector.get('any').boolean() ?? false);
  const names = selector.get('matchNames').texts();
  const listed = names.length > 0 ? names : [namespace];
  return { certain: any === 'yes' ? undefined : listed, possible: any === 'no' ? listed : undefined };
}

function listDoubts(resource: Resource, endpoints: readonly Field[]): Doubt[] {
  const ports = endpoints.map((endpoint) => findPortField(endpoint)?.unknown);
  return doubtUnknowns([resource.root.get('spec', 'namespaceSelector', 'any').boolean(), ...ports], resource);
}

function findPortField(endpoint: Field): Field | undefined {
  return ['port', 'portNumber', 'targetPort'].map((key) => endpoint.get(key)).find(({ exists }) => exists);
}

function getScope(resource: Resource, values: string[] | undefined): NamespaceScope {
  const field = resource.root.get('spec', 'namespaceSelector');
  if (values?.length === 1) return values.join();
  return { requirements: values ? [{ key: NAMESPACE_NAME_LABEL, operator: 'In', values, field }] : [], field };
}

function predictServicePortFlows(resource: Resource, service: Service, endpoint: Field, model: Model): Flow[] {
  const name = endpoint.get('port');
  if (!name.exists)
    return model.listBackends(service).flatMap((group) => predictPodPortFlows(resource, group, endpoint, model));
  return service.ports
    .filter((port) => port.name === name.text())
    .flatMap((port) => listBackendsAt(service, port, model))
    .flatMap(({ group, ports }) => predictScrapeFlows(resource, group, ports, name.span, model));
}

function predictPodPortFlows(resource: Resource, group: PodGroup, endpoint: Field, model: Model): Flow[] {
  const field = findPortField(endpoint);
  const port = field?.integer() ?? group.ports?.find(({ name }) => name !== undefined && name === field?.text())?.port;
  return field && isPort(port) ? predictScrapeFlows(resource, group, PortSet.of(port), field.span, model) : [];
}
