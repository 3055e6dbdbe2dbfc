import { PortSet } from '../../kubernetes/ports';
import { RANDOM } from '../../manifests/placeholders';
import { doubtsAbout } from '../../manifests/unknown';
import type { Adapter } from '../system';
import { predictCluster } from './cluster';
import { dashboardObjections } from './objections';
import { isHeadExcludedFromServe } from './pods';
import { dashboardOf, pollingFlows } from './polling';
import { namedPort, serveConfigOf, USUAL_PORTS } from './ports';
import { runtimeEnvFlows, serveEnvironments } from './runtime-env';
import { readCluster } from './spec';

const DEPLOYING = {
  severity: 'error',
  reason: 'KubeRay deploys the Serve applications through the dashboard.',
  consequence: 'the applications are never deployed',
} as const;
const HEALTH_CHECK = {
  severity: 'warning',
  reason: 'KubeRay checks the health of Ray Serve on the head.',
  consequence: 'the head gets no requests',
} as const;

export const rayService: Adapter = (resource, context) => {
  const spec = resource.root.get('spec', 'rayClusterConfig');
  const cluster = readCluster(resource, spec, `${resource.name}-${RANDOM}`, context.objects);
  const { head, nodes, services, prediction } = predictCluster(cluster, { owner: resource.name }, context);
  const proxy = { to: head, ports: PortSet.of(namedPort(cluster.head, 'serve') ?? USUAL_PORTS.serve) };
  // With no worker to serve in its place, a head that gets no requests takes the service down.
  const healthCheck = nodes.length > 1 ? HEALTH_CHECK : ({ ...HEALTH_CHECK, severity: 'error' } as const);
  const isHeadExcluded = isHeadExcludedFromServe(cluster);
  return {
    ...prediction,
    doubts: [...prediction.doubts, ...doubtsAbout([isHeadExcluded], resource)],
    objections: [...prediction.objections, ...dashboardObjections(cluster, services.head)],
    flows: (model) => [
      ...prediction.flows(model),
      ...pollingFlows(resource, dashboardOf(cluster, head, services.head), DEPLOYING, model),
      ...(isHeadExcluded === false ? pollingFlows(resource, proxy, healthCheck, model) : []),
      ...serveEnvironments(serveConfigOf(cluster)).flatMap((environment) => runtimeEnvFlows(environment, nodes, model)),
    ],
  };
};
