/** The smallest job of every kind that is not KubeRay's. They are in namespace `ml`. */
import { deployment, object, template } from './manifests';

function volcanoJobSpec(plugins?: object, tasks: Record<string, number> = { master: 1, worker: 2 }) {
  return {
    plugins,
    tasks: Object.entries(tasks).map(([name, replicas]) => ({ name, replicas, template: template() })),
  };
}

export function volcanoJob(id: string, plugins?: object, tasks?: Record<string, number>) {
  return object('batch.volcano.sh/v1alpha1', 'Job', id, { spec: volcanoJobSpec(plugins, tasks) });
}

export function dominoCluster(kind: string, id: string, spec: object = {}) {
  return object('distributed-compute.dominodatalab.com/v1alpha1', kind, id, {
    spec: { worker: { replicas: 2 }, ...spec },
  });
}

function sparkSpec(spec: object = {}) {
  return { sparkVersion: '3.5.3', driver: { cores: 1 }, executor: { instances: 2 }, ...spec };
}

export function sparkApplication(id: string, spec?: object) {
  return object('sparkoperator.k8s.io/v1beta2', 'SparkApplication', id, { spec: sparkSpec(spec) });
}

export function trainJob(id: string, runtime: string | object, spec: object = {}) {
  const runtimeRef = typeof runtime === 'string' ? { name: runtime } : runtime;
  return object('trainer.kubeflow.org/v1alpha1', 'TrainJob', id, {
    spec: { runtimeRef, trainer: { numNodes: 3 }, ...spec },
  });
}

export const STEP = 'trainer.kubeflow.org/trainjob-ancestor-step';

export function replicatedJob(name: string, step?: string, podTemplate = template()) {
  return { name, template: { metadata: step && { labels: { [STEP]: step } }, spec: { template: podTemplate } } };
}

/** A ClusterTrainingRuntime for PyTorch. */
export function trainingRuntime(name: string, replicatedJobs = [replicatedJob('node', 'trainer')]) {
  return {
    apiVersion: 'trainer.kubeflow.org/v1alpha1',
    kind: 'ClusterTrainingRuntime',
    metadata: { name },
    spec: { mlPolicy: { numNodes: 1, torch: {} }, template: { spec: { replicatedJobs } } },
  };
}

/** Trainer's manager, as `kubeflow-system/manager`. */
export function trainerManager(args = ['--feature-gates=TrainJobStatus=true'], spec?: object, tag = 'v2.2.0') {
  const image = `ghcr.io/kubeflow/trainer/trainer-controller-manager:${tag}`;
  return deployment('kubeflow-system/manager', { image, args }, spec);
}

const REPLICA_SPECS: Record<string, string> = {
  PyTorchJob: 'pytorchReplicaSpecs',
  TFJob: 'tfReplicaSpecs',
  XGBoostJob: 'xgbReplicaSpecs',
  PaddleJob: 'paddleReplicaSpecs',
  JAXJob: 'jaxReplicaSpecs',
  MPIJob: 'mpiReplicaSpecs',
};

export function kubeflowJob(
  kind: string,
  id: string,
  counts: Record<string, number> = { Master: 1, Worker: 2 },
  { version = 'v1', container = {}, spec = {} } = {},
) {
  const replicas = Object.entries(counts).map(([type, count]) => [
    type,
    { replicas: count, template: template(undefined, container) },
  ]);
  return object(`kubeflow.org/${version}`, kind, id, {
    spec: { [REPLICA_SPECS[kind]]: Object.fromEntries(replicas), ...spec },
  });
}

export function jobSet(id: string, spec: object = {}) {
  const replicatedJobs = [replicatedJob('driver'), { ...replicatedJob('workers'), replicas: 2 }];
  return object('jobset.x-k8s.io/v1alpha2', 'JobSet', id, { spec: { replicatedJobs, ...spec } });
}

export function leaderWorkerSet(id: string, templates: object = {}) {
  return object('leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', id, {
    spec: { replicas: 2, leaderWorkerTemplate: { size: 3, workerTemplate: template(), ...templates } },
  });
}

export function daskClusterSpec(name: string, workerArgs = ['dask-worker'], spec: object = {}) {
  const selector = { 'dask.org/cluster-name': name, 'dask.org/component': 'scheduler' };
  const ports = [{ name: 'tcp-comm', port: 8786 }];
  return {
    scheduler: { spec: template(undefined, { args: ['dask-scheduler'] }).spec, service: { selector, ports } },
    worker: { replicas: 2, spec: template(undefined, { args: workerArgs }).spec },
    ...spec,
  };
}

export function dask(kind: string, id: string, spec: object) {
  return object('kubernetes.dask.org/v1', kind, id, { spec });
}

export function flinkDeployment(id: string, spec: object = {}) {
  const job = { jarURI: 'local:///opt/job.jar', parallelism: 4 };
  return object('flink.apache.org/v1beta1', 'FlinkDeployment', id, { spec: { image: 'flink:1.20', job, ...spec } });
}

export function argo(kind: string, id: string, spec: object) {
  return object('argoproj.io/v1alpha1', kind, id, { spec });
}

const DAEMON_AND_CLIENT = {
  entrypoint: 'main',
  templates: [
    {
      name: 'main',
      steps: [
        [{ name: 'db', template: 'server' }],
        [{ name: 'load', template: 'client', arguments: { parameters: [{ name: 'ip', value: '{{steps.db.ip}}' }] } }],
      ],
    },
    { name: 'server', daemon: true, container: { image: 'example.com/db:1' } },
    { name: 'client', container: { image: 'example.com/load:1' } },
  ],
};

const OWN_POLICY_OFF = { svc: ['--disable-network-policy'] };
const POLICIES_OFF = { networkPolicy: { enabled: false } };

/**
 * One resource named `demo` of each kind, which needs no other object. Where an operator can be told to create no
 * policy it is, so that the generated ones have to do all the work.
 */
export const JOB_FIXTURES: Record<string, ReturnType<typeof object>> = {
  'Volcano Job': volcanoJob('demo', { ...OWN_POLICY_OFF, pytorch: [] }),
  'Volcano Job with MPI': volcanoJob('demo', { ...OWN_POLICY_OFF, mpi: [] }),
  'Volcano Job with TensorFlow': volcanoJob('demo', { ...OWN_POLICY_OFF, tensorflow: [] }, { ps: 1, worker: 2 }),
  'Volcano Job with Ray': volcanoJob('demo', { ...OWN_POLICY_OFF, ray: [] }, { head: 1, worker: 2 }),
  'Volcano CronJob': object('batch.volcano.sh/v1alpha1', 'CronJob', 'demo', {
    spec: { schedule: '@daily', jobTemplate: { spec: volcanoJobSpec({ ...OWN_POLICY_OFF, pytorch: [] }) } },
  }),
  'Volcano JobTemplate': object('flow.volcano.sh/v1alpha1', 'JobTemplate', 'demo', { spec: volcanoJobSpec() }),
  'Domino RayCluster': dominoCluster('RayCluster', 'demo', POLICIES_OFF),
  'Domino SparkCluster': dominoCluster('SparkCluster', 'demo', {
    ...POLICIES_OFF,
    driver: { selector: { app: 'driver' } },
  }),
  'Domino DaskCluster': dominoCluster('DaskCluster', 'demo', POLICIES_OFF),
  'Domino MPICluster': dominoCluster('MPICluster', 'demo', { networkPolicy: { clientLabels: { app: 'launcher' } } }),
  SparkApplication: sparkApplication('demo'),
  ScheduledSparkApplication: object('sparkoperator.k8s.io/v1beta2', 'ScheduledSparkApplication', 'demo', {
    spec: { schedule: '@daily', template: sparkSpec() },
  }),
  LeaderWorkerSet: leaderWorkerSet('demo'),
  JobSet: jobSet('demo'),
  'TrainJob with PyTorch': trainJob('demo', 'torch-distributed'),
  'TrainJob with JAX': trainJob('demo', 'jax-distributed'),
  'TrainJob with XGBoost': trainJob('demo', 'xgboost-distributed'),
  'TrainJob with Flux': trainJob('demo', 'flux-distributed'),
  'TrainJob with MPI': trainJob('demo', 'deepspeed-distributed'),
  'TrainJob with initializers': trainJob('demo', 'torchtune-llama3.2-1b'),
  'TrainJob with a data cache': trainJob('demo', 'torch-distributed-with-cache', {
    initializer: { dataset: { storageUri: 'cache://sales/orders' } },
  }),
  'TrainJob with an unknown runtime': trainJob('demo', 'elsewhere'),
  TrainingRuntime: object('trainer.kubeflow.org/v1alpha1', 'TrainingRuntime', 'demo', {
    spec: trainingRuntime('demo').spec,
  }),
  PyTorchJob: kubeflowJob('PyTorchJob', 'demo'),
  TFJob: kubeflowJob('TFJob', 'demo', { Chief: 1, PS: 1, Worker: 2 }),
  XGBoostJob: kubeflowJob('XGBoostJob', 'demo'),
  PaddleJob: kubeflowJob('PaddleJob', 'demo'),
  JAXJob: kubeflowJob('JAXJob', 'demo', { Worker: 2 }),
  'MPIJob v1': kubeflowJob('MPIJob', 'demo', { Launcher: 1, Worker: 2 }),
  'MPIJob v2beta1': kubeflowJob('MPIJob', 'demo', { Launcher: 1, Worker: 2 }, { version: 'v2beta1' }),
  'Dask DaskCluster': dask('DaskCluster', 'demo', daskClusterSpec('demo')),
  DaskJob: dask('DaskJob', 'demo', { job: { spec: template().spec }, cluster: { spec: daskClusterSpec('demo') } }),
  FlinkDeployment: flinkDeployment('demo'),
  FlinkBlueGreenDeployment: object('flink.apache.org/v1beta1', 'FlinkBlueGreenDeployment', 'demo', {
    spec: { template: { spec: { image: 'flink:1.20', mode: 'standalone' } } },
  }),
  Workflow: argo('Workflow', 'demo', DAEMON_AND_CLIENT),
  CronWorkflow: argo('CronWorkflow', 'demo', { schedules: ['@daily'], workflowSpec: DAEMON_AND_CLIENT }),
  WorkflowTemplate: argo('WorkflowTemplate', 'demo', DAEMON_AND_CLIENT),
  Notebook: object('kubeflow.org/v1', 'Notebook', 'demo', { spec: { template: template() } }),
};
