import { nameSpan, type Resource } from '../../manifests/resource';
import { doubtsAbout } from '../../manifests/unknown';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { isForMetrics, readService, UDP_SERVICE, unknownServicePorts, type Service } from '../../model/services';
import { DIALECT_TYPES, lowerPolicies } from '../../policy/dialects';
import { apiServerCalls } from '../../traffic/accounts/api-server';
import { identityFlows } from '../../traffic/accounts/cloud-identity';
import { declareAccounts } from '../../traffic/accounts/service-accounts';
import { backendsAt } from '../../traffic/backends';
import { declaredFlows } from '../../traffic/calls/declared-flows';
import { mountedCalls } from '../../traffic/calls/mounted-calls';
import { serviceCalls } from '../../traffic/calls/service-calls';
import { dnsFlows } from '../../traffic/dns/lookups';
import { containerDownloads, destinationCalls } from '../../traffic/downloads/downloads';
import { declarePlatform } from '../../traffic/platform-signs';
import { gather } from '../../util/collections';
import { withLoadBalancer } from '../ingress/load-balancers';
import { MONITOR_KINDS } from '../prometheus/monitors';
import { PROMETHEUS_KINDS } from '../prometheus/prometheus';
import { annotatedScrapeFlows, scrapeFlows } from '../prometheus/scraping';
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
    doubts: doubtsAbout(unknownServicePorts(resource.root.get('spec', 'ports')), resource),
    flows: (model) => metricsFlows(service, model),
  };
};

const policies: Adapter = (resource, { objects }) => ({ policies: lowerPolicies(resource, objects) });

const POLICY_KINDS: Readonly<Record<string, Adapter>> = Object.fromEntries(
  DIALECT_TYPES.map((type) => [type, policies]),
);

const NEEDS_OF_ANY_POD = [
  dnsFlows,
  serviceCalls,
  mountedCalls,
  containerDownloads,
  destinationCalls,
  apiServerCalls,
  identityFlows,
  annotatedScrapeFlows,
  declaredFlows,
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
  flowsOf: (group, model) => gather(NEEDS_OF_ANY_POD, (flowsOf) => flowsOf(group, model)),
};

function declareService({ kind, root }: Resource, { signs }: Objects): void {
  const ports = kind === 'Service' ? root.get('spec', 'ports').items() : undefined;
  if (ports?.some((port) => port.get('protocol').text() === 'UDP')) signs.add(UDP_SERVICE);
}

/** Someone who writes a Service with a metrics port means it to be scraped. */
function metricsFlows(service: Service, model: Model): Flow[] {
  const { resource, ports } = service;
  return ports
    .filter((port) => isForMetrics(service, port))
    .flatMap((port) =>
      backendsAt(service, port, model).flatMap((backend) =>
        scrapeFlows(resource, backend.group, backend.ports, port.field?.span ?? nameSpan(resource), model),
      ),
    );
}
