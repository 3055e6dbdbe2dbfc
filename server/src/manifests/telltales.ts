/** The fields of a spec that give away the type of a policy or a job, where its header does not. */
import type { Field } from './field';

export interface Telltale {
  readonly apiVersion: string;
  readonly kind: string;
  readonly keys: readonly string[];
}

/** An API group that contains one of these words is taken to mean that network plugin. */
export const PLUGIN_NAMES = ['cilium', 'calico'];

const CILIUM_KEYS = 'endpointSelector ingress egress ingressDeny egressDeny';
const CALICO_KEYS = 'selector types order ingress egress';

/** Types with their telltale fields. Of the types that share a field, the more common comes first. */
const TELLTALES: readonly Telltale[] = (
  [
    ['networking.k8s.io/v1', 'NetworkPolicy', 'podSelector policyTypes'],
    ['cilium.io/v2', 'CiliumNetworkPolicy', CILIUM_KEYS],
    ['cilium.io/v2', 'CiliumClusterwideNetworkPolicy', CILIUM_KEYS],
    ['projectcalico.org/v3', 'NetworkPolicy', CALICO_KEYS],
    ['projectcalico.org/v3', 'GlobalNetworkPolicy', CALICO_KEYS],
    ['crd.projectcalico.org/v1', 'NetworkPolicy', CALICO_KEYS],
    ['policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', 'priority'],
    ['policy.networking.k8s.io/v1alpha1', 'BaselineAdminNetworkPolicy', 'subject'],
    ['batch/v1', 'Job', 'template'],
    ['batch/v1', 'CronJob', 'jobTemplate'],
    ['batch.volcano.sh/v1alpha1', 'Job', 'tasks'],
    ['ray.io/v1', 'RayCluster', 'headGroupSpec'],
    ['ray.io/v1', 'RayJob', 'rayClusterSpec clusterSelector'],
    ['ray.io/v1', 'RayService', 'rayClusterConfig'],
    ['jobset.x-k8s.io/v1alpha2', 'JobSet', 'replicatedJobs'],
    ['leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', 'leaderWorkerTemplate'],
    ['trainer.kubeflow.org/v1alpha1', 'TrainJob', 'runtimeRef'],
    ['kubeflow.org/v1', 'PyTorchJob', 'pytorchReplicaSpecs'],
    ['kubeflow.org/v1', 'TFJob', 'tfReplicaSpecs'],
    ['kubeflow.org/v1', 'XGBoostJob', 'xgbReplicaSpecs'],
    ['kubeflow.org/v2beta1', 'MPIJob', 'mpiReplicaSpecs'],
    ['sparkoperator.k8s.io/v1beta2', 'SparkApplication', 'driver'],
  ] as const
).map(([apiVersion, kind, keys]) => ({ apiVersion, kind, keys: keys.split(' ') }));

const OBJECT_KEYS = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];

/** Infers the type of a document that lacks `apiVersion` or `kind`, and has only the keys of a Kubernetes object. */
export function inferHeader(root: Field): Telltale | undefined {
  const [apiVersion, kind] = [root.get('apiVersion').string(), root.get('kind').string()];
  if (!root.entries().every(({ key }) => OBJECT_KEYS.includes(key))) return undefined;
  return TELLTALES.find(
    (type) =>
      (kind ? type.kind === kind : type.apiVersion === apiVersion) &&
      type.keys.some((key) => root.get('spec', key).exists),
  );
}

/** Infers a type from unparsed YAML, whose `kind` may be missing or a template. */
export function glimpseType(text: string): Telltale | undefined {
  if (!/^spec:/m.test(text)) return undefined;
  const [apiVersion, kind] = [/^apiVersion: *["']?([\w./-]+)/m.exec(text)?.[1], /^kind: *["']?(\w+)/m.exec(text)?.[1]];
  return TELLTALES.find(
    (type) =>
      (kind ? type.kind === kind : type.apiVersion === apiVersion) && type.keys.some((key) => text.includes(`${key}:`)),
  );
}
