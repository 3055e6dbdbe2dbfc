import { kubernetes } from './core/kubernetes';
import { trainer } from './kubeflow/trainer';
import { kubeRay } from './ray/kuberay';
import type { System } from './system';

export const SYSTEMS: readonly System[] = [
  // Kubernetes and its add-ons
  kubernetes,

  // Ray
  kubeRay,

  // Kubeflow
  trainer,
];
