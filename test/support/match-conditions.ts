/** Match conditions with what JobNet makes of them. A unit test holds it to these, and a real API server confirms them. */
import { deployment, object, rayClusterSpec, template } from './manifests';

type Outcome = 'yes' | 'no' | 'error' | 'unknown';

const GPU = {
  resources: { limits: { 'nvidia.com/gpu': 1, cpu: 0.5 } },
  args: ['--fast'],
  ports: [{ containerPort: 80 }],
};
const SPEC = { nodeSelector: { pool: 'gpu' }, hostNetwork: false, tolerations: [{ operator: 'Exists' }] };

export const WORKLOAD = deployment('ml/api', GPU, SPEC);
/** As the controllers would make it of `WORKLOAD`. */
export const POD = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { generateName: 'api-5d4f-', namespace: 'ml', labels: { app: 'api', 'pod-template-hash': '5d4f' } },
  spec: template({}, GPU, SPEC).spec,
};
export const CUSTOM_RESOURCE = object('ray.io/v1', 'RayCluster', 'demo', {
  spec: rayClusterSpec(undefined, { suspend: false }),
});

export const ON_POD: Record<string, Outcome> = {
  "request.namespace != 'kube-system' && request.operation == 'CREATE'": 'yes',
  "object.metadata.namespace.startsWith('kube-')": 'no',
  "request.namespace.matches('^(ml|etl)(-[a-z]+)?$')": 'yes',
  "request.kind.kind == 'Pod' && object.kind == 'Pod' && request.resource.group == ''": 'yes',
  'has(request.subResource)': 'no',
  "request.subResource == ''": 'error',
  'oldObject == null && object != null': 'yes',
  'has(oldObject.spec)': 'no',
  'oldObject.?spec.hasValue()': 'no',
  'oldObject.spec == 1': 'error',

  "object.metadata.labels.app in ['api', 'web']": 'yes',
  "'pod-template-hash' in object.metadata.labels && size(object.metadata.labels) == 2": 'yes',
  "object.metadata.labels.exists(key, key.startsWith('volcano.sh/'))": 'no',
  "object.metadata.?labels[?'team'].orValue('none') == 'none'": 'yes',
  "object.metadata.labels['team'] == 'ml'": 'error',
  "object.metadata.labels['team'] == 'ml' || true": 'yes',
  "has(object.metadata.annotations) && 'skip' in object.metadata.annotations": 'no',
  "'skip' in object.metadata.annotations": 'error',
  "object.metadata.labels['pod-template-hash'] == '5d4f'": 'unknown',
  "'5d4f' in ['a', object.metadata.labels[?'pod-template-hash'].orValue('')]": 'unknown',
  "object.metadata.labels == {'app': 'api', 'pod-template-hash': '5d4f'}": 'unknown',
  'has(object.metadata.name)': 'unknown',

  "object.spec.schedulerName == 'default-scheduler' && object.spec.restartPolicy == 'Always'": 'yes',
  "object.spec.nodeSelector.pool == 'gpu'": 'yes',
  'has(object.spec.hostNetwork) || has(object.spec.initContainers)': 'no',
  'object.spec.hostNetwork == false': 'error',
  "object.spec.containers.exists(c, 'nvidia.com/gpu' in c.resources.limits)": 'yes',
  "object.spec.containers.all(c, c.image.endsWith(':latest'))": 'no',
  "object.spec.containers[0].ports[0].containerPort < 1024 && '--fast' in object.spec.containers[0].args": 'yes',
  "object.spec.containers[0].resources.limits.cpu == '500m'": 'unknown',
  'object.spec.containers.exists(c, has(c.resources.requests))': 'unknown',
  "object.spec.containers[0].?imagePullPolicy.orValue('') == ''": 'unknown',
  'object.spec.tolerations.size() == 1': 'unknown',
  'has(object.spec.terminationGracePeriodSeconds)': 'unknown',

  "request.userInfo.username != 'x'": 'unknown',
  "request.userInfo.username != 'x' && request.namespace == 'web'": 'no',
  "request.userInfo.username != 'x' || object.metadata.labels.team == 'ml'": 'unknown',
  "authorizer.group('').resource('pods').check('create').allowed()": 'unknown',
  "authorizer.requestResource.check('skip').allowed() || request.namespace == 'ml'": 'yes',
  "quantity('1').isInteger() || object.metadata.labels.team == 'ml'": 'unknown',
  "object.metadata.labels.all(key, value, key != '')": 'unknown',
  "request.namespace.matches('^[[:alpha:]]+$')": 'unknown',
  "'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!'.matches('^(a+)+$')": 'unknown',
};

export const ON_WORKLOAD: Record<string, Outcome> = {
  "object.metadata.name == 'api' && request.name == 'api' && object.apiVersion == 'apps/v1'": 'yes',
  "object.spec.template.metadata.labels.app == 'web'": 'no',
  'has(object.spec.replicas)': 'unknown',
  'has(object.spec.template.spec.hostNetwork)': 'unknown',
  'has(object.metadata.labels) || has(object.metadata.annotations)': 'unknown',
};

export const ON_CUSTOM_RESOURCE: Record<string, Outcome> = {
  "object.spec.rayVersion.split('.')[0] == '2' && !object.spec.suspend": 'yes',
  'object.spec.workerGroupSpecs.exists(group, group.replicas > 2)': 'no',
  'has(object.spec.enableInTreeAutoscaling)': 'unknown',
};

/** The API server refuses a configuration with one of these. Each has the end of JobNet's message. */
export const REJECTED: Record<string, string> = {
  'object.a = 1': 'it goes wrong at "= 1"',
  '(true': 'it ends too early',
  'true ? true': 'it ends too early',
  "'a": 'a quote is not closed',
  'true && && [?object.?a] == []': 'it goes wrong at "&& [?object.?a] == ["',
  'true and true': 'it goes wrong at "and true"',
  'pod.a == 1': '"pod" is not declared',
  'request.user == 1': 'the request has no field "user"',
  "has(object.metadata.labels['a'])": 'For a key, write "b" in a',
  'object.a': 'must be a condition, such as a comparison',
  "object.metadata.labels['a']": 'must be a condition, such as a comparison',
  '1 + 1': 'must be a condition, such as a comparison',
};

/** The API server accepts these too, though the library cannot parse most of them. */
export const ACCEPTED = [
  '[?object.?a].size() == 0',
  "{?'a': object.?a}.size() == 0",
  'object.a > .5',
  '.object.a == 1',
  "br'a' == b'a'",
  'google.protobuf.Duration{seconds: 1} == duration("1s")',
  'request.dryRun // A comment.',
  '[true][0]',
  "sets.contains(request.userInfo.groups, ['a'])",
  `request.namespace in [${Array.from({ length: 1200 }, (_, at) => `'n${at}'`).join(', ')}]`,
];
