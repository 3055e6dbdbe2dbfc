/** Stand-ins for the ends that a workspace rarely holds. */
import type { Config } from '../config/schema';
import type { PodPeer } from '../config/values';
import { ALL_ADDRESSES, parseCidrs, PRIVATE_RANGES, withPrefix, type Cidr } from '../kubernetes/cidr';
import { describeLabels, Labels, makeAddedLabels, makeOptionalLabels, type LabelMap } from '../kubernetes/labels';
import { PortSet, type Protocol } from '../kubernetes/ports';
import { ANY } from '../manifests/placeholders';
import type { Address, Endpoint, Pods, UsualPlace } from './endpoints';
import type { HiddenPolicies } from './hidden-policies';

const PLATFORM = 'the platform';

export function makeStandIn(id: string, namespace: string, labels: Labels, ports?: Pods['ports']): Pods {
  return { kind: 'pods', id, namespace, labels, ports, hostNetwork: false };
}

/** Pods that the configuration describes. They may have more labels than it lists. */
export function makeConfiguredPods(peer: PodPeer, fallbackNamespace: string, id?: string): Pods {
  const { namespace = fallbackNamespace, labels = {} } = peer;
  const which = describeLabels(labels) ? `pods with ${describeLabels(labels)}` : 'the pods';
  const known = Labels.UNKNOWN.with(makeAddedLabels('the configuration', labels));
  return makeStandIn(id ?? `${which} in namespace "${namespace}"`, namespace, known);
}

/** An address that a rule admits by its ranges or, when they are not known, by being open to all. */
export function makeAddress(id: string, ranges: readonly Cidr[] = []): Address {
  const admittedAs = ranges.map((range) => ({ ipBlock: { cidr: withPrefix(range) } }));
  return { kind: 'address', id, ranges: ranges.length > 0 ? ranges : ALL_ADDRESSES, admittedAs };
}

const NOT_PUBLIC = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', '169.254.0.0/16'];

/**
 * A rule for any address may be meant for the internet. A rule that JobNet writes omits private and link-local ranges.
 */
export const INTERNET: Address = {
  ...makeAddress('the internet'),
  admittedAs: [{ ipBlock: { cidr: '0.0.0.0/0', except: NOT_PUBLIC } }],
};

/** The files do not show the addresses of the nodes, which are private in most clusters. */
export const NODES: Address = {
  ...makeAddress(
    'the nodes',
    PRIVATE_RANGES.filter(({ family }) => family === 'ipv4'),
  ),
  party: 'nodes',
};

/** The proxy has an identity of its own, which no selector or range matches. Only the plugin's kinds can name it. */
export const PLUGIN_PROXY: Address = {
  kind: 'address',
  id: "the network plugin's ingress proxy",
  party: 'proxy',
  ranges: NODES.ranges,
  admittedAs: NODES.admittedAs,
};

/** Where the API server is assumed to be. Port 443 is not opened to every address, as that would open the whole web. */
const USUAL_API_SERVER: UsualPlace = {
  ranges: PRIVATE_RANGES,
  anywhereOn: PortSet.of(6443),
  assumption:
    'The API server is taken to have a private address. If its endpoint is public, set cluster.apiServer.addresses in .jobnet.yaml.',
};

export function getApiServer(config: Config): Address {
  const ranges = parseCidrs(config.cluster?.apiServer?.addresses ?? []);
  return {
    ...makeAddress('the API server', ranges),
    party: 'api-server',
    ...(ranges.length === 0 && { usual: USUAL_API_SERVER }),
  };
}

/** The ports that the API server's endpoint may have, which is what policies see. */
export function computeApiServerPorts({ cluster }: Config): PortSet {
  return PortSet.ofEach(cluster?.apiServer?.ports ?? (cluster?.platform === 'openshift' ? [6443] : [443, 6443]));
}

export function listPodRanges(config: Config): readonly Cidr[] {
  return config.cluster?.podCIDRs ? parseCidrs(config.cluster.podCIDRs) : PRIVATE_RANGES;
}

/** The stand-in for the metrics scraper. `assumed` is its namespace, unless the configuration gives one. */
export function getScraper(config: Config, assumed = 'monitoring'): Pods {
  const peer = config.peers?.scraper ?? {};
  return makeConfiguredPods(peer, assumed, `the metrics scraper in namespace "${peer.namespace ?? assumed}"`);
}

export interface DnsServer {
  readonly platform: NonNullable<NonNullable<Config['cluster']>['dns']>;
  readonly endpoint: Endpoint;
  readonly port: number;
}

function makeDnsPods(namespace: string, port: number, labels: LabelMap, sometimes: LabelMap = {}): Pods {
  const named = (name: string, protocol: Protocol): NonNullable<Pods['ports']>[number] => ({ name, port, protocol });
  const known = Labels.NONE.with(makeAddedLabels(PLATFORM, labels), makeOptionalLabels(PLATFORM, sometimes));
  return makeStandIn('cluster DNS', namespace, known, [named('dns', 'UDP'), named('dns-tcp', 'TCP')]);
}

const CORE_DNS = { 'app.kubernetes.io/name': 'coredns', 'eks.amazonaws.com/component': 'coredns' };

/** The forms that cluster DNS takes, the most common first. */
export const DNS_SERVERS: readonly DnsServer[] = [
  { platform: 'kubernetes', port: 53, endpoint: makeDnsPods('kube-system', 53, { 'k8s-app': 'kube-dns' }, CORE_DNS) },
  { platform: 'kubernetes', port: 53, endpoint: makeDnsPods('kube-system', 53, { 'k8s-app': 'coredns' }, CORE_DNS) },
  {
    platform: 'openshift',
    port: 5353,
    endpoint: makeDnsPods('openshift-dns', 5353, { 'dns.operator.openshift.io/daemonset-dns': 'default' }),
  },
  { platform: 'node-local', port: 53, endpoint: makeAddress('NodeLocal DNS', parseCidrs(['169.254.20.10'])) },
];

/** The resolvers that cluster DNS asks for outside names. */
export const UPSTREAM_RESOLVERS = makeAddress('its upstream resolvers');

export const NODE_LOCAL_DNS = { namespace: 'kube-system', labels: { 'k8s-app': 'node-local-dns' } };

/** The configuration, with what only a live cluster can add to it. */
export interface Settings extends Config {
  readonly runningDns?: readonly DnsServer[] | undefined;
  readonly hiddenPolicies?: readonly HiddenPolicies[];
}

/** The DNS servers that are configured, else those that are seen to run, else any that the platform can have. */
export function listDnsServers({ cluster, runningDns }: Settings): readonly DnsServer[] {
  if (cluster?.dns) return DNS_SERVERS.filter(({ platform }) => platform === cluster.dns);
  if (runningDns || !cluster?.platform) return runningDns ?? DNS_SERVERS;
  return DNS_SERVERS.filter(({ platform }) => (platform === 'openshift') === (cluster.platform === 'openshift'));
}

/** Namespaces that most clusters have, so that naming one is no mistake. */
export const PLATFORM_NAMESPACE = /^(default|monitoring|ingress-nginx|istio-system|kube-.*|openshift-.*)$/;

/** Labels that change with each release, or that say nothing about whose pod it is. */
export const UNRELIABLE_LABEL = /(^|[/.-])(version|chart|revision|managed-by|hash)$|istio\.io\/|^kueue\./;

const WELL_KNOWN: Readonly<Record<string, LabelMap>> = {
  Prometheus: { 'app.kubernetes.io/name': 'prometheus', app: 'prometheus', prometheus: ANY },
  'ingress-nginx': { 'app.kubernetes.io/name': 'ingress-nginx', app: 'ingress-nginx' },
  Traefik: { 'app.kubernetes.io/name': 'traefik', app: 'traefik' },
  istiod: { app: 'istiod', istio: 'pilot', 'app.kubernetes.io/name': 'istiod' },
  'an Istio gateway': { app: 'istio-ingressgateway', istio: 'ingressgateway' },
  'a gateway': { 'gateway.networking.k8s.io/gateway-name': ANY },
  'Envoy Gateway': { 'gateway.envoyproxy.io/owning-gateway-name': ANY },
  'the OpenShift router': { 'ingresscontroller.operator.openshift.io/deployment-ingresscontroller': ANY },
  konnectivity: { 'k8s-app': 'konnectivity-agent', app: 'konnectivity-agent' },
  'NodeLocal DNS': NODE_LOCAL_DNS.labels,
  'metrics-server': { 'k8s-app': 'metrics-server', 'app.kubernetes.io/name': 'metrics-server' },
};

/** Pods that most clusters have, so that selecting them is no mistake. Only labels that name them are listed. */
export const PLATFORM_PODS: readonly Pods[] = [
  ...DNS_SERVERS.flatMap(({ endpoint }) => (endpoint.kind === 'pods' ? [endpoint] : [])),
  ...Object.entries(WELL_KNOWN).map(([id, labels]) =>
    makeStandIn(id, ANY, Labels.NONE.with(makeAddedLabels(PLATFORM, labels))),
  ),
];
