import { describe, expect, test } from 'vitest';
import { fixAll } from '../../../server/src/analysis/fixes/fix-all';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
  webhookConfiguration,
  yaml,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

const NOTHING = 'selector-matches-nothing';
const API = [deployment('api'), service('api', [{ port: 80, targetPort: 8080 }])];
const WEB = deployment('web', env({ API_URL: 'http://api' }));
const FROM_WEB = { ingress: [{ from: [pods({ app: 'web' })], ports: tcp(8080) }] };
const LABELLED_SERVICE = { ...API[1], metadata: { name: 'api', namespace: 'ml', labels: { tier: 'backend' } } };

describe('one cause is one finding, and its fix opens the flow', () => {
  test.each([
    ['a policy in the wrong namespace', NOTHING, [...API, policy('default/api', { app: 'api' }, FROM_WEB)]],
    [
      'a policy that selects a Service',
      NOTHING,
      [API[0], LABELLED_SERVICE, policy('api', { tier: 'backend' }, FROM_WEB)],
    ],
    [
      'rules that policyTypes leaves out',
      'policy-type-missing',
      [...API, policy('api', { app: 'api' }, { ...FROM_WEB, egress: [{}], policyTypes: ['Egress'] })],
    ],
  ])('%s', (_, rule, objects) => {
    const workspace = analyse([WEB, defaultDeny(), ...objects]);
    expect(workspace.findings('info')).toEqual([`warning ${rule}`]);
    expect(workspace.finding(rule).message).toContain('As a result, Deployment "web" cannot reach');
    expect(workspace.fix(rule).findings('info')).toEqual([]);
    expect(workspace.reach('pod:ml', 'ml/Deployment/api', 8080)).toBe('denied');
  });

  test.each([{ team: 'ui' }, { 'kubernetes.io/metadata.name': 'front' }])(
    '%j of a Namespace in a podSelector',
    (labels) => {
      const caller = deployment('front/web', env({ API_URL: 'http://api.ml' }));
      const admit = policy('api', { app: 'api' }, { ingress: [{ from: [pods(labels as never)] }] });
      const workspace = analyse([...API, caller, namespace('front', { team: 'ui' }), admit]);
      expect(workspace.findings('info')).toEqual([`warning ${NOTHING}`]);
      expect(workspace.fix(NOTHING).reach('front/Deployment/web', 'ml/Deployment/api', 8080)).toBe('allowed');
    },
  );

  test('webhook configurations that share a server', () => {
    const [first, second] = ['a', 'b'].map((name) => ({ ...webhookConfiguration('api'), metadata: { name } }));
    const workspace = analyse([API[0], service('api', [{ port: 443 }]), first, second, defaultDeny()]);
    expect(workspace.findings()).toEqual(['error webhook-port-blocked']);
    expect(workspace.finding('webhook-port-blocked').message).not.toContain('also affects');
  });
});

test('a monitor and a Service that lead to one closed port are one finding', () => {
  const metrics = { ...LABELLED_SERVICE, spec: service('api', [{ name: 'metrics', port: 9090 }]).spec };
  const spec = { selector: { matchLabels: { tier: 'backend' } }, endpoints: [{ port: 'metrics' }] };
  const workspace = analyse([
    API[0],
    metrics,
    object('monitoring.coreos.com/v1', 'ServiceMonitor', 'api', { spec }),
    defaultDeny(),
  ]);
  expect(workspace.findings()).toEqual(['warning metrics-port-blocked']);
});

test('a slip in a pod template is corrected there, not in all that select it', () => {
  const text = yaml(...API, policy('api', { app: 'api' }));
  const workspace = analyse({ 'all.yaml': text.replace(/( labels:\s+app:) api/, '$1 apis') });
  expect(workspace.findings()).toEqual(['error selector-template-mismatch']);
  expect(workspace.fix('selector-template-mismatch').text()).toBe(text);
});

test('a base that names the namespace of one overlay looks beside itself instead', () => {
  const ingress = [{ from: [pods({ app: 'web' }, 'dev')] }];
  const workspace = analyse({
    'base/kustomization.yaml': 'resources: [all.yaml]',
    'base/all.yaml': [...API, WEB, policy('api', { app: 'api' }, { ingress })],
    'dev/kustomization.yaml': 'namespace: dev\nresources: [../base]',
    'prod/kustomization.yaml': 'namespace: prod\nresources: [../base]',
  });
  expect(workspace.fix(NOTHING).findings()).toEqual([]);
  expect(workspace.text('base/all.yaml')).not.toContain('namespaceSelector');
});

test('fixing everything corrects slips before it adds rules', () => {
  const slips = policy('api', { app: 'API' }, { ingress: [{ from: [pods({ app: 'web' })], ports: tcp(80) }] });
  const workspace = analyse([WEB, ...API, defaultDeny(), slips]);
  fixAll(workspace.workspace, { isWanted: ({ severity }) => severity === 'warning', allowsUnsafe: true });
  expect(workspace.text()).toBe(yaml(WEB, ...API, defaultDeny(), policy('api', { app: 'api' }, FROM_WEB)));
});

test('says why a policy of egress rules blocks ingress', () => {
  const workspace = analyse([...API, WEB, policy('out', {}, { egress: [{}] })]);
  expect(workspace.finding('service-traffic-blocked').message).toContain('With no policyTypes');
});

describe.each([
  ['ServiceMonitor', { tier: 'backend' }],
  ['PodMonitor', { app: 'api' }],
])('a %s in another namespace', (kind, matchLabels) => {
  const monitored = (namespaceSelector?: object) =>
    analyse([
      API[0],
      LABELLED_SERVICE,
      object('monitoring.coreos.com/v1', kind, 'monitoring/api', {
        spec: { namespaceSelector, selector: { matchLabels } },
      }),
    ]);

  test('needs a namespaceSelector', () => {
    expect(monitored().findings()).toEqual([`warning ${NOTHING}`]);
    expect(monitored().fix(NOTHING, 'Look in namespace "ml"').findings('info')).toEqual([]);
  });

  test('may be meant for a namespace that is not here', () => {
    expect(monitored({ matchNames: ['other'] }).findings()).toEqual([]);
  });
});

describe('under the commonLabels of a kustomization', () => {
  const built = (spec: object) =>
    analyse({
      'kustomization.yaml': 'resources: [all.yaml]\ncommonLabels: {env: prod}\n',
      'all.yaml': [deployment('api'), policy('out', {}, { policyTypes: ['Egress'], ...spec })],
    });

  test('the DNS peer gets a label that cluster DNS lacks', () => {
    const workspace = built({ egress: [DNS_RULE] });
    expect(workspace.findings()).toEqual([`error ${NOTHING}`]);
    expect(workspace.finding(NOTHING).message).toContain('Kustomize adds env=prod');
    expect(workspace.fix(NOTHING).findings()).toEqual([]);
  });

  test('a new policy in the base names no label of the overlay', () => {
    const workspace = analyse({
      'prod/kustomization.yaml': 'resources: [../base]\ncommonLabels: {stage: prod}\n',
      'base/kustomization.yaml': 'resources: [all.yaml]\n',
      'base/all.yaml': [...API, WEB, defaultDeny()],
    });
    expect(workspace.fix('service-traffic-blocked').findings()).toEqual([]);
    expect(workspace.text('base/all.yaml')).not.toContain('stage');
  });

  test('a new DNS rule is written so that it stays as it is', () => {
    expect(built({}).fix('dns-blocked').findings()).toEqual([]);
  });
});

test('a policy that opens cluster DNS for its metrics alone blocks lookups', () => {
  const metricsOnly = policy('kube-system/dns', { 'k8s-app': 'kube-dns' }, { ingress: [{ ports: tcp(9153) }] });
  const workspace = analyse([deployment('api'), deployment('web'), metricsOnly]);
  expect(workspace.findings()).toEqual(['error dns-blocked']);
  expect(workspace.fix('dns-blocked').findings()).toEqual([]);
  expect(workspace.reach('pod:other', 'pod:kube-system:k8s-app=kube-dns', 53, 'UDP')).toBe('allowed');
});

describe('a rule for public addresses', () => {
  const to = [{ ipBlock: { cidr: '0.0.0.0/0', except: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'] } }];
  const limited = (ports?: object[]) => analyse([deployment('api'), policy('out', {}, { egress: [{ to, ports }] })]);

  test.each([[undefined], [tcp(443)]])('on ports %j is no sign of NodeLocal DNS', (ports) => {
    const workspace = limited(ports);
    expect(workspace.findings()).toEqual(['error dns-blocked']);
    expect(workspace.fix('dns-blocked').reach('ml/Deployment/api', 'pod:kube-system:k8s-app=kube-dns', 53, 'UDP')).toBe(
      'allowed',
    );
  });

  test('on port 53 may be', () => {
    expect(limited(DNS_RULE.ports).findings()).toEqual([]);
  });
});

test.each([
  ['the Service that a script works on', { args: ['./setup.sh', '--service', 'api'] }],
  ['the hosts of a certificate', { image: 'kube-webhook-certgen:1', args: ['create', '--host=api,api.ml.svc'] }],
  ['the names that a server answers to', { args: ['--dns-names=api.ml.svc'] }],
  ['the name of the program in traces', env({ DD_SERVICE: 'api' })],
])('does not take %s for a call', (_, container) => {
  expect(analyse([...API, deployment('web', container), defaultDeny()]).findings()).toEqual([]);
});

test('takes a variable that is named after a service for a call', () => {
  const workspace = analyse([...API, deployment('web', env({ CART_SERVICE: 'api' })), defaultDeny()]);
  expect(workspace.findings()).toEqual(['warning service-traffic-blocked']);
});

test.each([
  ['&own {matchLabels: {ray.io/cluster: dmeo}}', '*own'],
  ['{matchLabels: {ray.io/cluster: &own dmeo}}', '{matchLabels: {ray.io/cluster: *own}}'],
  ['{matchLabels: &own {ray.io/cluster: dmeo}}', '{matchLabels: {<<: *own}}'],
])('corrects a slip in %s once, and keeps the alias', (subject, peer) => {
  const header = yaml(object('networking.k8s.io/v1', 'NetworkPolicy', 'p'));
  const text = `${header}spec:\n  podSelector: ${subject}\n  ingress:\n    - from:\n        - podSelector: ${peer}\n`;
  const workspace = analyse({ 'ray.yaml': rayCluster('demo'), 'all.yaml': text });
  expect(workspace.fix(NOTHING).text()).toBe(text.replace('dmeo', 'demo'));
});

test.each([{ operator: 'Exists' }, { operator: 'NotIn', values: ['x'] }, { operator: 'In', values: ['lab', 'other'] }])(
  'a fix for one caller does not widen a rule for the namespaces %j',
  (expression) => {
    const namespaceSelector = { matchExpressions: [{ key: 'kubernetes.io/metadata.name', ...expression }] };
    const rule = { from: [{ namespaceSelector, ...pods({ app: 'web' }) }], ports: tcp(9000) };
    const workspace = analyse([
      deployment('db'),
      service('db', [{ port: 5432 }]),
      deployment('lab/web', env({ DB_HOST: 'db.ml.svc' })),
      policy('p', { app: 'db' }, { ingress: [rule] }),
    ]).fix('service-traffic-blocked');
    const callers = ['lab/Deployment/web', 'pod:other:app=web'];
    expect(callers.map((from) => workspace.reach(from, 'ml/Deployment/db', 5432))).toEqual(['allowed', 'denied']);
  },
);

test('a policy type that a template computes may be the missing one', () => {
  const text = yaml(policy('p', {}, { policyTypes: ['Ingress', 'TYPE'], egress: [{}] }));
  expect(analyse({ 'all.yaml': text.replace('TYPE', '{{ .Values.type }}') }).findings()).toEqual([]);
});
