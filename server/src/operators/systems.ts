import { kubernetes } from './core/kubernetes';
import { domino } from './domino/domino';
import { trainer } from './kubeflow/trainer';
import { kubeRay } from './ray/kuberay';
import { spark } from './spark/spark';
import type { System } from './system';
import { volcano } from './volcano/volcano';

export const SYSTEMS: readonly System[] = [
  // Kubernetes and its add-ons
  kubernetes,

  // Ray
  kubeRay,

  // Kubeflow
  trainer,

  // Other job systems
  domino,
  spark,
  volcano,
];
