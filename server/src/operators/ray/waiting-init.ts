import { envValue, goBoolean } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { KUBERAY } from './operator';
import { USUAL_PORTS } from './ports';
import { NODE_TYPE_LABEL } from './spec';

const SWITCH = 'ENABLE_INIT_CONTAINER_INJECTION';

/** KubeRay holds each worker in an init container until the head answers. That only matters beside a sidecar. */
export function withWaitingInit(group: PodGroup, objects: Objects): PodGroup {
  if (!group.mesh?.sidecar || group.labels.get(NODE_TYPE_LABEL)?.value !== 'worker') return group;
  const operators = objects.operatorsOf(KUBERAY.id, group.resource);
  const isOff = operators
    .flatMap(({ root }) => root.get('spec', 'template', 'spec', 'containers').items())
    .some((container) => goBoolean(envValue(container, SWITCH) ?? '') === false);
  const advice = `KubeRay leaves that container out if its operator has ${SWITCH}=false.`;
  return isOff ? group : { ...group, waitingInit: { name: 'wait-gcs-ready', port: USUAL_PORTS['gcs-server'], advice } };
}
