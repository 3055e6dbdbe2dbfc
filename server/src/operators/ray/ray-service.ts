import { PortSet } from '../../kubernetes/ports';
import { RANDOM } from '../../manifests/placeholders';
import { doubtUnknowns } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Adapter } from '../system';
import { predictCluster, type PredictedCluster } from './cluster';
import { isHeadExcludedFromServe } from './pods';
import { getDashboardPort, listAgentPorts, predictPollingFlows } from './polling';
import { findNamedPort, getServeConfig, USUAL_PORTS } from './ports';
import { findDashboardProblems } from './problems';
import { predictApplicationFlows } from './programs';
import { deploysThroughAgent } from './releases';
import { listServeEnvironments, predictRuntimeEnvFlows } from './runtime-env';
import { readRayCluster, type RayCluster } from './spec';

const DEPLOYING = {
  severity: 'error',
  reason: 'KubeRay deploys the Serve applications through the dashboard.',
  consequence: 'the applications are never deployed',
} as const;
const DEPLOYING_THROUGH_AGENT = {
  ...DEPLOYING,
  reason: 'KubeRay 1.0 deploys the Serve applications through the dashboard agent.',
} as const;
const HEALTH_CHECK = {
  severity: 'warning',
  reason: 'KubeRay checks the health of Ray Serve on the head.',
  consequence: 'the head gets no requests',
} as const;

const WORKER_HEALTH_CHECK = {
  severity: 'warning',
  reason: 'KubeRay 1.0 checks the health of Ray Serve on every node.',
  consequence: 'those workers get no requests',
} as const;

export const predictRayService: Adapter = (resource, context) => {
  const spec = resource.root.get('spec', 'rayClusterConfig');
  const cluster = readRayCluster(resource, spec, `${resource.name}-${RANDOM}`, context.objects);
  const predicted = predictCluster(cluster, { owner: resource.name }, context);
  const { nodes, services, prediction } = predicted;
  const problems = deploysThroughAgent(cluster) ? [] : findDashboardProblems(cluster, services.head);
  return {
    ...prediction,
    doubts: [...prediction.doubts, ...doubtUnknowns([isHeadExcludedFromServe(cluster)], resource)],
    problems: [...prediction.problems, ...problems],
    flows: (model) => [
      ...prediction.flows(model),
      ...predictDeploymentFlows(cluster, predicted, model),
      ...predictHealthCheckFlows(cluster, nodes, model),
      ...listServeEnvironments(getServeConfig(cluster)).flatMap((environment) =>
        predictRuntimeEnvFlows(environment, nodes, model),
      ),
      ...predictApplicationFlows(getServeConfig(cluster), nodes, model),
    ],
  };
};

function predictDeploymentFlows(cluster: RayCluster, { head, services }: PredictedCluster, model: Model): Flow[] {
  const { resource } = cluster;
  if (!deploysThroughAgent(cluster))
    return predictPollingFlows(resource, getDashboardPort(cluster, head, services.head), DEPLOYING, model);
  return listAgentPorts(head, services.head).flatMap((agent) =>
    predictPollingFlows(resource, agent, DEPLOYING_THROUGH_AGENT, model),
  );
}

function predictHealthCheckFlows(cluster: RayCluster, nodes: readonly PodGroup[], model: Model): Flow[] {
  // With no worker to serve in its place, a head that gets no requests takes the service down.
  const ofHead = nodes.length > 1 ? HEALTH_CHECK : ({ ...HEALTH_CHECK, severity: 'error' } as const);
  return [cluster.head, ...cluster.workers].flatMap((node, at) => {
    const [to, isHead] = [nodes[at], node.type === 'head'];
    const isChecked = isHead ? isHeadExcludedFromServe(cluster) === false : deploysThroughAgent(cluster);
    if (!to || !isChecked) return [];
    const ports = PortSet.of(findNamedPort(node, 'serve') ?? USUAL_PORTS.serve);
    return predictPollingFlows(cluster.resource, { to, ports }, isHead ? ofHead : WORKER_HEALTH_CHECK, model);
  });
}
