import { getNameSpan, type Resource } from '../../manifests/resource';
import { doubtUnknowns } from '../../manifests/unknown';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { isForMetrics, listUnknownServicePorts, readService, UDP_SERVICE, type Service } from '../../model/services';
import { DIALECT_TYPES, lowerPolicies } from '../../policy/dialects';
import { predictApiServerCalls } from '../../traffic/accounts/api-server';
import { predictIdentityFlows } from '../../traffic/accounts/cloud-identity';
import { declareAccounts } from '../../traffic/accounts/service-accounts';
import { listBackendsAt } from '../../traffic/backends';
import { predictDeclaredFlows } from '../../traffic/calls/declared-flows';
import { predictMountedCalls } from '../../traffic/calls/mounted-calls';
import { predictServiceCalls } from '../../traffic/calls/service-calls';
import { predictDnsFlows } from '../../traffic/dns/lookups';
import { predictContainerDownloads, predictDestinationCalls } from '../../traffic/downloads/downloads';
import { declarePlatform } from '../../traffic/platform-signs';
import { gather } from '../../util/collections';
import { withLoadBalancer } from '../ingress/load-balancers';
import { MONITOR_KINDS } from '../prometheus/monitors';
import { PROMETHEUS_KINDS } from '../prometheus/prometheus';
import { predictAnnotatedScrapeFlows, predictScrapeFlows } from '../prometheus/scraping';
import type { Adapter, System } from '../system';
import { WORKLOAD_KINDS } from '../workloads';
import { withReplicaTraffic } from './replica-traffic';
import { WEBHOOK_KINDS } from './webhooks';

const predictService: Adapter = (resource) => {
  const service = readService(resource);
  const { selector: podSelector, namespace: scope } = service;
  return {
    services: [service],
    selections: podSelector ? [{ resource, podSelector, scope, use: 'service' }] : [],
    doubts: doubtUnknowns(listUnknownServicePorts(resource.root.get('spec', 'ports')), resource),
    flows: (model) => predictMetricsFlows(service, model),
  };
};

const predictPolicies: Adapter = (resource, { objects }) => ({ policies: lowerPolicies(resource, objects) });

const POLICY_KINDS: Readonly<Record<string, Adapter>> = Object.fromEntries(
  DIALECT_TYPES.map((type) => [type, predictPolicies]),
);

const NEEDS_OF_ANY_POD = [
  predictDnsFlows,
  predictServiceCalls,
  predictMountedCalls,
  predictContainerDownloads,
  predictDestinationCalls,
  predictApiServerCalls,
  predictIdentityFlows,
  predictAnnotatedScrapeFlows,
  predictDeclaredFlows,
];

/** Kubernetes itself, and the policy kinds of network plugins. */
export const kubernetes: System = {
  id: 'kubernetes',
  name: 'Kubernetes',
  kinds: {
    ...WORKLOAD_KINDS,
    ...POLICY_KINDS,
    ...WEBHOOK_KINDS,
    ...MONITOR_KINDS,
    ...PROMETHEUS_KINDS,
    Service: withLoadBalancer(withReplicaTraffic(predictService)),
  },
  declare(resource, objects) {
    declareAccounts(resource, objects);
    declarePlatform(resource, objects);
    declareService(resource, objects);
  },
  predictPodFlows: (group, model) => gather(NEEDS_OF_ANY_POD, (predictPodFlows) => predictPodFlows(group, model)),
};

function declareService({ kind, root }: Resource, { signs }: Objects): void {
  const ports = kind === 'Service' ? root.get('spec', 'ports').items() : undefined;
  if (ports?.some((port) => port.get('protocol').text() === 'UDP')) signs.add(UDP_SERVICE);
}

/** The flows from a scraper to a Service's metrics ports. Whoever writes such a port means it to be scraped. */
function predictMetricsFlows(service: Service, model: Model): Flow[] {
  const { resource, ports } = service;
  return ports
    .filter((port) => isForMetrics(service, port))
    .flatMap((port) =>
      listBackendsAt(service, port, model).flatMap((backend) =>
        predictScrapeFlows(resource, backend.group, backend.ports, port.field?.span ?? getNameSpan(resource), model),
      ),
    );
}
