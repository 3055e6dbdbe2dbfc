import { PortSet } from '../../kubernetes/ports';
import { addedPort } from '../../model/pod-groups';
import { derivedService } from '../../model/services';
import { collectiveFlows } from '../frameworks/job-traffic';
import { clientFlows, globalThenOwnLabels, rolePods, roleService, type Predictor } from './cluster';
import { clusterPolicy, openRule, peer } from './policies';

const LAUNCHING = {
  reason: 'The launcher starts the workers over ssh, and then they talk on ports that the kernel picks.',
  consequence: 'the job hangs or fails',
};

/** The launcher is a client. With no client labels, the policies take every pod of the namespace for one. */
export const predictMpi: Predictor = (cluster, context) => {
  const { resource, prefix, labels, clientLabels } = cluster;
  const ports = [addedPort('tcp-ssh', 2222), addedPort('tcp-rsync', 2223)];
  const worker = rolePods(cluster, { role: 'worker', labels: globalThenOwnLabels(cluster, 'worker'), ports }, context);
  const launcherService = derivedService(resource, `${prefix}-client`, clientLabels, { headless: true });
  return {
    pods: [worker],
    services: [roleService(cluster, worker), ...(Object.keys(clientLabels).length > 0 ? [launcherService] : [])],
    policies: [
      clusterPolicy(cluster, 'worker', labels, [openRule([peer(labels), peer(clientLabels)])]),
      clusterPolicy(cluster, 'client', clientLabels, [openRule([peer(labels)])]),
    ],
    flows: (launchers) => [
      ...collectiveFlows([worker], 'warning'),
      ...clientFlows(cluster, [launchers, [worker]], PortSet.ALL_TCP, LAUNCHING),
      ...clientFlows(cluster, [[worker], launchers], PortSet.ALL_TCP, LAUNCHING),
    ],
  };
};
