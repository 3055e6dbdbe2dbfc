/** On a cluster, `.Capabilities.APIVersions` also holds each kind. Without one, Helm knows only groups and versions. */
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';

/** What every supported version of Kubernetes serves by default. */
const BUILT_IN_KINDS = {
  v1: `Binding ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod PodTemplate
    ReplicationController ResourceQuota Secret Service ServiceAccount`,
  'admissionregistration.k8s.io/v1': `MutatingWebhookConfiguration ValidatingAdmissionPolicy
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration`,
  'apiextensions.k8s.io/v1': 'CustomResourceDefinition',
  'apiregistration.k8s.io/v1': 'APIService',
  'apps/v1': 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet',
  'authentication.k8s.io/v1': 'SelfSubjectReview TokenReview',
  'authorization.k8s.io/v1':
    'LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview',
  'autoscaling/v1': 'HorizontalPodAutoscaler',
  'autoscaling/v2': 'HorizontalPodAutoscaler',
  'batch/v1': 'CronJob Job',
  'certificates.k8s.io/v1': 'CertificateSigningRequest',
  'coordination.k8s.io/v1': 'Lease',
  'discovery.k8s.io/v1': 'EndpointSlice',
  'events.k8s.io/v1': 'Event',
  'flowcontrol.apiserver.k8s.io/v1': 'FlowSchema PriorityLevelConfiguration',
  'networking.k8s.io/v1': 'Ingress IngressClass NetworkPolicy',
  'node.k8s.io/v1': 'RuntimeClass',
  'policy/v1': 'PodDisruptionBudget',
  'rbac.authorization.k8s.io/v1': 'ClusterRole ClusterRoleBinding Role RoleBinding',
  'scheduling.k8s.io/v1': 'PriorityClass',
  'storage.k8s.io/v1': 'CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment',
};

export function listBuiltInApiVersions(): string[] {
  return Object.entries(BUILT_IN_KINDS).flatMap(([version, kinds]) => [
    version,
    ...kinds.split(/\s+/).map((kind) => `${version}/${kind}`),
  ]);
}

/** The API versions that a CRD adds. Helm installs those in `crds/` before it asks the cluster what it serves. */
export function listApiVersionsDefinedBy({ kind, root }: Resource): string[] {
  if (kind !== 'CustomResourceDefinition') return [];
  const [group = '', name = ''] = [root.get('spec', 'group').text(), root.get('spec', 'names', 'kind').text()];
  const isServed = (version: Field): boolean => version.get('served').boolean() !== false;
  return root
    .get('spec', 'versions')
    .items()
    .filter(isServed)
    .map((version) => `${group}/${version.get('name').text() ?? ''}`)
    .flatMap((version) => [version, `${version}/${name}`])
    .filter(isLiteral);
}
