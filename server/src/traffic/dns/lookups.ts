import { PLATFORMS } from '../../config/cluster';
import { PortSet } from '../../kubernetes/ports';
import { getNameSpan, type Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Settings } from '../../model/platform';
import { mayUsePodNetwork } from '../../model/pod-groups';
import { groupBy, uniqueBy } from '../../util/collections';
import { DNS_ON_NODES, findPlatforms, isPlainlyOnOpenShift } from '../platform-signs';
import { chooseDnsServers, type DnsChoice } from './servers';
import { predictUpstreamFlows } from './upstream';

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

type DnsLookup = Pick<Flow, 'to' | 'ports' | 'need' | 'alternatives' | 'alsoTo'>;

/** Caches the parts of the DNS flows, which every pod has. */
const LOOKUPS = new WeakMap<Settings, Map<string, readonly DnsLookup[]>>();

/** One lookup for each protocol, whose alternatives are all the servers that the configuration does not rule out. */
export function listDnsLookups(settings: Settings): readonly DnsLookup[] {
  const stated = settings.cluster?.platform;
  const lookups = listLookupsOn(settings, stated ? [stated, DNS_ON_NODES] : PLATFORMS, stated === 'openshift');
  return uniqueBy(lookups, ({ need }) => need).map((lookup) => ({ ...lookup, alsoTo: undefined }));
}

/** The lookups at the DNS servers of the platform that the manifests show. */
export function listLookups(resource: Resource | undefined, { config, objects }: Model): readonly DnsLookup[] {
  const platforms = findPlatforms(objects);
  const isOpenShift =
    platforms.includes('openshift') &&
    (resource ? isPlainlyOnOpenShift(resource, objects) : config.cluster?.platform !== undefined);
  return listLookupsOn(config, platforms, isOpenShift);
}

export function predictDnsFlows(from: PodGroup, model: Model): Flow[] {
  const dnsPolicy = from.template.get('spec', 'dnsPolicy').text();
  if (!mayUsePodNetwork(from) || dnsPolicy === 'None' || dnsPolicy === 'Default') return [];
  const { resource } = from;
  const evidence = getNameSpan(resource);
  const lookups = listLookups(resource, model).map(({ to, ports, need, alternatives, alsoTo }): Flow => ({
    from,
    to,
    ports,
    need,
    resource,
    evidence,
    alternatives,
    admitAs: ALL_PODS,
    alsoTo,
  }));
  return lookups.concat(predictUpstreamFlows(from, model));
}

function listLookupsOn(settings: Settings, platforms: readonly string[], isOpenShift: boolean): readonly DnsLookup[] {
  const known = LOOKUPS.get(settings) ?? new Map<string, readonly DnsLookup[]>();
  const key = isOpenShift ? 'only openshift' : platforms.join();
  const lookups = known.get(key) ?? listLookupsAt(chooseDnsServers(settings, platforms, isOpenShift));
  LOOKUPS.set(settings, known.set(key, lookups));
  return lookups;
}

function listLookupsAt({ admitted, accepted, rare }: DnsChoice): DnsLookup[] {
  const byPort = [...groupBy(admitted, ({ port }) => port).values()];
  return (['UDP', 'TCP'] as const).flatMap((protocol) =>
    byPort.map(([first, ...rest]) => ({
      to: first.endpoint,
      alsoTo: rest.length > 0 ? rest.map(({ endpoint }) => endpoint) : undefined,
      ports: PortSet.of(first.port, protocol),
      need: NEEDS[protocol],
      alternatives: accepted
        .filter((other) => other !== first)
        .map((other) => ({
          to: other.endpoint,
          alsoTo: undefined,
          ports: PortSet.of(other.port, protocol),
          isRare: rare.includes(other),
        })),
    })),
  );
}
