/** The fields that each transformer changes: the defaults of Kustomize 5, and what `configurations` adds. */
import type { Field } from '../../manifests/field';
import { readFieldSpecs, readNameReferences, type FieldSpec, type NameReference } from './field-specs';
import { setting } from './kustomization';
import type { TypeFilter } from './objects';

const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';

/** Where the built-in kinds keep their pod template. */
export const POD_TEMPLATES: Readonly<Record<string, string>> = {
  Pod: '',
  PodTemplate: 'template/',
  Deployment: 'spec/template/',
  ReplicaSet: 'spec/template/',
  ReplicationController: 'spec/template/',
  DaemonSet: 'spec/template/',
  StatefulSet: 'spec/template/',
  Job: 'spec/template/',
  CronJob: 'spec/jobTemplate/spec/template/',
};

/** Every pairing of the kinds and the paths, which spaces separate. */
function specs(kinds: string, paths: string, rest: Partial<FieldSpec> = {}): FieldSpec[] {
  return kinds.split(' ').flatMap((kind) => paths.split(' ').map((path) => ({ kind, path, ...rest })));
}

function inPods(kinds: string, paths: string): FieldSpec[] {
  return specs(kinds, paths).map(({ kind = '', path }) => ({ kind, path: `${POD_TEMPLATES[kind] ?? ''}spec/${path}` }));
}

function inContainers(kinds: string, paths: string): FieldSpec[] {
  return ['containers', 'initContainers'].flatMap((list) => inPods(kinds, paths.replace(/\S+/g, `${list}/$&`)));
}

function templateMetadata(key: string): FieldSpec[] {
  const path = `spec/template/metadata/${key}`;
  return [
    { path: `metadata/${key}` },
    ...specs('ReplicationController Deployment ReplicaSet DaemonSet', path),
    ...specs('StatefulSet', path, key === 'labels' ? { group: 'apps' } : {}),
    ...specs('Job', path, { group: 'batch' }),
    ...specs('CronJob', `spec/jobTemplate/metadata/${key} spec/jobTemplate/${path}`, { group: 'batch' }),
  ].map((spec) => ({ ...spec, create: true }));
}

function references(target: TypeFilter, ...fields: readonly FieldSpec[][]): NameReference[] {
  return fields.flat().map((spec) => ({ target, spec }));
}

const CLAIM_LABELS = specs('StatefulSet', 'spec/volumeClaimTemplates[]/metadata/labels', {
  group: 'apps',
  create: true,
});
const SCHEDULING_SELECTORS = ['podAffinity', 'podAntiAffinity']
  .flatMap((affinity) => [
    `affinity/${affinity}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm`,
    `affinity/${affinity}/requiredDuringSchedulingIgnoredDuringExecution`,
  ])
  .concat('topologySpreadConstraints')
  .map((path) => `spec/template/spec/${path}/labelSelector/matchLabels`)
  .join(' ');
const CONFIGURED = 'Pod PodTemplate Deployment ReplicaSet DaemonSet StatefulSet Job CronJob';
const SCHEDULED = 'Pod Deployment ReplicationController DaemonSet StatefulSet Job CronJob';

const DEFAULT_SPECS = {
  namePrefix: [{ path: 'metadata/name' }],
  nameSuffix: [{ path: 'metadata/name' }],
  namespace: [
    ...specs('APIService', 'spec/service/namespace', { group: 'apiregistration.k8s.io', create: true }),
    ...specs('CustomResourceDefinition', 'spec/conversion/webhook/clientConfig/service/namespace'),
  ],
  labels: [],
  templateLabels: [...templateMetadata('labels'), ...CLAIM_LABELS],
  commonLabels: [
    ...specs('Service ReplicationController', 'spec/selector', { version: 'v1', create: true }),
    ...specs('Deployment ReplicaSet DaemonSet', 'spec/selector/matchLabels', { create: true }),
    ...specs('StatefulSet', 'spec/selector/matchLabels', { group: 'apps', create: true }),
    ...specs('Deployment StatefulSet', SCHEDULING_SELECTORS, { group: 'apps' }),
    ...specs('Job', 'spec/selector/matchLabels', { group: 'batch' }),
    ...specs('CronJob', 'spec/jobTemplate/spec/selector/matchLabels', { group: 'batch' }),
    ...specs('PodDisruptionBudget', 'spec/selector/matchLabels', { group: 'policy' }),
    ...['spec', 'spec/ingress/from', 'spec/egress/to'].flatMap((path) =>
      specs('NetworkPolicy', `${path}/podSelector/matchLabels`, { group: 'networking.k8s.io' }),
    ),
    ...templateMetadata('labels'),
    ...CLAIM_LABELS,
  ],
  commonAnnotations: templateMetadata('annotations'),
  images: specs('', 'spec/volumes/image/reference spec/template/spec/volumes/image/reference'),
  replicas: specs('Deployment ReplicationController ReplicaSet StatefulSet', 'spec/replicas', { create: true }),
  varReference: [
    ...specs('', 'metadata/labels metadata/annotations'),
    ...inContainers(CONFIGURED.replace(' PodTemplate', ''), 'args command env/value volumeMounts/mountPath'),
    ...inPods('Pod Deployment ReplicaSet DaemonSet Job', 'volumes/nfs/server'),
    ...specs('Deployment', 'spec/template/metadata/annotations'),
    ...specs('Ingress', 'spec/rules/host spec/tls/hosts spec/tls/secretName'),
    ...specs('Service', 'spec/ports/port spec/ports/targetPort'),
    ...specs('StatefulSet', 'spec/volumeClaimTemplates/spec/nfs/server'),
    ...specs('PersistentVolume', 'spec/nfs/server'),
  ],
} satisfies Record<string, FieldSpec[]>;

const NGINX = 'metadata/annotations/nginx.ingress.kubernetes.io\\/';
const DEFAULT_REFERENCES = [
  ...['Deployment', 'ReplicationController', 'ReplicaSet', 'StatefulSet'].flatMap((kind) =>
    references({ kind }, specs('HorizontalPodAutoscaler', 'spec/scaleTargetRef/name')),
  ),
  ...references(
    { kind: 'ConfigMap', version: 'v1' },
    inPods(CONFIGURED, 'volumes/configMap/name volumes/projected/sources/configMap/name'),
    inContainers(CONFIGURED, 'env/valueFrom/configMapKeyRef/name envFrom/configMapRef/name'),
    specs('Node', 'spec/configSource/configMap'),
    specs('Role ClusterRole', 'rules/resourceNames'),
    specs('Ingress', `${NGINX}fastcgi-params-configmap`),
  ),
  ...references(
    { kind: 'Secret', version: 'v1' },
    inPods(CONFIGURED, 'volumes/secret/secretName volumes/projected/sources/secret/name imagePullSecrets/name'),
    inContainers(CONFIGURED, 'env/valueFrom/secretKeyRef/name envFrom/secretRef/name'),
    specs('Ingress', `spec/tls/secretName ${NGINX}auth-secret ${NGINX}auth-tls-secret`),
    specs('Ingress', 'metadata/annotations/ingress.kubernetes.io\\/auth-secret'),
    specs('ServiceAccount', 'imagePullSecrets/name'),
    specs('StorageClass', 'parameters/secretName parameters/adminSecretName parameters/userSecretName'),
    specs('StorageClass', 'parameters/secretRef'),
    specs('Role ClusterRole', 'rules/resourceNames'),
    specs('Service', 'spec/template/spec/containers/env/valueFrom/secretKeyRef/name', { group: 'serving.knative.dev' }),
    specs('PersistentVolume', 'spec/azureFile/secretName'),
  ),
  ...references(
    { kind: 'Service', version: 'v1' },
    specs('StatefulSet', 'spec/serviceName', { group: 'apps' }),
    specs('Ingress', 'spec/rules/http/paths/backend/serviceName spec/rules/http/paths/backend/service/name'),
    specs('Ingress', 'spec/backend/serviceName spec/defaultBackend/service/name'),
    specs('APIService', 'spec/service/name', { group: 'apiregistration.k8s.io' }),
    specs('ValidatingWebhookConfiguration MutatingWebhookConfiguration', 'webhooks/clientConfig/service'),
  ),
  ...references({ kind: 'Role', group: RBAC }, specs('RoleBinding', 'roleRef/name')),
  ...references({ kind: 'ClusterRole', group: RBAC }, specs('RoleBinding ClusterRoleBinding', 'roleRef/name')),
  ...references(
    { kind: 'ServiceAccount', version: 'v1' },
    specs('RoleBinding ClusterRoleBinding', 'subjects', { group: RBAC }),
    inPods(SCHEDULED, 'serviceAccountName'),
  ),
  ...references({ kind: 'PersistentVolumeClaim' }, inPods(SCHEDULED, 'volumes/persistentVolumeClaim/claimName')),
  ...references(
    { kind: 'PersistentVolume' },
    specs('PersistentVolumeClaim', 'spec/volumeName'),
    specs('ClusterRole', 'rules/resourceNames'),
  ),
  ...references(
    { kind: 'StorageClass', group: 'storage.k8s.io' },
    specs('PersistentVolume PersistentVolumeClaim', 'spec/storageClassName'),
    specs('StatefulSet', 'spec/volumeClaimTemplates/spec/storageClassName'),
  ),
  ...references({ kind: 'PriorityClass', group: 'scheduling.k8s.io' }, inPods(SCHEDULED, 'priorityClassName')),
  ...references(
    { kind: 'ValidatingAdmissionPolicy', group: ADMISSION },
    specs('ValidatingAdmissionPolicyBinding', 'spec/policyName', { group: ADMISSION }),
  ),
];

/** The documents of the `configurations` files that are in force. */
export type Configurations = ReadonlySet<Field>;

export function fieldSpecs(configurations: Configurations, transformer: keyof typeof DEFAULT_SPECS): FieldSpec[] {
  const added = [...configurations].flatMap((document) => readFieldSpecs(setting(document, transformer)));
  return [...DEFAULT_SPECS[transformer], ...added];
}

export function nameReferences(configurations: Configurations): NameReference[] {
  const added = [...configurations].flatMap((document) => readNameReferences(setting(document, 'nameReference')));
  return [...DEFAULT_REFERENCES, ...added];
}
