/** The Dask operator. Domino's DaskCluster is in another API group. */
import type { Conditional } from '../../config/operator-values';
import type { Description, FlowDescription, PodsDescription } from '../../config/operators';
import { defineFamilies } from '../described/family';
import { defineSystem } from '../described/system';
import type { System } from '../system';

const GROUP = 'kubernetes.dask.org';
const CLUSTER_NAME = 'dask.org/cluster-name';
const COMPONENT = 'dask.org/component';
const WORKER_GROUP = 'dask.org/workergroup-name';
const NO_SIDECAR = { 'sidecar.istio.io/inject': 'false' };
const OF_DEPLOYMENT = { 'pod-template-hash': '$(hash)' };

const SCHEDULER_PORT = '$(flag.port:8786)';
const DASHBOARD_PORT = '$(flag.dashboard-address:8787)';
const WORKER_PORT = '$(flag.worker-port|flag.listen-address:random)';
const USES_TLS = { 'flag.tls-cert': { exists: true } };

const COMMON = {
  name: 'Dask',
  versions: ['v1'],
  operator: {
    image: 'dask-kubernetes-operator',
    labels: { 'app.kubernetes.io/name': 'dask-kubernetes-operator' },
    namespaces: ['dask-operator'],
  },
};

const POLLING = {
  from: 'operator',
  to: 'scheduler',
  ports: [DASHBOARD_PORT, SCHEDULER_PORT],
  reason: 'The operator asks the scheduler which workers to add or retire, and whether it is idle.',
};

/** @param holders The objects whose labels the operator hands down, the outermost first. */
function describePodsAt(path: string, holders: readonly string[]): PodsDescription {
  const metadata = ['metadata', ...[...holders, path].map((holder) => `${holder}.metadata`)];
  return {
    podSpec: `${path}.spec`,
    labelsFrom: metadata.map((each) => `${each}.labels`),
    annotationsFrom: metadata.map((each) => `${each}.annotations`),
  };
}

const WORKER_FLOWS: readonly FlowDescription[] = [
  {
    from: 'worker',
    to: 'scheduler',
    ports: [SCHEDULER_PORT],
    reason: 'Workers register with the scheduler.',
    consequence: 'no worker joins',
  },
  {
    from: 'scheduler',
    to: 'worker',
    ports: [WORKER_PORT],
    reason: 'The scheduler collects results from the workers.',
    consequence: 'results cannot be collected',
  },
  {
    from: 'scheduler',
    to: 'worker',
    ports: ['$(flag.nanny-port:random)'],
    unless: { 'flag.no-nanny': { exists: true } },
    severity: 'info',
    reason: 'The scheduler restarts a worker through its nanny.',
    consequence: 'workers cannot be restarted',
  },
  { from: 'worker', to: 'worker', ...describeFetching('info') },
];

function describeFetching(
  severity: 'error' | 'info',
  condition: Conditional = {},
): Omit<FlowDescription, 'from' | 'to'> {
  const consequence =
    severity === 'error' ? 'tasks wait for their inputs' : 'tasks would wait once there are two workers';
  return { ports: [WORKER_PORT], severity, reason: 'Workers fetch data from each other.', consequence, ...condition };
}

function describeCluster(
  kind: string,
  spec: string,
  holders: readonly string[],
): Required<Pick<Description, 'flows'>> & Description {
  const scheduler = { name: 'tcp-comm', port: SCHEDULER_PORT, title: 'the Dask scheduler' };
  // The runner of a DaskJob is its only client.
  const purpose = kind === 'DaskJob' ? 'serving' : 'client';
  const isTimed = { [`${spec}.idleTimeout`]: { above: 0 } };
  return {
    ...COMMON,
    kind: `${kind}.${GROUP}`,
    labels: { [CLUSTER_NAME]: '$(name)', ...NO_SIDECAR },
    pods: {
      scheduler: {
        ...describePodsAt(`${spec}.scheduler`, holders),
        replicas: 1,
        labels: { [COMPONENT]: 'scheduler', ...OF_DEPLOYMENT },
        ports: [
          { ...scheduler, purpose, runsCode: true, unless: USES_TLS },
          { ...scheduler, purpose, when: USES_TLS },
          { name: 'http-dashboard', port: DASHBOARD_PORT, title: 'the Dask dashboard', purpose: 'serving' },
        ],
      },
      // Clients and autoscalers change the number of workers, so there may always be several.
      worker: {
        ...describePodsAt(`${spec}.worker`, holders),
        labels: { [COMPONENT]: 'worker', [WORKER_GROUP]: '$(name)-default', ...OF_DEPLOYMENT },
      },
    },
    services: [{ name: '$(name)-scheduler', spec: `${spec}.scheduler.service` }],
    flows: [
      {
        from: 'worker',
        to: 'worker',
        ...describeFetching('error', { when: { [`${spec}.worker.replicas`]: { above: 1 } } }),
      },
      ...WORKER_FLOWS,
      { ...POLLING, when: isTimed, severity: 'warning', consequence: 'the idle cluster is never deleted' },
      { ...POLLING, unless: isTimed, severity: 'info', consequence: 'scaling down loses the data of workers' },
    ],
  };
}

const CLUSTER = describeCluster('DaskCluster', 'spec', []);
const JOB_CLUSTER = describeCluster('DaskJob', 'spec.cluster.spec', ['spec.cluster']);

const JOB: Description = {
  ...JOB_CLUSTER,
  pods: {
    ...JOB_CLUSTER.pods,
    runner: { ...describePodsAt('spec.job', []), replicas: 1, labels: { [COMPONENT]: 'job-runner' } },
  },
  flows: [
    ...JOB_CLUSTER.flows,
    {
      from: 'runner',
      to: 'scheduler',
      ports: [SCHEDULER_PORT],
      reason: 'The runner submits its work to the scheduler.',
      consequence: 'the job never starts',
    },
  ],
};

const describeClusterLabels = (component: string): { labels: Record<string, string> } => ({
  labels: { [CLUSTER_NAME]: '$(spec.cluster)', [COMPONENT]: component },
});

const WORKERS: Description = {
  ...COMMON,
  kind: `DaskWorkerGroup.${GROUP}`,
  labels: { [WORKER_GROUP]: '$(name)', [CLUSTER_NAME]: '$(spec.cluster)', ...NO_SIDECAR },
  pods: { worker: { ...describePodsAt('spec.worker', []), labels: { [COMPONENT]: 'worker', ...OF_DEPLOYMENT } } },
  neighbours: { scheduler: describeClusterLabels('scheduler'), others: describeClusterLabels('worker') },
  flows: [
    ...WORKER_FLOWS,
    { from: 'others', to: 'worker', ...describeFetching('error') },
    { from: 'worker', to: 'others', ...describeFetching('error') },
    { from: 'worker', to: 'worker', ...describeFetching('error', { when: { 'spec.worker.replicas': { above: 1 } } }) },
  ],
};

const AUTOSCALER: Description = {
  ...COMMON,
  kind: `DaskAutoscaler.${GROUP}`,
  job: false,
  pods: {},
  neighbours: { scheduler: describeClusterLabels('scheduler') },
  flows: [{ ...POLLING, ports: [DASHBOARD_PORT], consequence: 'the cluster does not scale' }],
};

const described = defineSystem('dask', CLUSTER, JOB, WORKERS, AUTOSCALER);

export const dask: System = {
  ...described,
  families: [
    ...defineFamilies(described, CLUSTER, { noun: 'Dask cluster', alsoFor: [WORKERS.kind] }),
    ...defineFamilies(described, JOB, {
      caveat: 'A DaskJob has the labels of a DaskCluster, so they cover those too.',
    }),
  ],
};
