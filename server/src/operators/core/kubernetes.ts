import type { System } from '../system';
import { controllerFlows } from './controllers';
import { dnsFlows } from './dns';
import { destinationCalls, jobDownloads } from './downloads';
import { withLoadBalancer } from './load-balancers';
import { MONITOR_KINDS } from './monitors';
import { POLICY_KINDS } from './policies';
import { serviceCalls } from './service-calls';
import { predictService } from './services';
import { WEBHOOK_KINDS } from './webhooks';
import { WORKLOAD_KINDS } from './workloads';

/** Kubernetes itself, and the policy kinds of network plugins. */
export const kubernetes: System = {
  id: 'kubernetes',
  name: 'Kubernetes',
  kinds: {
    ...WORKLOAD_KINDS,
    ...POLICY_KINDS,
    ...WEBHOOK_KINDS,
    ...MONITOR_KINDS,
    Service: withLoadBalancer(predictService),
  },
  flowsOf: (group, model) =>
    [dnsFlows, serviceCalls, jobDownloads, destinationCalls, controllerFlows].flatMap((flowsOf) =>
      flowsOf(group, model),
    ),
};
