/** Training Operator v1, apart from its MPIJob. */
import type { Description, PodsDescription, TrafficDescription } from '../../config/operators';
import { defineKinds } from '../described/system';
import type { System } from '../system';
import { describeReplicas, JOB_ROLE, REPLICA_INDEX, REPLICA_TYPE } from './replicas';

export const TRAINING_OPERATOR = 'the Training Operator';

/** The API group `kubeflow.org`, which the other parts of Kubeflow share. */
export const KUBEFLOW_API = {
  versions: ['v1', 'v2beta1', 'v1beta1', 'v1beta2', 'v1alpha1', 'v1alpha2', 'v1alpha3', 'v2alpha1'],
  hasPodTemplates: true,
};

interface Framework {
  readonly kind: string;
  readonly specs: string;
  /** The job's port is the one with this name on this container. */
  readonly container: string;
  readonly portName: string;
  readonly port: number;
  /** The first of these types that the job has gets the master role, on its pod 0. */
  readonly masters: readonly string[];
  /** The job's traffic. `portAt` makes a reference to the job's port, which the given paths may override. */
  readonly traffic: (portAt: (...overrides: string[]) => string) => TrafficDescription[];
}

type Variants = NonNullable<PodsDescription['variants']>;

const IS_ELASTIC = { 'spec.elasticPolicy': { exists: true } };
const MOST_WORKERS = 'spec.elasticPolicy.maxReplicas';

const FRAMEWORKS: readonly Framework[] = [
  {
    kind: 'PyTorchJob',
    specs: 'pytorchReplicaSpecs',
    container: 'pytorch',
    portName: 'pytorchjob-port',
    port: 23456,
    masters: ['master', 'worker'],
    traffic: (portAt) => [
      { shape: 'collective' },
      { ...describeRendezvousOn(portAt()), unless: IS_ELASTIC },
      {
        shape: 'rendezvous',
        leader: 'replica/worker',
        ports: [portAt('spec.elasticPolicy.rdzvPort')],
        when: IS_ELASTIC,
        // A job with a rendezvous host of its own meets somewhere else.
        unless: { 'spec.elasticPolicy.rdzvHost': { exists: true } },
      },
    ],
  },
  {
    kind: 'TFJob',
    specs: 'tfReplicaSpecs',
    container: 'tensorflow',
    portName: 'tfjob-port',
    port: 2222,
    masters: ['chief', 'master', 'worker'],
    traffic: (portAt) => [{ shape: 'all-to-all', ports: [portAt()] }],
  },
  {
    kind: 'XGBoostJob',
    specs: 'xgbReplicaSpecs',
    container: 'xgboost',
    portName: 'xgboostjob-port',
    port: 9999,
    masters: ['master'],
    traffic: (portAt) => [{ shape: 'collective', severity: 'warning' }, describeRendezvousOn(portAt())],
  },
  {
    kind: 'PaddleJob',
    specs: 'paddleReplicaSpecs',
    container: 'paddle',
    portName: 'master',
    port: 36543,
    masters: ['master'],
    traffic: (portAt) => [{ shape: 'collective', severity: 'warning' }, describeRendezvousOn(portAt())],
  },
  {
    kind: 'JAXJob',
    specs: 'jaxReplicaSpecs',
    container: 'jax',
    portName: 'jaxjob-port',
    port: 6666,
    masters: ['worker'],
    traffic: (portAt) => [{ shape: 'collective' }, describeRendezvousOn(portAt())],
  },
];

const IDENTITY = {
  id: 'training-operator',
  name: 'Kubeflow Training',
  operator: { image: /\btraining-operator([:@]|$)/, labels: { 'control-plane': 'kubeflow-training-operator' } },
};

export const trainingOperator: System = {
  ...defineKinds(IDENTITY, FRAMEWORKS.map(describeFramework)),
  apis: { 'kubeflow.org': KUBEFLOW_API },
};

function describeRendezvousOn(port: string): TrafficDescription {
  return { shape: 'rendezvous', leader: ['replica/master', 'replica/worker'], ports: [port] };
}

function describeFramework(framework: Framework): Description {
  const { kind, specs, container, portName } = framework;
  const declared = `pod.containers[${container}].ports[${portName}].containerPort`;
  const portAt = (...overrides: string[]): string => `$(${[...overrides, declared].join('|')}:${framework.port})`;
  const port = { name: portName, port: portAt() };
  return {
    ...describeReplicas(kind, `${kind.toLowerCase()}-controller`, specs, {
      labels: { [REPLICA_TYPE]: '$(role)', [REPLICA_INDEX]: '$(ordinal)' },
      ports: [{ ...port, title: "the job's port" }],
      variants: [
        { when: { role: 'worker', [MOST_WORKERS]: { above: 1 } }, replicas: MOST_WORKERS },
        ...getMasterVariants(framework),
      ],
    }),
    name: TRAINING_OPERATOR,
    // Every pod has a Service, but only those of the first pods are ever called by name.
    services: [
      { name: '$(name)-$(role)-0', pods: 'replica', selector: { [REPLICA_INDEX]: '0' }, headless: true, ports: [port] },
    ],
    traffic: framework.traffic(portAt),
  };
}

function getMasterVariants({ masters, specs }: Framework): Variants {
  const labels = { [JOB_ROLE]: 'master' };
  return masters.flatMap((role, at): Variants => {
    const earlier = masters.slice(0, at).map((type) => [`spec.${specs}[${type}]`, { exists: false }] as const);
    const when = { role, ...Object.fromEntries(earlier) };
    // Of several workers, only the first has the role.
    return role === 'worker'
      ? [
          { when, optionalLabels: labels },
          { when: { ...when, ordinal: 0 }, labels },
        ]
      : [{ when, labels }];
  });
}
