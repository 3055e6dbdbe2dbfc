/** Two operators serve MPIJob, with other labels and another way to start the workers. The version tells which. */
import { addedLabels } from '../../kubernetes/labels';
import { NONZERO } from '../../manifests/placeholders';
import { nameSpan } from '../../manifests/resource';
import type { Need } from '../../model/flows';
import { derivedService } from '../../model/services';
import { collectiveFlows, mpiFlows } from '../core/job-traffic';
import { apiServerFlow } from '../core/needs';
import { jobLabels } from '../core/workloads';
import type { Adapter, System } from '../system';
import { JOB_ROLE, ownerLabels, REPLICA_INDEX, REPLICA_TYPE, replicaDraft, replicasOf } from './replicas';
import { TRAINING_OPERATOR } from './training-operator';

const MPI_OPERATOR = 'the MPI Operator';
const SPECS = 'mpiReplicaSpecs';

const EXECUTING: Omit<Need, 'kind'> = {
  severity: 'error',
  reason: 'The launcher starts the workers with kubectl exec.',
  consequence: 'no worker process starts',
};

const overExec: Adapter = (resource, { pods }) => {
  const owner = ownerLabels(resource, 'mpijob-controller');
  const groups = replicasOf(resource, SPECS).map((replica) => {
    const { type, index } = replica;
    const more = addedLabels(
      TRAINING_OPERATOR,
      type === 'launcher' ? { [JOB_ROLE]: 'master' } : { [REPLICA_INDEX]: index },
    );
    return pods(
      replicaDraft(resource, replica, { by: TRAINING_OPERATOR, owner, role: { [REPLICA_TYPE]: type }, more }),
    );
  });
  const launchers = groups.filter(({ role }) => role === 'launcher');
  return {
    isJob: true,
    pods: groups,
    flows: (model) => [
      ...collectiveFlows(groups, 'warning'),
      ...launchers.map((launcher) => apiServerFlow(launcher, EXECUTING, nameSpan(resource), model)),
    ],
  };
};

const overSsh: Adapter = (resource, { pods }) => {
  const { name, root } = resource;
  const owner = ownerLabels(resource, 'mpi-operator');
  const launcherWorks = root.get('spec', 'runLauncherAsWorker').boolean() === true;
  const groups = replicasOf(resource, SPECS).map((replica) => {
    const { type, index } = replica;
    const more =
      type === 'launcher'
        ? [
            ...addedLabels(MPI_OPERATOR, { [REPLICA_INDEX]: launcherWorks ? '0' : undefined }),
            ...jobLabels(`${name}-launcher`),
          ]
        : addedLabels(MPI_OPERATOR, { [REPLICA_INDEX]: launcherWorks ? NONZERO : index });
    return pods(replicaDraft(resource, replica, { by: MPI_OPERATOR, owner, role: { [JOB_ROLE]: type }, more }));
  });
  const launcher = groups.find(({ role }) => role === 'launcher');
  const workers = groups.filter((group) => group !== launcher);
  return {
    isJob: true,
    pods: groups,
    services: [derivedService(resource, name, owner, { headless: true })],
    flows: () => (launcher ? mpiFlows(launcher, workers, [22, 2222]) : []),
  };
};

export const mpiOperator: System = {
  id: 'mpi-operator',
  name: 'MPI',
  operator: { image: /\/mpi-operator([:@]|$)/, labels: { app: 'mpi-operator' } },
  kinds: {
    'MPIJob.kubeflow.org': (resource, context) =>
      (resource.version.startsWith('v1') ? overExec : overSsh)(resource, context),
  },
};
