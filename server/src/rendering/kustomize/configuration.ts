/** The fields that each transformer changes: the defaults of Kustomize 5, and what `configurations` adds. */
import type { Field } from '../../manifests/field';
import { readFieldSpecs, readNameReferences, type FieldSpec, type NameReference } from './field-specs';
import { readSetting } from './kustomization';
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

/** A spec for every pairing of a kind and a path. Each list is separated by spaces. */
function makeSpecs(kinds: string, paths: string, rest: Partial<FieldSpec> = {}): FieldSpec[] {
  return kinds.split(' ').flatMap((kind) => paths.split(' ').map((path) => ({ kind, path, ...rest })));
}

function makeSpecsInPods(kinds: string, paths: string): FieldSpec[] {
  return makeSpecs(kinds, paths).map(({ kind = '', path }) => ({
    kind,
    path: `${POD_TEMPLATES[kind] ?? ''}spec/${path}`,
  }));
}

function makeSpecsInContainers(kinds: string, paths: string): FieldSpec[] {
  return ['containers', 'initContainers'].flatMap((list) =>
    makeSpecsInPods(kinds, paths.replace(/\S+/g, `${list}/$&`)),
  );
}

function makeTemplateMetadataSpecs(key: string): FieldSpec[] {
  const path = `spec/template/metadata/${key}`;
  return [
    { path: `metadata/${key}` },
    ...makeSpecs('ReplicationController Deployment ReplicaSet DaemonSet', path),
    ...makeSpecs('StatefulSet', path, key === 'labels' ? { group: 'apps' } : {}),
    ...makeSpecs('Job', path, { group: 'batch' }),
    ...makeSpecs('CronJob', `spec/jobTemplate/metadata/${key} spec/jobTemplate/${path}`, { group: 'batch' }),
  ].map((spec) => ({ ...spec, create: true }));
}

function makeReferences(target: TypeFilter, ...fields: readonly FieldSpec[][]): NameReference[] {
  return fields.flat().map((spec) => ({ target, spec }));
}

const CLAIM_LABELS = makeSpecs('StatefulSet', 'spec/volumeClaimTemplates[]/metadata/labels', {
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
    ...makeSpecs('APIService', 'spec/service/namespace', { group: 'apiregistration.k8s.io', create: true }),
    ...makeSpecs('CustomResourceDefinition', 'spec/conversion/webhook/clientConfig/service/namespace'),
  ],
  labels: [],
  templateLabels: [...makeTemplateMetadataSpecs('labels'), ...CLAIM_LABELS],
  commonLabels: [
    ...makeSpecs('Service ReplicationController', 'spec/selector', { version: 'v1', create: true }),
    ...makeSpecs('Deployment ReplicaSet DaemonSet', 'spec/selector/matchLabels', { create: true }),
    ...makeSpecs('StatefulSet', 'spec/selector/matchLabels', { group: 'apps', create: true }),
    ...makeSpecs('Deployment StatefulSet', SCHEDULING_SELECTORS, { group: 'apps' }),
    ...makeSpecs('Job', 'spec/selector/matchLabels', { group: 'batch' }),
    ...makeSpecs('CronJob', 'spec/jobTemplate/spec/selector/matchLabels', { group: 'batch' }),
    ...makeSpecs('PodDisruptionBudget', 'spec/selector/matchLabels', { group: 'policy' }),
    ...['spec', 'spec/ingress/from', 'spec/egress/to'].flatMap((path) =>
      makeSpecs('NetworkPolicy', `${path}/podSelector/matchLabels`, { group: 'networking.k8s.io' }),
    ),
    ...makeTemplateMetadataSpecs('labels'),
    ...CLAIM_LABELS,
  ],
  commonAnnotations: makeTemplateMetadataSpecs('annotations'),
  images: makeSpecs('', 'spec/volumes/image/reference spec/template/spec/volumes/image/reference'),
  replicas: makeSpecs('Deployment ReplicationController ReplicaSet StatefulSet', 'spec/replicas', { create: true }),
  varReference: [
    ...makeSpecs('', 'metadata/labels metadata/annotations'),
    ...makeSpecsInContainers(CONFIGURED.replace(' PodTemplate', ''), 'args command env/value volumeMounts/mountPath'),
    ...makeSpecsInPods('Pod Deployment ReplicaSet DaemonSet Job', 'volumes/nfs/server'),
    ...makeSpecs('Deployment', 'spec/template/metadata/annotations'),
    ...makeSpecs('Ingress', 'spec/rules/host spec/tls/hosts spec/tls/secretName'),
    ...makeSpecs('Service', 'spec/ports/port spec/ports/targetPort'),
    ...makeSpecs('StatefulSet', 'spec/volumeClaimTemplates/spec/nfs/server'),
    ...makeSpecs('PersistentVolume', 'spec/nfs/server'),
  ],
} satisfies Record<string, FieldSpec[]>;

const NGINX = 'metadata/annotations/nginx.ingress.kubernetes.io\\/';
const DEFAULT_REFERENCES = [
  ...['Deployment', 'ReplicationController', 'ReplicaSet', 'StatefulSet'].flatMap((kind) =>
    makeReferences({ kind }, makeSpecs('HorizontalPodAutoscaler', 'spec/scaleTargetRef/name')),
  ),
  ...makeReferences(
    { kind: 'ConfigMap', version: 'v1' },
    makeSpecsInPods(CONFIGURED, 'volumes/configMap/name volumes/projected/sources/configMap/name'),
    makeSpecsInContainers(CONFIGURED, 'env/valueFrom/configMapKeyRef/name envFrom/configMapRef/name'),
    makeSpecs('Node', 'spec/configSource/configMap'),
    makeSpecs('Role ClusterRole', 'rules/resourceNames'),
    makeSpecs('Ingress', `${NGINX}fastcgi-params-configmap`),
  ),
  ...makeReferences(
    { kind: 'Secret', version: 'v1' },
    makeSpecsInPods(
      CONFIGURED,
      'volumes/secret/secretName volumes/projected/sources/secret/name imagePullSecrets/name',
    ),
    makeSpecsInContainers(CONFIGURED, 'env/valueFrom/secretKeyRef/name envFrom/secretRef/name'),
    makeSpecs('Ingress', `spec/tls/secretName ${NGINX}auth-secret ${NGINX}auth-tls-secret`),
    makeSpecs('Ingress', 'metadata/annotations/ingress.kubernetes.io\\/auth-secret'),
    makeSpecs('ServiceAccount', 'imagePullSecrets/name'),
    makeSpecs('StorageClass', 'parameters/secretName parameters/adminSecretName parameters/userSecretName'),
    makeSpecs('StorageClass', 'parameters/secretRef'),
    makeSpecs('Role ClusterRole', 'rules/resourceNames'),
    makeSpecs('Service', 'spec/template/spec/containers/env/valueFrom/secretKeyRef/name', {
      group: 'serving.knative.dev',
    }),
    makeSpecs('PersistentVolume', 'spec/azureFile/secretName'),
  ),
  ...makeReferences(
    { kind: 'Service', version: 'v1' },
    makeSpecs('StatefulSet', 'spec/serviceName', { group: 'apps' }),
    makeSpecs('Ingress', 'spec/rules/http/paths/backend/serviceName spec/rules/http/paths/backend/service/name'),
    makeSpecs('Ingress', 'spec/backend/serviceName spec/defaultBackend/service/name'),
    makeSpecs('APIService', 'spec/service/name', { group: 'apiregistration.k8s.io' }),
    makeSpecs('ValidatingWebhookConfiguration MutatingWebhookConfiguration', 'webhooks/clientConfig/service'),
  ),
  ...makeReferences({ kind: 'Role', group: RBAC }, makeSpecs('RoleBinding', 'roleRef/name')),
  ...makeReferences({ kind: 'ClusterRole', group: RBAC }, makeSpecs('RoleBinding ClusterRoleBinding', 'roleRef/name')),
  ...makeReferences(
    { kind: 'ServiceAccount', version: 'v1' },
    makeSpecs('RoleBinding ClusterRoleBinding', 'subjects', { group: RBAC }),
    makeSpecsInPods(SCHEDULED, 'serviceAccountName'),
  ),
  ...makeReferences(
    { kind: 'PersistentVolumeClaim' },
    makeSpecsInPods(SCHEDULED, 'volumes/persistentVolumeClaim/claimName'),
  ),
  ...makeReferences(
    { kind: 'PersistentVolume' },
    makeSpecs('PersistentVolumeClaim', 'spec/volumeName'),
    makeSpecs('ClusterRole', 'rules/resourceNames'),
  ),
  ...makeReferences(
    { kind: 'StorageClass', group: 'storage.k8s.io' },
    makeSpecs('PersistentVolume PersistentVolumeClaim', 'spec/storageClassName'),
    makeSpecs('StatefulSet', 'spec/volumeClaimTemplates/spec/storageClassName'),
  ),
  ...makeReferences(
    { kind: 'PriorityClass', group: 'scheduling.k8s.io' },
    makeSpecsInPods(SCHEDULED, 'priorityClassName'),
  ),
  ...makeReferences(
    { kind: 'ValidatingAdmissionPolicy', group: ADMISSION },
    makeSpecs('ValidatingAdmissionPolicyBinding', 'spec/policyName', { group: ADMISSION }),
  ),
];

/** The documents of the `configurations` files that are in force. */
export type Configurations = ReadonlySet<Field>;

export function listFieldSpecs(configurations: Configurations, transformer: keyof typeof DEFAULT_SPECS): FieldSpec[] {
  const added = [...configurations].flatMap((document) => readFieldSpecs(readSetting(document, transformer)));
  return [...DEFAULT_SPECS[transformer], ...added];
}

export function listNameReferences(configurations: Configurations): NameReference[] {
  const added = [...configurations].flatMap((document) => readNameReferences(readSetting(document, 'nameReference')));
  return [...DEFAULT_REFERENCES, ...added];
}
