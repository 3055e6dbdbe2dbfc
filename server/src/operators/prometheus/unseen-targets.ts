/** The targets of a monitor are often in no file: the kubelet, an add-on, or jobs that are submitted by hand. */
import { toLabelMap, writtenLabels, type LabelMap } from '../../kubernetes/labels';
import { isPort, PortSet } from '../../kubernetes/ports';
import { matches, readSelector } from '../../kubernetes/selector';
import { ANY } from '../../manifests/placeholders';
import { describeResource, nameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import { inferred, type Connection, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { configuredPods, NODES } from '../../model/platform';
import { labelsOf, type Service } from '../../model/services';
import { namespacesOf } from './monitors';
import { findMonitorsOf, mayLookIn } from './scrapers';

type Target = Pick<Connection, 'to' | 'ports'>;

const KUBELET: Target = { to: NODES, ports: PortSet.of(10250) };

export function unseenTargetFlows(server: PodGroup, model: Model): Flow[] {
  const { resource } = server;
  return findMonitorsOf(resource, ['PodMonitor', 'ServiceMonitor'], model.objects).flatMap((monitor) => {
    const need: Need = {
      kind: 'service',
      severity: 'hint',
      reason: `${describeResource(monitor)} has targets that the workspace does not show.`,
      consequence: `the targets of ${describeResource(monitor)} are not scraped`,
    };
    const places = (namespacesOf(monitor).certain ?? [ANY]).filter((place) => mayLookIn(place, resource, monitor));
    const findTargets = monitor.kind === 'PodMonitor' ? findUnseenPods : findUnseenBackends;
    return places
      .flatMap((place) => findTargets(monitor, place, model))
      .map((target) => ({
        from: server,
        ...target,
        need: inferred(need, 'hint'),
        resource,
        evidence: nameSpan(monitor),
      }));
  });
}

function findUnseenPods(monitor: Resource, namespace: string, model: Model): Target[] {
  const spec = monitor.root.get('spec');
  const podSelector = readSelector(spec.get('selector'));
  const labels = exactLabelsOf(monitor);
  const scope = namespace === ANY ? undefined : namespace;
  if (Object.keys(labels).length === 0 || model.selectsSome({ resource: monitor, podSelector, scope })) return [];
  const numbers = spec
    .get('podMetricsEndpoints')
    .items()
    .map((endpoint) => endpoint.get('portNumber').integer() ?? endpoint.get('targetPort').integer());
  const ports = numbers.every(isPort) ? PortSet.ofEach(numbers) : PortSet.ALL_TCP;
  return ports.isEmpty ? [] : [{ to: configuredPods({ labels }, namespace), ports }];
}

function findUnseenBackends(monitor: Resource, namespace: string, model: Model): Target[] {
  const selector = readSelector(monitor.root.get('spec', 'selector'));
  const services = model
    .servicesIn(namespace === ANY ? undefined : [namespace], monitor)
    .filter((service) => matches(selector, labelsOf(service)) === 'yes');
  if (services.length > 0) {
    const names = monitor.root
      .get('spec', 'endpoints')
      .items()
      .map((endpoint) => endpoint.get('port').text());
    return services.flatMap((service) => (model.backendsOf(service).length > 0 ? [] : findBehind(service, names)));
  }
  const values = Object.values(exactLabelsOf(monitor));
  if (values.includes('kubelet')) return [KUBELET];
  // The API server has a flow of its own, and a namespace whose pods are known is not opened whole on a guess.
  if (values.includes('apiserver') || namespace === ANY || model.selectsSome({ resource: monitor, scope: namespace }))
    return [];
  return [{ to: configuredPods({}, namespace), ports: PortSet.ALL_TCP }];
}

/** The control plane and the kubelet are on the host network, so the nodes count too in `kube-system`. */
function findBehind({ selector, namespace, ports }: Service, names: readonly (string | undefined)[]): Target[] {
  const scraped = PortSet.union(
    ports
      .filter(({ name }) => names.includes(name))
      .map(({ target }) => (typeof target === 'number' ? PortSet.of(target) : PortSet.ALL_TCP)),
  );
  const labels = Object.fromEntries((selector?.requirements ?? []).map(({ key, values }) => [key, values.join()]));
  const isOnNodes = (!selector || namespace === 'kube-system') && !scraped.covers(PortSet.ALL_TCP);
  const ends = [...(selector ? [configuredPods({ labels }, namespace)] : []), ...(isOnNodes ? [NODES] : [])];
  return scraped.isEmpty ? [] : ends.map((to) => ({ to, ports: scraped }));
}

function exactLabelsOf({ root }: Resource): LabelMap {
  return toLabelMap(writtenLabels(root.get('spec', 'selector', 'matchLabels')));
}
