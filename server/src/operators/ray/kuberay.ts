import type { Adapter, System } from '../system';
import { predictCluster } from './cluster';
import { KUBERAY } from './operator';

const rayCluster: Adapter = (resource, context) =>
  predictCluster({ resource, spec: resource.root.get('spec'), name: resource.name }, context);

export const kubeRay: System = { ...KUBERAY, kinds: { 'RayCluster.ray.io': rayCluster } };
