import { PortSet } from '../../kubernetes/ports';
import { matches } from '../../kubernetes/selector';
import { nameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { DNS_SERVERS, type DnsServer } from '../../model/platform';
import { selectionsOf } from '../../model/selections';

const REASON = 'Pods look up names in cluster DNS.';
const NEEDS = {
  UDP: { kind: 'dns', severity: 'error', reason: REASON, consequence: 'no name resolves' },
  TCP: { kind: 'dns', severity: 'warning', reason: REASON, consequence: 'lookups with long answers fail' },
} satisfies Record<string, Need>;

/** Unless the configuration says where DNS is, reaching it on any known platform will do. */
export function dnsFlows(group: PodGroup, model: Model): Flow[] {
  const dnsPolicy = group.template.get('spec', 'dnsPolicy').text();
  if (group.hostNetwork || dnsPolicy === 'None' || dnsPolicy === 'Default') return [];
  const [server, ...others] = dnsServersFor(group, model);
  if (!server) return [];
  return (['UDP', 'TCP'] as const).map((protocol) => ({
    from: group,
    to: server.endpoint,
    ports: PortSet.of(server.port, protocol),
    need: NEEDS[protocol],
    resource: group.resource,
    evidence: nameSpan(group.resource),
    get alternatives() {
      return others.map(({ endpoint, port }) => ({ from: group, to: endpoint, ports: PortSet.of(port, protocol) }));
    },
  }));
}

/** The likeliest first: the one that an egress rule already names, else the most common. */
function dnsServersFor(group: PodGroup, model: Model): readonly DnsServer[] {
  const configured = model.config.cluster?.dns;
  if (configured) return DNS_SERVERS.filter(({ platform }) => platform === configured);
  const scopes = model
    .policiesOn(group)
    .filter((policy) => policy.kind === 'network' && policy.egress)
    .flatMap(selectionsOf)
    .flatMap(({ scope, within }) => (typeof scope !== 'string' && within?.direction === 'egress' ? [scope] : []))
    .filter(({ requirements }) => requirements.some(({ operator }) => operator === 'In'));
  if (scopes.length === 0) return DNS_SERVERS;
  const isNamed = ({ endpoint }: DnsServer): boolean =>
    endpoint.kind === 'pods' &&
    scopes.some((scope) => matches(scope, model.objects.namespaceLabels(endpoint.namespace)) === 'yes');
  return DNS_SERVERS.toSorted((a, b) => Number(isNamed(b)) - Number(isNamed(a)));
}
