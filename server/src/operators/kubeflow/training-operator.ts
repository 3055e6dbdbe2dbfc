/** Training Operator v1, apart from its MPIJob. */
import { addedLabels, optionalLabels } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { INDEX } from '../../manifests/placeholders';
import { assumeIfUnknown, doubtsAbout } from '../../manifests/unknown';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import { addedPort } from '../../model/pod-groups';
import { containerPortOn, portSetting, servicePortsFor, type PortSetting } from '../../model/port-settings';
import { derivedService } from '../../model/services';
import { collectiveFlows, rendezvousFlows, tensorflowFlows } from '../core/job-traffic';
import type { Adapter, System } from '../system';
import { JOB_ROLE, ownerLabels, REPLICA_INDEX, REPLICA_TYPE, replicaDraft, replicasOf, type Replica } from './replicas';

export const TRAINING_OPERATOR = 'the Training Operator';

interface Framework {
  readonly specs: string;
  /** The job's port is the one with this name on this container. */
  readonly container: string;
  readonly portName: string;
  readonly port: number;
  /** The first of these types that the job has gets the master role, on its pod 0. */
  readonly masters: readonly string[];
  readonly flows: (job: Job) => Flow[];
}

interface Job {
  readonly spec: Field;
  readonly groups: readonly PodGroup[];
  readonly portOf: (group: PodGroup) => PortSetting;
}

const FRAMEWORKS: Readonly<Record<string, Framework>> = {
  PyTorchJob: {
    specs: 'pytorchReplicaSpecs',
    container: 'pytorch',
    portName: 'pytorchjob-port',
    port: 23456,
    masters: ['master', 'worker'],
    flows: (job) => [...collectiveFlows(job.groups, 'error'), ...(elasticRendezvous(job) ?? rendezvous(job))],
  },
  TFJob: {
    specs: 'tfReplicaSpecs',
    container: 'tensorflow',
    portName: 'tfjob-port',
    port: 2222,
    masters: ['chief', 'master', 'worker'],
    flows: ({ groups, portOf }) => tensorflowFlows(groups, portOf),
  },
  XGBoostJob: {
    specs: 'xgbReplicaSpecs',
    container: 'xgboost',
    portName: 'xgboostjob-port',
    port: 9999,
    masters: ['master'],
    flows: (job) => [...collectiveFlows(job.groups, 'warning'), ...rendezvous(job)],
  },
  PaddleJob: {
    specs: 'paddleReplicaSpecs',
    container: 'paddle',
    portName: 'master',
    port: 36543,
    masters: ['master'],
    flows: (job) => [...collectiveFlows(job.groups, 'warning'), ...rendezvous(job)],
  },
  JAXJob: {
    specs: 'jaxReplicaSpecs',
    container: 'jax',
    portName: 'jaxjob-port',
    port: 6666,
    masters: ['worker'],
    flows: (job) => [...collectiveFlows(job.groups, 'error'), ...rendezvous(job)],
  },
};

export const trainingOperator: System = {
  id: 'training-operator',
  name: 'Kubeflow Training',
  operator: { image: /\btraining-operator([:@]|$)/, labels: { 'control-plane': 'kubeflow-training-operator' } },
  kinds: Object.fromEntries(
    Object.entries(FRAMEWORKS).map(([kind, framework]) => [`${kind}.kubeflow.org`, adapter(framework)]),
  ),
};

function adapter(framework: Framework): Adapter {
  return (resource, { pods }) => {
    const spec = resource.root.get('spec');
    const isElastic = (assumeIfUnknown(spec.get('elasticPolicy', 'maxReplicas').integer(), Infinity) ?? 0) > 1;
    const replicas = replicasOf(resource, framework.specs).map((replica) =>
      isElastic && replica.type === 'worker' ? { ...replica, replicated: true, index: INDEX } : replica,
    );
    const master = framework.masters.find((type) => replicas.some((replica) => replica.type === type));
    const owner = ownerLabels(resource, `${resource.kind.toLowerCase()}-controller`);
    const groups = replicas.map((replica) => {
      const { type, index, replicated, template } = replica;
      const masterLabel = { [JOB_ROLE]: type === master ? 'master' : undefined };
      const more = [
        ...addedLabels(TRAINING_OPERATOR, { [REPLICA_INDEX]: index }),
        // Of several workers, only the first has the role.
        ...(replicated && type === 'worker' ? optionalLabels : addedLabels)(TRAINING_OPERATOR, masterLabel),
      ];
      const draft = replicaDraft(resource, replica, {
        by: TRAINING_OPERATOR,
        owner,
        role: { [REPLICA_TYPE]: type },
        more,
      });
      const isDeclared = declaredPort(framework, template)?.exists;
      return pods({ ...draft, extraPorts: isDeclared ? [] : [addedPort(framework.portName, framework.port)] });
    });
    const portOf = ({ template }: Pick<Replica, 'template'>): PortSetting =>
      portSetting(declaredPort(framework, template), framework.port);
    // Every pod has a Service. Those of the first pods are the ones that get named.
    const services = replicas.map((replica) => {
      const selector = { ...owner, [REPLICA_TYPE]: replica.type, [REPLICA_INDEX]: '0' };
      const ports = servicePortsFor([containerPortOn(framework.portName, portOf(replica))]);
      return derivedService(resource, `${resource.name}-${replica.type}-0`, selector, { ports, headless: true });
    });
    const doubts = doubtsAbout([spec.get('elasticPolicy', 'rdzvPort').integer()], resource);
    return { isJob: true, pods: groups, services, doubts, flows: () => framework.flows({ spec, groups, portOf }) };
  };
}

function declaredPort({ container, portName }: Framework, template: Field): Field | undefined {
  return template.get('spec', 'containers').named(container)?.get('ports').named(portName)?.get('containerPort');
}

function rendezvous({ groups, portOf }: Job): Flow[] {
  const leader = groups.find(({ role }) => role === 'master') ?? groups.find(({ role }) => role === 'worker');
  return leader ? rendezvousFlows(groups, leader, portOf(leader)) : [];
}

/** Undefined for a job that is not elastic. One with a host of its own meets somewhere else. */
function elasticRendezvous({ spec, groups, portOf }: Job): Flow[] | undefined {
  const policy = spec.get('elasticPolicy');
  if (!policy.exists) return undefined;
  const worker = groups.find(({ role }) => role === 'worker');
  if (!worker || policy.get('rdzvHost').exists) return [];
  return rendezvousFlows(groups, worker, portSetting(policy.get('rdzvPort'), portOf(worker)));
}
