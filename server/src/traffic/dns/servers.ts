/** Which DNS servers a rule has to admit on a platform, and which others would serve as well. */
import { parseCidrs, PRIVATE_RANGES } from '../../kubernetes/cidr';
import { Labels, makeAddedLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import type { Address, Endpoint } from '../../model/endpoints';
import {
  listDnsServers,
  makeAddress,
  makeStandIn,
  NODE_LOCAL_DNS,
  type DnsServer,
  type Settings,
} from '../../model/platform';
import { unique } from '../../util/collections';
import { DNS_ON_NODES } from '../platform-signs';

export interface DnsChoice {
  /** The files do not say which of these the pods use, so a rule admits them all. */
  readonly admitted: readonly DnsServer[];
  /** A policy may reach any one of these. */
  readonly accepted: readonly DnsServer[];
  /** The servers that only count where a rule names their address or their port. */
  readonly rare: readonly DnsServer[];
}

const onNodes = (endpoint: Endpoint): DnsServer => ({ platform: 'node-local', port: 53, endpoint });

const CLOUD_DNS = onNodes(makeAddress('Cloud DNS', parseCidrs(['169.254.169.254'])));
const AKS_LOCAL_DNS = onNodes(makeAddress('LocalDNS', parseCidrs(['169.254.10.10/31'])));
/** NodeLocal DNS on GKE with Dataplane V2, where it is an ordinary pod. Elsewhere it is on the host network. */
const GKE_CACHE = onNodes(
  makeStandIn(
    'NodeLocal DNS',
    NODE_LOCAL_DNS.namespace,
    Labels.NONE.with(makeAddedLabels('the platform', NODE_LOCAL_DNS.labels)),
  ),
);
/** The range that GKE gives to Services by default, which is not a private one. */
const GKE_SERVICES = parseCidrs(['34.118.224.0/20']);

/** @param platforms As `findPlatforms` gives them. */
export function chooseDnsServers(settings: Settings, platforms: readonly string[], isOpenShift: boolean): DnsChoice {
  const known = listDnsServers(settings);
  const of = (platform: DnsServer['platform']): DnsServer[] => known.filter((server) => server.platform === platform);
  const clusterIp = onNodes(getClusterIp(settings, platforms));
  if (settings.cluster?.dns ?? settings.runningDns) {
    const caches = of('node-local').length > 0 ? [...of('node-local'), clusterIp] : [];
    const byAddress = settings.cluster?.dnsAddresses ? [clusterIp] : [];
    const admitted = unique([...known.slice(0, 1), ...caches, ...byAddress]);
    return { admitted, accepted: unique([...known, ...admitted]), rare: [] };
  }
  if (isOpenShift) return { admitted: of('openshift'), accepted: of('openshift'), rare: [] };
  const on = (platform: string, ...servers: DnsServer[]): DnsServer[] => (platforms.includes(platform) ? servers : []);
  const admitted = unique([
    ...known.slice(0, 1),
    ...on('openshift', ...of('openshift')),
    ...on('gke', GKE_CACHE, CLOUD_DNS, ...of('node-local'), clusterIp),
    ...on('aks', AKS_LOCAL_DNS),
    ...on(DNS_ON_NODES, ...of('node-local'), clusterIp),
    ...(settings.cluster?.dnsAddresses ? [clusterIp] : []),
  ]);
  const rare = [...of('node-local'), CLOUD_DNS, AKS_LOCAL_DNS];
  return { admitted, accepted: unique([...known, ...admitted, ...rare]), rare };
}

/** The cluster IP of DNS. A cache on the nodes takes it over, so that no Service translates it to a pod's address. */
function getClusterIp({ cluster }: Settings, platforms: readonly string[]): Address {
  const id = 'the cluster IP of DNS';
  if (cluster?.dnsAddresses) return { ...makeAddress(id, parseCidrs(cluster.dnsAddresses)), isNameless: true };
  const ranges = [...PRIVATE_RANGES, ...(platforms.includes('gke') ? GKE_SERVICES : [])];
  const assumption =
    'The nodes may answer lookups on the cluster IP of DNS. To admit that address alone, set cluster.dnsAddresses in .jobnet.yaml.';
  return { ...makeAddress(id, ranges), isNameless: true, usual: { ranges, anywhereOn: PortSet.NONE, assumption } };
}
