/** Two operators serve MPIJob, with other labels and another way to start the workers. The version tells which. */
import type { Description } from '../../config/operators';
import { toLabelMap } from '../../kubernetes/labels';
import { defineFamilies } from '../described/family';
import { defineAdapter } from '../described/system';
import type { System } from '../system';
import { listJobLabels } from '../workloads';
import { describeReplicas, JOB_ROLE, REPLICA_INDEX, REPLICA_TYPE } from './replicas';
import { TRAINING_OPERATOR } from './training-operator';

const SPECS = 'mpiReplicaSpecs';
const IS_LAUNCHER = { role: 'launcher' };
const LAUNCHER_WORKS = { 'spec.runLauncherAsWorker': true };

const OVER_EXEC: Description = {
  ...describeReplicas('MPIJob', 'mpijob-controller', SPECS, {
    labels: { [REPLICA_TYPE]: '$(role)' },
    variants: [
      { when: IS_LAUNCHER, labels: { [JOB_ROLE]: 'master' } },
      { unless: IS_LAUNCHER, labels: { [REPLICA_INDEX]: '$(ordinal)' } },
    ],
  }),
  name: TRAINING_OPERATOR,
  traffic: [{ shape: 'mpi' }],
  flows: [
    {
      from: 'replica/launcher',
      to: 'api-server',
      reason: 'The launcher starts the workers with kubectl exec.',
      consequence: 'no worker process starts',
    },
  ],
};

const OVER_SSH: Description = {
  ...describeReplicas('MPIJob', 'mpi-operator', SPECS, {
    labels: { [JOB_ROLE]: '$(role)' },
    variants: [
      { when: IS_LAUNCHER, labels: toLabelMap(listJobLabels('$(name)-launcher')) },
      { when: { ...IS_LAUNCHER, ...LAUNCHER_WORKS }, labels: { [REPLICA_INDEX]: '0' } },
      { unless: IS_LAUNCHER, labels: { [REPLICA_INDEX]: '$(ordinal)' } },
      { when: LAUNCHER_WORKS, unless: IS_LAUNCHER, labels: { [REPLICA_INDEX]: '$(nonzero)' } },
    ],
  }),
  name: 'the MPI Operator',
  services: [{ name: '$(name)', headless: true, ports: [] }],
  traffic: [{ shape: 'mpi', leader: 'replica/launcher', ports: [22, 2222] }],
};

const MPI = {
  id: 'mpi-operator',
  name: 'MPI',
  operator: { image: /\/mpi-operator([:@]|$)/, labels: { app: 'mpi-operator' } },
};

const [overExec, overSsh] = [defineAdapter(MPI, OVER_EXEC), defineAdapter(MPI, OVER_SSH)];

export const mpiOperator: System = {
  ...MPI,
  kinds: {
    [OVER_SSH.kind]: (resource, context) => (resource.version.startsWith('v1') ? overExec : overSsh)(resource, context),
  },
  jobTypes: [OVER_SSH.kind],
  families: defineFamilies(MPI, OVER_SSH, { others: [OVER_EXEC] }),
};
