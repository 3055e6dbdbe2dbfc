/** The smallest job of every kind that is not KubeRay's, each with more than one pod. They are in namespace `ml`. */
import { object, template } from './manifests';

export function volcanoJobSpec(plugins?: object, tasks: Record<string, number> = { master: 1, worker: 2 }) {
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
};
