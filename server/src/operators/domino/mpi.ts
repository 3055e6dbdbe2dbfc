import { PortSet } from '../../kubernetes/ports';
import { makeAddedPort } from '../../model/pod-groups';
import { makeDerivedService } from '../../model/services';
import { predictCollectiveFlows } from '../frameworks/job-traffic';
import {
  listGlobalThenOwnLabels,
  predictClientFlows,
  predictRolePods,
  predictRoleService,
  type Predictor,
} from './cluster';
import { makeOpenRule, makePeer, predictClusterPolicy } from './policies';

const LAUNCHING = {
  reason: 'The launcher starts the workers over ssh, and then they talk on ports that the kernel picks.',
  consequence: 'the job hangs or fails',
};

/** Predicts an MPICluster. Its launcher is a client, and with no client labels every pod of the namespace is one. */
export const predictMpi: Predictor = (cluster, context) => {
  const { resource, prefix, labels, clientLabels } = cluster;
  const ports = [makeAddedPort('tcp-ssh', 2222), makeAddedPort('tcp-rsync', 2223)];
  const worker = predictRolePods(
    cluster,
    { role: 'worker', labels: listGlobalThenOwnLabels(cluster, 'worker'), ports },
    context,
  );
  const launcherService = makeDerivedService(resource, `${prefix}-client`, clientLabels, { headless: true });
  return {
    pods: [worker],
    services: [predictRoleService(cluster, worker), ...(Object.keys(clientLabels).length > 0 ? [launcherService] : [])],
    policies: [
      predictClusterPolicy(cluster, 'worker', labels, [makeOpenRule([makePeer(labels), makePeer(clientLabels)])]),
      predictClusterPolicy(cluster, 'client', clientLabels, [makeOpenRule([makePeer(labels)])]),
    ],
    flows: (launchers) => [
      ...predictCollectiveFlows([worker], 'warning'),
      ...predictClientFlows(cluster, [launchers, [worker]], PortSet.ALL_TCP, LAUNCHING),
      ...predictClientFlows(cluster, [[worker], launchers], PortSet.ALL_TCP, LAUNCHING),
    ],
  };
};
