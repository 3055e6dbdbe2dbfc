import { PortSet } from '../../kubernetes/ports';
import { nameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { DNS_SERVERS, dnsServers, type DnsServer, type Settings } from '../../model/platform';
import { mayUsePodNetwork } from '../../model/pod-groups';
import { upstreamFlows } from './upstream-dns';

const REASON = 'Pods look up names in cluster DNS.';
const NEEDS = {
  UDP: { kind: 'dns', severity: 'error', reason: REASON, consequence: 'no name resolves' },
  TCP: {
    kind: 'dns',
    severity: 'warning',
    reason: REASON,
    consequence: 'lookups with long answers, which need TCP, fail',
  },
} satisfies Record<string, Need>;

const ALL_PODS = [{ namespaceSelector: {} }];

type Lookup = Pick<Flow, 'to' | 'ports' | 'need' | 'alternatives'>;

/** Every pod has these flows, so their parts are shared. Any of the servers will do. */
const LOOKUPS = new WeakMap<Settings, readonly Lookup[]>();

export function dnsLookups(settings: Settings): readonly Lookup[] {
  const lookups = LOOKUPS.get(settings) ?? lookupsAt(dnsServers(settings));
  LOOKUPS.set(settings, lookups);
  return lookups;
}

export function dnsFlows(from: PodGroup, model: Model): Flow[] {
  const dnsPolicy = from.template.get('spec', 'dnsPolicy').text();
  if (!mayUsePodNetwork(from) || dnsPolicy === 'None' || dnsPolicy === 'Default') return [];
  const { resource } = from;
  const evidence = nameSpan(resource);
  const lookups = dnsLookups(model.config).map(({ to, ports, need, alternatives }): Flow => ({
    from,
    to,
    ports,
    need,
    resource,
    evidence,
    alternatives,
    admitAs: ALL_PODS,
  }));
  return lookups.concat(upstreamFlows(from, model));
}

function lookupsAt(servers: readonly DnsServer[]): Lookup[] {
  return (['UDP', 'TCP'] as const).flatMap((protocol) => {
    const [first, ...alternatives] = servers.map(({ platform, endpoint, port }) => ({
      to: endpoint,
      ports: PortSet.of(port, protocol),
      isRare: platform === 'node-local' && servers === DNS_SERVERS,
    }));
    return first ? [{ to: first.to, ports: first.ports, need: NEEDS[protocol], alternatives }] : [];
  });
}
