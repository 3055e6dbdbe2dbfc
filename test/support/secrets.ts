/** Workspaces in which every secret holds the word of `MARK`, and has a finding on its line or near it. */
import { defaultDeny, deployment, env, object, policy, rayCluster, service, webhookConfiguration } from './manifests';
import { textOf } from './workspace';

export const MARK = /leak/i;

const HEAD = 'apiVersion: v1\nkind: Secret\nmetadata: { name: NAME, namespace: ml }\n';
/** The label must be quoted, which is an error with a fix. */
const FAULTY = '{ name: NAME, labels: { rotated: true } }';
const APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const BROKEN_VALUES = [
  'LEAK: x',
  '*LEAK',
  '|LEAK',
  '!LEAK!x y',
  '!LEAK! y',
  '"LEAK',
  '"a\\ULEAK5678"',
  "'a'LEAK",
  '@LEAK',
  '[LEAK',
  '{a, LEAK, LEAK}',
  '] LEAK',
  'one\n  password: LEAK',
  'one\n    LEAK: two',
  '|\n    one\n LEAK==',
  'one\nname: LEAK: x',
  'one\n\tother: LEAK',
  'one\n  LEAK',
];

const FAULTY_SECRETS = [
  `{ apiVersion: v1, kind: Secret, metadata: ${FAULTY}, stringData: { a: LEAK, b: x,LEAK, c:LEAK } } # LEAK`,
  `{ data: { a: LEAK }, metadata: ${FAULTY}, apiVersion: v1, kind: "Secret" }`,
  `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"NAME","labels":{"a":1}},"data":{"a":"LEAK"}}`,
  `apiVersion: v1\nkind: Secret\nmetadata: ${FAULTY}\ndata:\n  a: LEAK # was LEAK\n  # b: LEAK`,
  `apiVersion: v1\nkind: Secret\nstringData:\n  a: |\n    LEAK: LEAK\nmetadata: ${FAULTY}\nstringdata: { b: LEAK }`,
  `apiVersion: v1\nkind: secret\nmetadata: ${FAULTY}\ndata: LEAK`,
  `apiVersion: v1\nkind: Secret\nmetadata:\n  name: NAME\n  labels: { a: 1 }\n  annotations:\n    ${APPLIED}: |\n      {"data":{"a":"LEAK"}}`,
  `apiVersion: v1\nkind: List\nitems:\n- { apiVersion: v1, kind: Secret, data: { a: LEAK } }\n- { apiVersion: v1, kind: Pod, metadata: ${FAULTY} }`,
  `apiVersion: v1\nkind: SecretList\nitems:\n- { metadata: ${FAULTY}, data: { a: LEAK } }`,
  `apiVersion: v1\nkind: Secret\nx: &a LEAK\nmetadata: ${FAULTY}\ndata: { a: *a }`,
  `{{- $a := "LEAK" }}\n${HEAD}data: { a: {{ $a }} }\n---\n{ apiVersion: v1, kind: Pod, metadata: ${FAULTY} }`,
  `${HEAD}data: { a: LEAK }\n---\n{ apiVersion: v1, kind: ConfigMap, metadata: ${FAULTY} }`,
  `apiVersion: v1\nkind: ConfigMap\nmetadata: ${FAULTY}\n# stringData:\n#   a: LEAK`,
  `apiVersion: v1\nkind: ConfigMap\nmetadata: ${FAULTY}\ndata: { s: "kind: Secret\\ndata:\\n  a: LEAK" }`,
];

const URLS = [
  `https://user:LEAK${'x'.repeat(80)}@hooks.example/check`,
  'https://hooks.example/check?access_token=LEAK',
  'redis://:LEAK@cache:6379/0',
  'jdbc:postgresql://db/ml?user=ml&password=LEAK',
];

function numbered(stem: string, texts: readonly string[]) {
  return Object.fromEntries(texts.map((text, at) => [`${stem}-${at}.yaml`, `${text.replaceAll('NAME', stem + at)}\n`]));
}

/** Each file gets one error or warning at least. */
export const BROKEN = numbered(
  'broken',
  BROKEN_VALUES.map((value) => `${HEAD}stringData:\n  password: ${value}`),
);

/** Each file gets an error that has a fix. */
export const FIXABLE = numbered('fixable', FAULTY_SECRETS);

const copyTo = (path: string) => ({ select: { kind: 'Deployment' }, fieldPaths: [path], options: { create: true } });

export const ELSEWHERE = {
  'hooks.yaml': URLS.map((url, at) => webhookConfiguration(`hook${at}`, { clientConfig: { url } })),
  'calls.yaml': [
    defaultDeny('ml', ['Ingress', 'Egress']),
    deployment('cache'),
    service('cache', [{ port: 6379 }]),
    deployment('api', env({ CACHE_URL: URLS[2]! })),
    rayCluster('demo', { gcsFaultToleranceOptions: { redisAddress: 'redis://:LEAK@redis.example:6379' } }),
    object('v1', 'Pod', 'linked', { metadata: { name: 'linked', namespace: 'ml', labels: { app: URLS[0] } } }),
    policy('linked', { app: URLS[2]! }),
  ],
  'remote/kustomization.yaml': {
    resources: [
      'https://user:LEAK@git.example/ml.git//base?ref=v1&token=LEAK',
      'user:LEAK@git.example/ml',
      'https://git.example/ml?token=a[LEAK',
    ],
    secretGenerator: [{ name: 'db', literals: ['LEAK'], envs: ['PASSWORD=LEAK'] }],
    patches: [{ patch: 'kind: Secret\ndata:\n  a: *LEAK\n' }, { path: 'patch.yaml', target: { kind: 'Secret' } }],
  },
  'remote/patch.yaml': '- op: add\n  path: /data/a\n  value: LEAK: x\n',
  'app/kustomization.yaml': [
    'namespace: app',
    'secretGenerator: [{ name: made, literals: [a=LEAK], envs: [secret.env] }]',
    'resources: [all.yaml]',
    'patches: [{ target: { name: db }, patch: "[{ op: add, path: /stringData/b, value: LEAK }]" }]',
    textOf({
      replacements: [
        {
          source: { kind: 'Secret', name: 'db', fieldPath: 'stringData.team' },
          targets: [copyTo('spec.template.metadata.labels.team')],
        },
      ],
    }),
  ].join('\n'),
  'app/secret.env': 'b=LEAK\n',
  'app/all.yaml': [
    object('v1', 'Secret', 'db', { stringData: { team: 'LEAK' } }),
    deployment('web'),
    rayCluster('ray'),
  ],
};
