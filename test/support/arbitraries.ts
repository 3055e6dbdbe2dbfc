/** Random workspaces of jobs, clients and policies, rich in the mistakes that the rules look for. */
import fc from 'fast-check';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  rayClusterSpec,
  service,
  tcp,
  webhookConfiguration,
} from './manifests';

export const WORKLOADS: readonly object[][] = [
  [rayCluster('demo')],
  [rayCluster('demo', { enableInTreeAutoscaling: true })],
  [object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec() } })],
  [
    object('trainer.kubeflow.org/v1alpha1', 'TrainJob', 'llm', {
      spec: { runtimeRef: { name: 'torch-distributed' }, trainer: { numNodes: 2 } },
    }),
  ],
  [namespace('lab'), deployment('lab/notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc.ml:10001' }))],
  [deployment('caller', env({ GATE: 'https://gate' }))],
  [
    deployment('gate', { ports: [{ name: 'hook', containerPort: 9443 }] }),
    service('gate', [
      { port: 443, targetPort: 'hook' },
      { name: 'metrics', port: 8443 },
    ]),
    webhookConfiguration('gate'),
  ],
];

const labels = fc.constantFrom<Record<string, string>>(
  {},
  { 'ray.io/cluster': 'demo' },
  { 'ray.io/cluster': 'dmeo' },
  { 'ray.io/node-type': 'head' },
  { 'jobset.sigs.k8s.io/jobset-name': 'llm' },
  { app: 'gate' },
  { app: 'Gate' },
  { app: 'notebook' },
);
const peer = fc.oneof(
  labels.map(pods),
  fc.constantFrom(inNamespace('lab'), { namespaceSelector: { matchLabels: { name: 'lab' } } }),
);
const ports = fc
  .subarray<number | string>([443, 6379, 9443, 10001, 'hoko'])
  .map((chosen) => (chosen.length > 0 ? tcp(...chosen) : undefined));
const rules = (peersKey: string) =>
  fc
    .array(fc.tuple(fc.array(peer, { maxLength: 2 }), ports), { maxLength: 2 })
    .map((pairs) => pairs.map(([peers, open]) => ({ [peersKey]: peers, ports: open })));

export const policies = fc.oneof(
  {
    weight: 1,
    arbitrary: fc.constantFrom(
      defaultDeny(),
      defaultDeny('ml', ['Ingress', 'Egress']),
      policy('dns', {}, { egress: [DNS_RULE] }),
    ),
  },
  {
    weight: 3,
    arbitrary: fc
      .record({
        name: fc.constantFrom('a', 'b', 'c', 'd'),
        selected: labels,
        ingress: rules('from'),
        egress: fc.option(rules('to'), { nil: undefined, freq: 2 }),
      })
      .map(({ name, selected, ...spec }) => policy(name, selected, spec)),
  },
);
