import type { Config } from '../../config/schema';
import { PortSet } from '../../kubernetes/ports';
import { nameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { DNS_SERVERS, type DnsServer } from '../../model/platform';

const REASON = 'Pods look up names in cluster DNS.';
const NEEDS = {
  UDP: { kind: 'dns', severity: 'error', reason: REASON, consequence: 'no name resolves' },
  TCP: { kind: 'dns', severity: 'warning', reason: REASON, consequence: 'lookups with long answers fail' },
} satisfies Record<string, Need>;

type Lookup = Pick<Flow, 'to' | 'ports' | 'need' | 'alternatives'>;

/** Every pod has these flows, so their parts are shared. Unless the platform is configured, any of them will do. */
const LOOKUPS = new Map(
  [undefined, ...DNS_SERVERS.map(({ platform }) => platform)].map((configured) => [
    configured,
    lookupsAt(DNS_SERVERS.filter(({ platform }) => (configured ?? platform) === platform)),
  ]),
);

export function dnsLookups({ cluster }: Config): readonly Lookup[] {
  return LOOKUPS.get(cluster?.dns) ?? [];
}

export function dnsFlows(from: PodGroup, { config }: Model): Flow[] {
  const dnsPolicy = from.template.get('spec', 'dnsPolicy').text();
  if (from.hostNetwork || dnsPolicy === 'None' || dnsPolicy === 'Default') return [];
  const { resource } = from;
  const evidence = nameSpan(resource);
  return dnsLookups(config).map(({ to, ports, need, alternatives }) => ({
    from,
    to,
    ports,
    need,
    resource,
    evidence,
    alternatives,
  }));
}

function lookupsAt(servers: readonly DnsServer[]): Lookup[] {
  return (['UDP', 'TCP'] as const).flatMap((protocol) => {
    const [first, ...alternatives] = servers.map(({ endpoint, port }) => ({
      to: endpoint,
      ports: PortSet.of(port, protocol),
    }));
    return first ? [{ ...first, need: NEEDS[protocol], alternatives }] : [];
  });
}
