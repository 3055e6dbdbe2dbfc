import { DIALECT_TYPES, lowerPolicies } from '../../policy/dialects';
import { apiServerCalls } from '../../traffic/accounts/api-server';
import { identityFlows } from '../../traffic/accounts/cloud-identity';
import { declareAccounts } from '../../traffic/accounts/service-accounts';
import { declaredFlows } from '../../traffic/calls/declared-flows';
import { mountedCalls } from '../../traffic/calls/mounted-calls';
import { serviceCalls } from '../../traffic/calls/service-calls';
import { dnsFlows } from '../../traffic/dns/lookups';
import { destinationCalls, containerDownloads } from '../../traffic/downloads/downloads';
import { declarePlatform } from '../../traffic/platform-signs';
import { gather } from '../../util/collections';
import { withLoadBalancer } from '../ingress/load-balancers';
import { MONITOR_KINDS } from '../prometheus/monitors';
import { PROMETHEUS_KINDS } from '../prometheus/prometheus';
import { annotatedScrapeFlows } from '../prometheus/scraping';
import type { Adapter, System } from '../system';
import { WORKLOAD_KINDS } from '../workloads';
import { withReplicaTraffic } from './replica-traffic';
import { declareService, predictService } from './services';
import { WEBHOOK_KINDS } from './webhooks';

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
