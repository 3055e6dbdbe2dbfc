import { kubernetes } from './core/kubernetes';
import { routes } from './core/routes';
import { domino } from './domino/domino';
import { istio } from './istio/istio';
import { trainer } from './kubeflow/trainer';
import { codeFlare } from './ray/app-wrapper';
import { kubeRay } from './ray/kuberay';
import { spark } from './spark/spark';
import type { System } from './system';
import { volcano } from './volcano/volcano';

export const SYSTEMS: readonly System[] = [
  // Kubernetes and its add-ons
  kubernetes,
  istio,
  routes,

  // Ray
  kubeRay,
  codeFlare,

  // Kubeflow
  trainer,

  // Other job systems
  domino,
  spark,
  volcano,
];
