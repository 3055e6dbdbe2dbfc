import type { Config } from '../config/schema';
import { kubernetes } from './core/kubernetes';
import { routes } from './core/routes';
import { describedSystem } from './described/system';
import { domino } from './domino/domino';
import { istio } from './istio/istio';
import { jobSet } from './kubeflow/job-set';
import { mpiOperator } from './kubeflow/mpi-job';
import { notebooks, profiles } from './kubeflow/platform';
import { trainer } from './kubeflow/trainer/trainer';
import { trainingOperator } from './kubeflow/training-operator';
import { kueue } from './kueue/kueue';
import { leaderWorkerSet } from './leader-worker-set';
import { openShiftTemplates } from './openshift-template';
import { codeFlare } from './ray/app-wrapper';
import { kubeRay } from './ray/kuberay';
import { spark } from './spark/spark';
import type { System } from './system';
import { volcano } from './volcano/volcano';

const BUILT_IN: readonly System[] = [
  // Kubernetes and its add-ons
  kubernetes,
  istio,
  routes,
  openShiftTemplates,

  // Ray
  kubeRay,
  codeFlare,

  // Kubeflow
  trainer,
  trainingOperator,
  mpiOperator,
  jobSet,
  notebooks,
  profiles,

  // Other job systems
  domino,
  leaderWorkerSet,
  kueue,
  spark,
  volcano,
];

/** A team's own descriptions come last, and so replace a built-in adapter for the same kind. */
export function systemsFor({ operators = {} }: Config): System[] {
  return [...BUILT_IN, ...Object.entries(operators).map(([id, description]) => describedSystem(id, description))];
}
