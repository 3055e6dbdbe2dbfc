/** Who scrapes a target: the servers that select its monitor, else as configured, else by assumption. */
import { Labels, makeAddedLabels, NAMESPACE_NAME_LABEL, readLabels, type LabelMap } from '../../kubernetes/labels';
import { makeSelector, matches, readSelector } from '../../kubernetes/selector';
import { and, isSameText, type Truth } from '../../kubernetes/truth';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { PodGroup, Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { getScraper, makeConfiguredPods } from '../../model/platform';
import { findPlatforms, isPlainlyOnOpenShift } from '../../traffic/platform-signs';
import { unique } from '../../util/collections';

const MONITORING = 'monitoring.coreos.com';

/** The stem of the two fields of a server that choose the monitors of a kind. */
const SELECTOR_STEMS: Readonly<Record<string, string>> = {
  PodMonitor: 'podMonitor',
  ServiceMonitor: 'serviceMonitor',
  Probe: 'probe',
  ScrapeConfig: 'scrapeConfig',
};
const PROMETHEUS_LABELS: readonly LabelMap[] = [{ 'app.kubernetes.io/name': 'prometheus' }, { app: 'prometheus' }];

const OPENSHIFT_SCRAPERS = ['openshift-user-workload-monitoring', 'openshift-monitoring'].map((namespace): Pods => ({
  ...makeConfiguredPods({}, namespace, "OpenShift's monitoring"),
  namespaceLabels: Labels.UNKNOWN.with(
    makeAddedLabels('the platform', {
      'network.openshift.io/policy-group': 'monitoring',
      [NAMESPACE_NAME_LABEL]: namespace,
    }),
  ),
}));

/**
 * The scrapers that clouds manage, by the API group of their monitors. Google's have another namespace on Autopilot.
 */
const MANAGED_SCRAPERS: ReadonlyMap<string, readonly Pods[]> = new Map([
  [
    'monitoring.googleapis.com',
    ['gmp-system', 'gke-gmp-system'].map((namespace) =>
      makeConfiguredPods(
        { labels: { 'app.kubernetes.io/name': 'collector' } },
        namespace,
        "Google's metrics collector",
      ),
    ),
  ],
  [
    'azmonitoring.coreos.com',
    [makeConfiguredPods({ labels: { rsName: 'ama-metrics' } }, 'kube-system', 'Azure Monitor')],
  ],
]);

export interface Scrapers {
  /** Each of these scrapes the target. */
  readonly certain: readonly Pods[];
  /** One of these scrapes the target, and the files do not say which. */
  readonly possible: readonly Pods[];
}

/** @param source The monitor, or whatever else shows that the target has metrics. */
export function getScrapers(source: Resource, target: PodGroup, model: Model): Scrapers {
  const { config, objects } = model;
  const managed = MANAGED_SCRAPERS.get(source.group);
  if (managed) return { certain: [], possible: managed };
  const configured = config.peers?.scraper ? [getScraper(config)] : [];
  const servers = ['Prometheus', 'PrometheusAgent']
    .flatMap((kind) => objects.ofType(`${kind}.${MONITORING}`))
    .filter((server) => objects.areTogether(source, server) && mayLookIn(target.namespace, server, source));
  const choosing = (answer: Truth): PodGroup[] =>
    servers
      .filter((server) => choosesMonitor(server, source, objects) === answer)
      .flatMap((server) => model.listPods(server));
  const certain = [...choosing('yes'), ...configured];
  if (certain.length > 0) return { certain, possible: [] };
  const possible = [...choosing('unknown'), ...findDeployedServers(source, model)];
  return { certain, possible: possible.length > 0 ? possible : assumeScrapers(source, target, model) };
}

/** Whether a server selects a monitor. Unknown for any other object, since other files may ask for it to be scraped. */
function choosesMonitor(server: Resource, monitor: Resource, objects: Objects): Truth {
  const stem = monitor.group === MONITORING ? SELECTOR_STEMS[monitor.kind] : undefined;
  if (stem === undefined) return 'unknown';
  const [byLabels, byNamespace] = ['Selector', 'NamespaceSelector'].map((end) => server.root.get('spec', stem + end));
  if (byLabels?.unknown ?? byNamespace?.unknown) return 'unknown';
  if (!byLabels?.exists) return 'no';
  return and(
    matches(readSelector(byLabels), Labels.NONE.with(readLabels(monitor.root.get('metadata', 'labels')))),
    byNamespace?.exists
      ? matches(readSelector(byNamespace), objects.getNamespaceLabels(monitor.namespace, server))
      : isSameText(server.namespace, monitor.namespace),
  );
}

/** The monitors of some kinds that a server chooses, or may. */
export function findMonitorsOf(server: Resource, kinds: readonly string[], objects: Objects): Resource[] {
  return kinds
    .flatMap((kind) => objects.ofType(`${kind}.${MONITORING}`))
    .filter((monitor) => objects.areTogether(server, monitor) && choosesMonitor(server, monitor, objects) !== 'no');
}

export function mayLookIn(namespace: string, { root }: Resource, monitor: Resource): boolean {
  return root.get('spec', 'ignoreNamespaceSelectors').boolean() !== true || namespace === monitor.namespace;
}

/** The Prometheus servers that are plain workloads. */
export function findDeployedServers(resource: Resource, model: Model): PodGroup[] {
  const found = PROMETHEUS_LABELS.flatMap((labels) => {
    const query = { resource, podSelector: makeSelector(labels, resource.root) };
    return model.selectPods(query).filter((group) => model.selects(query, group) === 'yes');
  });
  return unique(found).filter((group) => group.resource.group !== MONITORING);
}

/** The assumed scrapers. A monitor in another namespace than its targets was likely put there to be near its server. */
function assumeScrapers(source: Resource, target: PodGroup, { config, objects }: Model): readonly Pods[] {
  if (isPlainlyOnOpenShift(source, objects)) return OPENSHIFT_SCRAPERS;
  const usual = getScraper(config);
  const { group, namespace } = source;
  const isAway =
    group === MONITORING && isLiteral(namespace) && ![target.namespace, usual.namespace].includes(namespace);
  return [
    isAway ? getScraper(config, namespace) : usual,
    ...(findPlatforms(objects).includes('openshift') ? OPENSHIFT_SCRAPERS : []),
  ];
}
