import { parseGoBoolean, readEnvValue } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import type { Adapter, System } from '../system';
import { ANY_CLUSTER } from './any-cluster';
import { predictCluster } from './cluster';
import { KUBERAY } from './operator';
import { USUAL_PORTS } from './ports';
import { RAY_PROFILES } from './profiles';
import { predictRayCronJob, predictRayJob } from './ray-job';
import { predictRayService } from './ray-service';
import { NODE_TYPE_LABEL, readRayCluster } from './spec';

const SWITCH = 'ENABLE_INIT_CONTAINER_INJECTION';

const predictRayCluster: Adapter = (resource, context) => {
  const cluster = readRayCluster(resource, resource.root.get('spec'), resource.name, context.objects);
  return predictCluster(cluster, { awaited: ['client', 'dashboard'] }, context).prediction;
};

export const kubeRay: System = {
  ...KUBERAY,
  admit: withWaitingInit,
  profiles: RAY_PROFILES,
  families: [ANY_CLUSTER],
  jobTypes: ANY_CLUSTER.types,
  apis: { 'ray.io': { versions: ['v1', 'v1alpha1'], hasPodTemplates: true } },
  kinds: {
    'RayCluster.ray.io': predictRayCluster,
    'RayJob.ray.io': predictRayJob,
    'RayService.ray.io': predictRayService,
    'RayCronJob.ray.io': predictRayCronJob,
  },
};

/**
 * Adds the init container in which KubeRay holds each worker until the head answers. It only matters beside a sidecar.
 */
function withWaitingInit(group: PodGroup, objects: Objects): PodGroup {
  if (!group.mesh?.sidecar || group.labels.get(NODE_TYPE_LABEL)?.value !== 'worker') return group;
  const operators = objects.listOperators(KUBERAY.id, group.resource);
  const isOff = operators
    .flatMap(({ root }) => root.get('spec', 'template', 'spec', 'containers').items())
    .some((container) => parseGoBoolean(readEnvValue(container, SWITCH) ?? '') === false);
  const advice = `KubeRay leaves that container out if its operator has ${SWITCH}=false.`;
  return isOff ? group : { ...group, waitingInit: { name: 'wait-gcs-ready', port: USUAL_PORTS['gcs-server'], advice } };
}
