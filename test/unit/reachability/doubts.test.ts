import { describe, expect, test } from 'vitest';
import { weighDoubts } from '../../../server/src/analysis/findings/merge-reports';
import { trainerManager, trainingRuntime } from '../../support/jobs';
import {
  defaultDeny,
  deployment,
  env,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
  yaml,
} from '../../support/manifests';
import { rayJob } from '../../support/ray';
import { analyse, type Files } from '../../support/workspace';

const DEMO = { 'ray.io/cluster': 'demo' };
const BLOCKED = 'error job-traffic-blocked';
const allowDemo = (id: string, labels = DEMO) => policy(id, labels, { ingress: [{ from: [pods(labels)] }] });
const DB = [
  deployment('db'),
  service('db', [{ port: 5432 }]),
  deployment('lab/web', env({ DB: 'postgres://db.ml:5432' })),
];

function causesIn(files: Files | object[]) {
  const [environment] = analyse(files).workspace.listEnvironments();
  return [...new Set(environment.listUncheckedFlows().flatMap(({ doubts }) => doubts.map(({ cause }) => cause)))];
}

describe('a flow that is not checked has the cause', () => {
  const admitting = (peer: object, ports?: object[]) => [
    ...DB,
    policy('db', { app: 'db' }, { ingress: [{ from: [peer], ports }] }),
  ];

  test.each([
    ['No file shows the labels of namespace "lab".', admitting({ namespaceSelector: { matchLabels: { team: 'a' } } })],
    [
      'Whether a range of addresses matches a pod depends on the network plugin.',
      admitting({ ipBlock: { cidr: '10.0.0.0/8' } }),
    ],
    ['A port of NetworkPolicy "db" is a template.', admitting({ namespaceSelector: {} }, tcp('${PORT}'))],
    ['NetworkPolicy "db" was not evaluated: it is not valid.', admitting({ podSelektor: {} })],
    [
      'The namespace of NetworkPolicy "own" is not known.',
      [rayCluster('demo'), defaultDeny(), allowDemo('${NAMESPACE}/own')],
    ],
  ])('%s', (cause, objects) => {
    expect(causesIn(objects)).toEqual([cause]);
    expect(
      analyse(objects)
        .findings()
        .filter((finding) => finding.endsWith('-blocked')),
    ).toEqual([]);
  });

  test('that two admin policies of one priority disagree', () => {
    const admin = (action: string) =>
      object('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', action.toLowerCase(), {
        spec: { priority: 1, subject: { namespaces: {} }, ingress: [{ action, from: [{ namespaces: {} }] }] },
      });
    expect(causesIn([rayCluster('demo'), admin('Allow'), admin('Deny')])).toEqual([
      expect.stringMatching(/"allow" and .*"deny" disagree/),
    ]);
  });

  test('that a Calico policy has the order of a NetworkPolicy, and is told to change its own', () => {
    const denying = object('projectcalico.org/v3', 'NetworkPolicy', 'ml/zzz', {
      spec: { order: 1000, ingress: [{ action: 'Deny' }] },
    });
    const [environment] = analyse([rayCluster('demo'), denying, allowDemo('default')]).workspace.listEnvironments();
    const remedies = environment.listUncheckedFlows().flatMap(({ doubts }) => doubts.map(({ remedy }) => remedy));
    expect([...new Set(remedies)]).toEqual(['Give NetworkPolicy "zzz" a different order.']);
  });

  test('that the labels of an operator are not shown, once for all the policies that select it', () => {
    const operator = { namespaceSelector: {}, ...pods({ 'app.kubernetes.io/name': 'kuberay' }) };
    const from = [{ podSelector: {} }, operator];
    const jobs = ['a', 'b'].flatMap((name) => [
      rayJob(`${name}/job`),
      policy(`${name}/for-${name}`, {}, { ingress: [{ from }] }),
    ]);
    expect(causesIn(jobs)).toEqual([
      'The files do not show where the KubeRay operator runs.',
      'The files do not show the labels of the KubeRay operator.',
    ]);
  });

  test('that no job shows where a runtime is used', () => {
    const from = [{ namespaceSelector: { matchLabels: { trains: 'yes' } } }];
    const manager = trainerManager();
    const guard = policy(`${manager.metadata.namespace}/guard`, {}, { ingress: [{ from }] });
    expect(causesIn([trainingRuntime('torch'), manager, guard])).toContain(
      'No file shows in which namespace jobs are made from a ClusterTrainingRuntime.',
    );
  });

  test('and a flow that is open whatever the doubt has none', () => {
    const open = policy('open', {}, { ingress: [{}] });
    expect(causesIn([...admitting({ ipBlock: { cidr: '10.0.0.0/8' } }), open])).toEqual([]);
  });
});

describe('a policy in a templated namespace', () => {
  test('says nothing about pods that it does not select', () => {
    const other = allowDemo('${NAMESPACE}/own', { 'ray.io/cluster': 'other' });
    expect(analyse([rayCluster('demo'), defaultDeny(), other]).findings()).toContain(BLOCKED);
  });

  test('cannot be in the namespace of its subject and in that of a peer elsewhere', () => {
    const own = policy('${NAMESPACE}/db', { app: 'db' }, { ingress: [{ from: [pods({ app: 'web' })] }] });
    expect(analyse([...DB, defaultDeny(), own]).reach('lab/Deployment/web', 'ml/Deployment/db', 5432)).toBe('denied');
  });

  test('and so the reverse, may admit pods whose own namespace is a template', () => {
    const files = [rayCluster('${NAMESPACE}/demo'), defaultDeny('${NAMESPACE}')];
    expect(analyse(files).findings()).toEqual([BLOCKED]);
    expect(analyse([...files, allowDemo('ml/own')]).findings()).toEqual([]);
  });
});

test('a fault that leaves the meaning of a policy plain is reported, and the policy is evaluated', () => {
  const exported = { ...defaultDeny(), status: {} };
  expect(
    analyse([rayCluster('demo'), exported])
      .findings()
      .sort(),
  ).toEqual(['error invalid-manifest', BLOCKED]);
  const misplaced = { ...defaultDeny(), ingress: [{}] };
  expect(analyse([rayCluster('demo'), misplaced]).findings()).toEqual(['error invalid-manifest']);
});

describe('a flow that a slip blocks', () => {
  const text = yaml(
    rayCluster('demo'),
    policy('p', DEMO, { ingress: [{ from: [pods({ 'ray.io/cluster': 'dmeo' })] }] }),
  );

  test('is reported at the slip', () => {
    expect(analyse({ 'all.yaml': text }).findings()).toEqual(['error selector-matches-nothing']);
  });

  test.each([
    ['its rule is off', { 'all.yaml': text, '.jobnet.yaml': 'rules: {selector-matches-nothing: off}\n' }],
    ['a comment silences it', { 'all.yaml': text.replace('dmeo', 'dmeo # jobnet-ignore: selector-matches-nothing') }],
  ])('is reported under its own rule when %s', (_, files) => {
    expect(analyse(files).findings()).toEqual([BLOCKED]);
  });
});

test.each([
  ['error', [], 'error', 'Broken.'],
  ['error', [{ cause: 'Slight.', isSlight: true }], 'warning', 'Broken. Slight.'],
  ['error', [{ cause: 'Slight.', isSlight: true }, { cause: 'Real.' }], 'info', 'Broken. Real.'],
  ['hint', [{ cause: 'Real.' }], 'hint', 'Broken. Real.'],
])('doubts turn %s with %j into %s', (severity, doubts, lowered, message) => {
  expect(weighDoubts({ severity, doubts, message: 'Broken.' })).toMatchObject({ severity: lowered, message });
});
