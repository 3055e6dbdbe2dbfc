import type { Config } from '../config/schema';
import { argo } from './argo/argo';
import { batchJobs } from './batch-jobs';
import { dask } from './dask/dask';
import { defineSystem } from './described/system';
import { domino } from './domino/domino';
import { flink } from './flink/flink';
import { routes } from './ingress/routes';
import { istio } from './istio/istio';
import { jobSet } from './kubeflow/job-set';
import { mpiOperator } from './kubeflow/mpi-job';
import { notebooks, profiles } from './kubeflow/platform';
import { trainer } from './kubeflow/trainer/trainer';
import { trainingOperator } from './kubeflow/training-operator';
import { kubernetes } from './kubernetes/kubernetes';
import { kueue } from './kueue';
import { leaderWorkerSet } from './leader-worker-set';
import { openShiftTemplates } from './openshift-template';
import { codeFlare } from './ray/app-wrapper';
import { kubeRay } from './ray/kuberay';
import { spark } from './spark/spark';
import { standaloneFlink } from './standalone/flink';
import { standaloneJupyter } from './standalone/jupyter';
import { standaloneSpark } from './standalone/spark';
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
  batchJobs,
  argo,
  dask,
  domino,
  flink,
  leaderWorkerSet,
  kueue,
  spark,
  volcano,

  // Clusters and servers that are plain workloads
  standaloneFlink,
  standaloneJupyter,
  standaloneSpark,
];

const WITH_DESCRIBED = new WeakMap<object, readonly System[]>();

/** Every system. A team's own descriptions come last, and so replace a built-in adapter for the same kind. */
export function listSystemsFor({ operators }: Config): readonly System[] {
  if (!operators) return BUILT_IN;
  const systems = WITH_DESCRIBED.get(operators) ?? [
    ...BUILT_IN,
    ...Object.entries(operators).map(([id, description]) => defineSystem(id, description)),
  ];
  WITH_DESCRIBED.set(operators, systems);
  return systems;
}
