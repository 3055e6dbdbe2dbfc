/** The targets of a monitor are often in no file: the kubelet, an add-on, or jobs that are submitted by hand. */
import { readLabels, toLabelMap, type LabelMap } from '../../kubernetes/labels';
import { isPort, PortSet } from '../../kubernetes/ports';
import { matches, readSelector } from '../../kubernetes/selector';
import { ANY } from '../../manifests/placeholders';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Connection, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeConfiguredPods, NODES } from '../../model/platform';
import { getServiceLabels, type Service } from '../../model/services';
import { getNamespaces } from './monitors';
import { findMonitorsOf, mayLookIn } from './scrapers';

type ScrapeTarget = Pick<Connection, 'to' | 'ports'>;

const KUBELET: ScrapeTarget = { to: NODES, ports: PortSet.of(10250) };

export function predictUnseenTargetFlows(server: PodGroup, model: Model): Flow[] {
  const { resource } = server;
  return findMonitorsOf(resource, ['PodMonitor', 'ServiceMonitor'], model.objects).flatMap((monitor) => {
    const need: Need = {
      kind: 'service',
      severity: 'hint',
      reason: `${describeResource(monitor)} has targets that the workspace does not show.`,
      consequence: `the targets of ${describeResource(monitor)} are not scraped`,
    };
    const places = (getNamespaces(monitor).certain ?? [ANY]).filter((place) => mayLookIn(place, resource, monitor));
    const findTargets = monitor.kind === 'PodMonitor' ? findUnseenPods : findUnseenBackends;
    return places
      .flatMap((place) => findTargets(monitor, place, model))
      .map((target) => ({
        from: server,
        ...target,
        need: markInferred(need, 'hint'),
        resource,
        evidence: getNameSpan(monitor),
      }));
  });
}

function findUnseenPods(monitor: Resource, namespace: string, model: Model): ScrapeTarget[] {
  const spec = monitor.root.get('spec');
  const podSelector = readSelector(spec.get('selector'));
  const labels = getExactLabels(monitor);
  const scope = namespace === ANY ? undefined : namespace;
  if (Object.keys(labels).length === 0 || model.selectsSome({ resource: monitor, podSelector, scope })) return [];
  const numbers = spec
    .get('podMetricsEndpoints')
    .items()
    .map((endpoint) => endpoint.get('portNumber').integer() ?? endpoint.get('targetPort').integer());
  const ports = numbers.every(isPort) ? PortSet.ofEach(numbers) : PortSet.ALL_TCP;
  return ports.isEmpty ? [] : [{ to: makeConfiguredPods({ labels }, namespace), ports }];
}

function findUnseenBackends(monitor: Resource, namespace: string, model: Model): ScrapeTarget[] {
  const selector = readSelector(monitor.root.get('spec', 'selector'));
  const services = model
    .listServicesIn(namespace === ANY ? undefined : [namespace], monitor)
    .filter((service) => matches(selector, getServiceLabels(service)) === 'yes');
  if (services.length > 0) {
    const names = monitor.root
      .get('spec', 'endpoints')
      .items()
      .map((endpoint) => endpoint.get('port').text());
    return services.flatMap((service) =>
      model.listBackends(service).length > 0 ? [] : findTargetsBehind(service, names),
    );
  }
  const values = Object.values(getExactLabels(monitor));
  if (values.includes('kubelet')) return [KUBELET];
  // The API server has a flow of its own, and a namespace whose pods are known is not opened whole on a guess.
  if (values.includes('apiserver') || namespace === ANY || model.selectsSome({ resource: monitor, scope: namespace }))
    return [];
  return [{ to: makeConfiguredPods({}, namespace), ports: PortSet.ALL_TCP }];
}

/** The targets behind a Service. In `kube-system` the nodes count too, as the control plane is on the host network. */
function findTargetsBehind(
  { selector, namespace, ports }: Service,
  names: readonly (string | undefined)[],
): ScrapeTarget[] {
  const scraped = PortSet.union(
    ports
      .filter(({ name }) => names.includes(name))
      .map(({ target }) => (typeof target === 'number' ? PortSet.of(target) : PortSet.ALL_TCP)),
  );
  const labels = Object.fromEntries((selector?.requirements ?? []).map(({ key, values }) => [key, values.join()]));
  const isOnNodes = (!selector || namespace === 'kube-system') && !scraped.covers(PortSet.ALL_TCP);
  const ends = [...(selector ? [makeConfiguredPods({ labels }, namespace)] : []), ...(isOnNodes ? [NODES] : [])];
  return scraped.isEmpty ? [] : ends.map((to) => ({ to, ports: scraped }));
}

function getExactLabels({ root }: Resource): LabelMap {
  return toLabelMap(readLabels(root.get('spec', 'selector', 'matchLabels')));
}
