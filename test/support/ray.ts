/** Ray resources and their operators, beyond the plain cluster in `manifests.ts`. */
import { object, rayCluster, rayClusterSpec, template } from './manifests';
import type { Analysed } from './workspace';

export function rayJob(id: string, spec: object = {}, cluster: object = {}) {
  return object('ray.io/v1', 'RayJob', id, { spec: { rayClusterSpec: rayClusterSpec(undefined, cluster), ...spec } });
}

export function rayCronJob(id: string, job: object = {}) {
  return object('ray.io/v1', 'RayCronJob', id, { spec: { schedule: '0 3 * * *', jobTemplate: rayJob(id, job).spec } });
}

export function rayService(id: string, spec: object = {}, cluster: object = {}) {
  return object('ray.io/v1', 'RayService', id, {
    spec: { rayClusterConfig: rayClusterSpec(undefined, cluster), ...spec },
  });
}

/** The part of a cluster spec that sets the head's Ray container and other fields of its group. */
export function head(container: object = {}, group: object = {}) {
  return { headGroupSpec: { template: template(undefined, container), ...group } };
}

/** RayCluster `demo`, with more in its head's container. */
export function demoWith(container: object, spec: object = {}) {
  return rayCluster('demo', { ...head(container), ...spec });
}

export function workload(id: string, labels: Record<string, string>, container: object, spec: object = {}) {
  return object('apps/v1', 'Deployment', id, {
    spec: { selector: { matchLabels: labels }, template: template(labels, container, spec) },
  });
}

export function kubeRayOperator(container: object = {}, spec: object = {}) {
  const labels = { 'app.kubernetes.io/component': 'kuberay-operator' };
  return workload('ray-system/operator', labels, { image: 'quay.io/kuberay/operator:v1.7.0', ...container }, spec);
}

/** The flows of some kind at the pods of a group's resource, as "from > to: ports". */
export function flowsOf(analysed: Analysed, groupId: string, kind: string) {
  return analysed.model
    .listFlowsAt(analysed.group(groupId).resource)
    .filter(({ need }) => need.kind === kind)
    .map(({ from, to, ports }) => `${from.id.split('/').at(-1)} > ${to.id.split('/').at(-1)}: ${ports}`)
    .sort();
}
