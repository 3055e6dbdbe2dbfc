import { describe, expect, test } from 'vitest';
import { validateResource, validateRuleList } from '../../../server/src/kubernetes/validation';
import { applied, read, rootOf, spanText } from '../manifests/support';

const object = (type: string, body: string, name = 'a') =>
  `apiVersion: ${type.replace(' ', '\nkind: ')}\nmetadata: {name: ${name}}\n${body}\n`;
const NETWORK_POLICY = 'networking.k8s.io/v1 NetworkPolicy';
const policy = (spec: string) => object(NETWORK_POLICY, `spec: {${spec}}`);
const selector = (text: string) => policy(`podSelector: {${text}}`);
const label = (text: string) => selector(`matchLabels: {${text}}`);
const expression = (text: string) => selector(`matchExpressions: [{key: a, ${text}}]`);
const port = (text: string) => policy(`ingress: [{ports: [{${text}}]}]`);
const peer = (text: string) => policy(`ingress: [{from: [{${text}}]}]`);
const block = (text: string) => peer(`ipBlock: {${text}}`);

const HOOK = {
  name: 'a.b.c',
  clientConfig: { url: 'https://a' },
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
};
const hooks = (kind: string, ...fields: object[]) =>
  object(
    `admissionregistration.k8s.io/v1 ${kind}WebhookConfiguration`,
    `webhooks: ${JSON.stringify(
      fields.map((own) => ({ ...HOOK, ...own })),
      null,
      1,
    ).replace(/\s+/g, ' ')}`,
  );
const hook = (fields: object) => hooks('Validating', fields);
const url = (text: string) => hook({ clientConfig: { url: text } });
const service = (fields: object) => hook({ clientConfig: { service: { name: 'a', namespace: 'b', ...fields } } });
const rule = (fields: object) =>
  hook({ rules: [{ operations: ['*'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], ...fields }] });
const condition = (text: string) => hook({ matchConditions: [{ name: 'a', expression: text }] });

function problemsOf(text: string) {
  const { resources, problems } = read(text);
  expect(problems).toEqual([]);
  expect(resources).toHaveLength(1);
  return validateResource(resources[0]!);
}

/** A manifest, the text that its one problem marks, and what the fix writes, if it has one. */
type Case = [manifest: string, marked: string, fixed?: string];

function check(severity: string, cases: Case[]) {
  test.each(cases.map(([text, marked, fixed]) => ({ text, marked, fixed })))(
    'at $marked',
    ({ text, marked, fixed }) => {
      const problems = problemsOf(text);
      expect(problems.map((problem) => [problem.severity, spanText(problem.at)])).toEqual([[severity, marked]]);
      const { fix } = problems[0]!;
      if (fixed === undefined) return expect(fix).toBeUndefined();
      const result = applied(text, fix!.edits)!;
      expect(result).toContain(fixed);
      expect(problemsOf(result)).toEqual([]);
    },
  );
}

describe('a policy is rejected', () => {
  check('error', [
    [object(NETWORK_POLICY, '', 'Web'), 'Web', 'name: web'],
    [object(NETWORK_POLICY, '', ''), 'name'],
    [object(NETWORK_POLICY, '', 'a, annotations: {b: 1}'), '1', 'b: "1"'],
    [object(NETWORK_POLICY, 'status: {}\nspec: {}'), 'status', 'a}\nspec'],
    [policy('policyTypes: [ingress]'), 'ingress', '[Ingress]'],
    [policy('policyTypes: Ingress'), 'Ingress', 'policyTypes: [Ingress]'],
    [policy('policyTypes: [Ingress, Egress, Ingress]'), 'policyTypes'],
    [policy('podselector: {}'), 'podselector', 'podSelector'],
    [policy('ingress: [{to: []}]'), 'to', 'from: []'],
    [policy('ingress: [{to: [], from: []}]'), 'to'],
    [policy('constructor: 1'), 'constructor'],
    [selector('app: web, v: 1.10'), 'app', '{matchLabels: {app: web, v: "1.10"}}'],
    [selector('matchLabel: {a: b}'), 'matchLabel', 'matchLabels'],
    [label('a: yes'), 'yes', 'a: "yes"'],
    [label('a: 010'), '010', 'a: "010"'],
    [label('a: "*"'), '"*"'],
    [label(`a: ${'x'.repeat(64)}`), 'x'.repeat(64)],
    [label('a/b/c: d'), 'a/b/c'],
    [label('A.io/b: d'), 'A.io/b'],
    [expression('operator: In'), 'key'],
    [expression('operator: Exists, values: [b]'), 'values'],
    [expression('operator: in, values: [b]'), 'in', 'operator: In'],
    [expression('operator: In, values: [1]'), '1', '["1"]'],
    [port('port: "6379"'), '"6379"', 'port: 6379'],
    [port('port: 80-90'), '80-90', 'port: 80, endPort: 90'],
    [port('port: 0'), '0'],
    [port('port: 80.5'), '80.5'],
    [port('port: a--b'), 'a--b'],
    [port('port: 80, endPort: 79'), '79'],
    [port('port: 80, endPort: "90"'), '"90"', 'endPort: 90'],
    [port('port: http, endPort: 90'), '90'],
    [port('protocol: tcp'), 'tcp', 'TCP'],
    [port('protocol: ICMP'), 'ICMP'],
    [peer(''), '{}'],
    [peer('podSelector: {}, ipBlock: {cidr: 10.0.0.0/8}'), 'ipBlock'],
    [block('cidr: 10.0.0.1'), '10.0.0.1', '10.0.0.1/32'],
    [block('cidr: 10.0.0.0'), '10.0.0.0'],
    [block('cidr: 10.0.0.0/8, except: [10.0.0.0/8]'), '10.0.0.0/8'],
    [block('cidr: 0.0.0.0/0, except: ["::/1"]'), '"::/1"'],
  ]);
});

describe('a webhook is rejected', () => {
  check('error', [
    [hook({ name: 'a.b' }), '"a.b"'],
    [hooks('Mutating', {}, {}), '"a.b.c"'],
    [hook({ sideEffects: undefined }), '"name"'],
    [hook({ failurePolicy: 'fail' }), '"fail"', '"Fail"'],
    [hook({ timeoutSeconds: 31 }), '31'],
    [hook({ reinvocationPolicy: 'Never' }), '"reinvocationPolicy"'],
    [hook({ admissionReviewVersions: ['v2'] }), '"admissionReviewVersions"'],
    [hook({ clientConfig: {} }), '"clientConfig"'],
    [hook({ clientConfig: { url: 'https://a', caBundle: 'CA' } }), '"CA"'],
    ...['http://a', 'https://u@a', 'https://a?b', 'https://a#b', 'https://a:b'].map((at): Case => [url(at), `"${at}"`]),
    [service({ path: 'a' }), '"a"', '"/a"'],
    [service({ path: '/a_b' }), '"/a_b"'],
    [rule({ operations: ['create'] }), '"create"', '"CREATE"'],
    [rule({ apiGroups: ['*', 'apps'] }), '"apiGroups"'],
    [rule({ resources: ['*', 'pods'] }), '"resources"'],
    [rule({ resources: ['pods/*', 'pods/log'] }), '"pods/log"'],
    ...[
      'object.a = 1',
      '(true',
      "'a",
      'true and true',
      'true ? true',
      'pod.a == 1',
      'request.user == 1',
      'object.a',
    ].map((text): Case => [condition(text), `"${text}"`]),
  ]);
});

describe('a label or selector of another kind is rejected', () => {
  const template = 'template: {metadata: {labels: {a: 1}}}';
  check('error', [
    [object('example.com/v1 Thing', '', 'a, labels: {a: 1}'), '1', 'a: "1"'],
    [object('v1 Service', 'spec: {selector: {matchLabels: {a: b}}}'), 'matchLabels'],
    [object('v1 Pod', 'spec: {nodeSelector: {gpu: true}}'), 'true', '"true"'],
    [object('apps/v1 Deployment', 'spec: {selector: {}}'), 'selector'],
    [object('apps/v1 Deployment', 'spec: {selector: {a: b}}'), 'a', 'matchLabels'],
    [object('batch/v1 CronJob', `spec: {jobTemplate: {spec: {${template}}}}`), '1', 'a: "1"'],
  ]);
});

describe('what is accepted but treacherous is a warning', () => {
  check('warning', [
    [label('a: '), 'a'],
    [label('on: a'), 'on', '"on": a'],
    [block('cidr: 10.1.2.3/8'), '10.1.2.3/8'],
    [block('cidr: 010.0.0.0/8'), '010.0.0.0/8', ' 10.0.0.0/8'],
    [peer('podSelector: {}, namespaceSelector: '), 'namespaceSelector'],
    [rule({ resources: ['NetworkPolicy'] }), '"NetworkPolicy"', '"networkpolicies"'],
    [rule({ apiGroups: ['core'] }), '"core"', '[ "" ]'],
  ]);
});

test.each([
  object(NETWORK_POLICY, '', 'a.b, creationTimestamp: null'),
  policy('podSelector: null, policyTypes: [Egress, Egress], ingress: [null, {from: [], ports: [{}]}]'),
  label('a: "", "on": "yes", true: 2025-03-14, a.io/B_c: 12e4567'),
  expression('operator: Exists, values: []'),
  port('port: 80.0, endPort: 80'),
  port('port: 1a'),
  block('cidr: "::/0", except: ["fd00::/8"]'),
  hooks('Mutating', { reinvocationPolicy: 'IfNeeded', admissionReviewVersions: ['v9', 'v1beta1'] }),
  service({ path: '/a.b/c/', port: 9443 }),
  rule({ resources: ['*', 'pods/log'], apiGroups: ['', 'core'] }),
  condition('object.spec.containers.all(c, c.image.startsWith("a")) && !("b" in request.userInfo.groups)'),
  condition('object.metadata.?labels[?"a"].orValue("") == "b" ? {"a": 1}.size() > 0 : [] == [1,]'),
  object('projectcalico.org/v3 NetworkPolicy', 'spec: {selector: all()}'),
  object('networking.gke.io/v1 NetworkPolicy', ''),
  object('admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration', ''),
  object('example.com/v1 Service', 'spec: {selector: {a: 1}}'),
  object('apps/v1 Deployment', 'spec: {replicas: 2}'),
])('silent on valid manifest %#', (text) => {
  expect(problemsOf(text)).toEqual([]);
});

test.each([
  object(NETWORK_POLICY, '', '$(NAME)'),
  policy('podSelector: "${SELECTOR}", policyTypes: "${TYPES}"'),
  label('a: ${A}, ${KEY}: {{ b }}'),
  expression('operator: ${OPERATOR}'),
  port('port: ${PORT}, endPort: {{ last }}, protocol: $PROTOCOL'),
  block('cidr: ${CIDR}, except: [10.0.0.0/8]'),
  hook({ clientConfig: { url: '${URL}', caBundle: '${CA}' }, admissionReviewVersions: ['${V}'] }),
  object(NETWORK_POLICY, '{{ if a }}\nunknown: 1\n{{ end }}'),
])('silent on unknown values %#', (text) => {
  expect(problemsOf(text)).toEqual([]);
});

test('embedded rules are checked for their direction', () => {
  const rules = rootOf('rules: [{to: [{podSelector: {}}]}]').get('rules');
  expect(validateRuleList(rules, 'egress')).toEqual([]);
  expect(validateRuleList(rules, 'ingress')).toMatchObject([{ message: expect.stringContaining('rules[0].to') }]);
});

test('an object with a great many problems reports its errors first', () => {
  const blanks = Array.from({ length: 200 }, (_, at) => `k${at}: `).join(', ');
  const problems = problemsOf(label(`${blanks}, last: 1`));
  expect([problems.length, problems[0]!.severity]).toEqual([100, 'error']);
});
