import { describe, expect, test } from 'vitest';
import { deployment, env, inNamespace, object, pods, policy, rayCluster, tcp, yaml } from '../../support/manifests';
import { demoWith, head, rayJob } from '../../support/ray';
import { analyse } from '../../support/workspace';

const DEMO = { 'ray.io/cluster': 'demo' };
const [HEAD, WORKERS] = ['ml/RayCluster/demo/head', 'ml/RayCluster/demo/workers'];
const OUTSIDE = 'ip:203.0.113.7';
const TLS = env({ RAY_USE_TLS: '1' });
const isolated = (...ingress: object[]) => policy('p', DEMO, { ingress: [{ from: [pods(DEMO)] }, ...ingress] });
const notebook = deployment('lab/notebook', env({ RAY_ADDRESS: 'ray://demo-head-svc.ml:10001' }));

const RULE = 'unauthenticated-port-exposed';
const severities = (...objects: object[]) =>
  analyse(objects)
    .findings('info')
    .filter((finding) => finding.endsWith(RULE))
    .map((finding) => finding.split(' ')[0]);

test.each([
  [undefined, ['warning']],
  [[{ namespaceSelector: {} }], ['warning']],
  [[{ namespaceSelector: {}, podSelector: {} }], ['warning']],
  [[{ ipBlock: { cidr: '::/0' } }], ['warning']],
  [[{ namespaceSelector: {}, ...pods({ role: 'client' }) }], ['info']],
  [[{ podSelector: {} }], []],
  [[inNamespace('lab')], []],
  [[{ ipBlock: { cidr: '10.0.0.0/8' } }], []],
])('from %j is %j', (from, expected) => {
  expect(severities(rayCluster('demo'), isolated({ from, ports: tcp(10001, 8265) }))).toEqual(expected);
});

test.each([
  ['mutual TLS', demoWith(TLS), 10001, []],
  ['mutual TLS', demoWith(TLS), 8265, ['warning']],
  ['managed TLS', demoWith({}, { tlsOptions: { enabled: true } }), 6379, []],
  ['TLS that is off', demoWith(env({ RAY_USE_TLS: '0' })), 10001, ['warning']],
  ['a variable with a templated name', demoWith(env({ '${NAME}': '1' })), 10001, ['info']],
  ['tokens', demoWith({}, { authOptions: { mode: 'token' } }), 8265, []],
  ['authOptions with no mode', demoWith({}, { authOptions: {} }), 8265, ['warning']],
  ['a Secret as environment', demoWith({ envFrom: [{ secretRef: { name: 's' } }] }), 8265, ['info']],
  ['a mode from elsewhere', demoWith({ env: [{ name: 'RAY_AUTH_MODE', valueFrom: {} }] }), 8265, ['info']],
  ['Ray 2.61', demoWith({}, { rayVersion: '2.61.0' }), 8265, ['info']],
  [
    'Ray 2.61 with tokens off',
    demoWith(env({ RAY_AUTH_MODE: 'disabled' }), { rayVersion: '2.61.0' }),
    8265,
    ['warning'],
  ],
  ['nothing', demoWith({}), 8080, []],
])('with %s, case %#', (_, cluster, port, expected) => {
  expect(severities(cluster, isolated({ ports: tcp(port) }))).toEqual(expected);
});

test.each([
  [undefined, 'to every address.'],
  [['10.0.0.0/8'], 'to every address that it does not except.'],
])('says who gets in through a block with the exceptions %j', (except, whom) => {
  const rule = { from: [{ ipBlock: { cidr: '0.0.0.0/0', except } }], ports: tcp(8265) };
  expect(analyse([rayCluster('demo'), isolated(rule)]).finding(RULE).message).toContain(whom);
});

test('is one finding for a rule, however many jobs it selects', () => {
  expect(severities(rayCluster('a'), rayCluster('b'), policy('all', {}, { ingress: [{}] }))).toEqual(['warning']);
});

describe('asks the evaluator', () => {
  const admin = (action: string, namespaces: object = {}, subject: object = {}) =>
    object('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', 'admin', {
      spec: { priority: 1, subject: { namespaces: subject }, ingress: [{ action, from: [{ namespaces }] }] },
    });
  const wide = isolated({ from: [{ namespaceSelector: {} }] });

  test('so a deny that closes the port again leaves nothing to report', () => {
    expect(severities(rayCluster('demo'), wide, admin('Deny'))).toEqual([]);
    expect(severities(rayCluster('demo'), wide, admin('Deny', { matchLabels: { tier: 'guest' } }))).toEqual([
      'warning',
    ]);
  });

  test('so a deny that may not apply lowers it, and says why', () => {
    const { severity, message } = analyse([
      rayCluster('demo'),
      wide,
      admin('Deny', {}, { matchLabels: { a: 'b' } }),
    ]).finding(RULE);
    expect(severity).toBe('info');
    expect(message).toContain('No file shows the labels of namespace "ml".');
  });

  test('so an admin policy opens what a NetworkPolicy closes, and a baseline policy does not', () => {
    expect(analyse([rayCluster('demo'), isolated(), admin('Allow')]).finding(RULE).message).toMatch(
      /^AdminNetworkPolicy/,
    );
    const baseline = { ...admin('Allow'), kind: 'BaselineAdminNetworkPolicy' };
    expect(severities(rayCluster('demo'), isolated(), baseline)).toEqual([]);
  });

  const calico = (...ingress: object[]) =>
    object('projectcalico.org/v3', 'NetworkPolicy', 'ml/calico', {
      spec: { ingress: [{ action: 'Allow', source: { selector: 'all()' } }, ...ingress] },
    });
  const passing = (port: number) => ({ action: 'Pass', protocol: 'TCP', destination: { ports: [port] } });

  test('so a rule that passes the port on opens it, unless a later tier decides', () => {
    const opened = analyse([rayCluster('demo'), calico(passing(8265))]).findings('hint');
    expect(opened).toContain(`warning ${RULE}`);
    expect(opened).not.toContain('hint job-unprotected');
    expect(severities(rayCluster('demo'), calico(passing(8080)))).toEqual([]);

    const ingress = [
      { action: 'Pass', from: [{ namespaces: {} }], ports: [{ portNumber: { protocol: 'TCP', port: 8265 } }] },
      { action: 'Deny', from: [{ namespaces: {} }] },
    ];
    const first = { ...admin('Pass'), spec: { priority: 1, subject: { namespaces: {} }, ingress } };
    expect(severities(rayCluster('demo'), first)).toEqual(['warning']);
    expect(severities(rayCluster('demo'), first, isolated())).toEqual([]);
    expect(analyse([rayCluster('demo'), first, wide]).finding(RULE).message).toMatch(/^NetworkPolicy "p"/);
  });

  test('so a service account of any namespace counts as a label does', () => {
    const serviceAccounts = { names: ['notebook'] };
    const anywhere = calico({ action: 'Allow', source: { namespaceSelector: 'all()', serviceAccounts } });
    const { severity, message } = analyse([rayCluster('demo'), anywhere]).finding(RULE);
    expect(severity).toBe('info');
    expect(message).toContain('any pod that takes the right service account, in every namespace');
    expect(severities(rayCluster('demo'), calico({ action: 'Allow', source: { serviceAccounts } }))).toEqual([]);
  });

  test('so a kind that is not evaluated gives a note', () => {
    const spec = { appliedTo: [{ podSelector: {} }], ingress: [{ action: 'Allow' }] };
    const antrea = object('crd.antrea.io/v1beta1', 'ClusterNetworkPolicy', 'open', { spec });
    expect(severities(rayCluster('demo'), isolated(), antrea)).toEqual(['info']);
  });

  test.each([
    [{ fromEntities: ['world'] }, ['warning']],
    [{ fromEntities: ['cluster'] }, ['warning']],
    [
      { fromEndpoints: [{ matchExpressions: [{ key: 'io.kubernetes.pod.namespace', operator: 'Exists' }] }] },
      ['warning'],
    ],
    [{ fromEndpoints: [{}] }, []],
    [{ fromEntities: ['host', 'kube-apiserver'] }, []],
  ])("about Cilium's rule %j", (rule, expected) => {
    const cilium = (more: object = {}) =>
      object('cilium.io/v2', 'CiliumNetworkPolicy', 'c', {
        spec: { endpointSelector: {}, ingress: [rule], ...more },
      });
    expect(severities(rayCluster('demo'), cilium())).toEqual(expected);
    expect(severities(rayCluster('demo'), cilium({ ingressDeny: [{ fromEntities: ['all'] }] }))).toEqual([]);
  });

  test.each([
    [{}, ['warning']],
    [{ namespaceSelector: 'all()' }, ['warning']],
    [{ notNets: ['10.0.0.0/8'] }, ['warning']],
    [{ namespaceSelector: 'all()', selector: "role == 'a' || role starts with 'b'" }, ['info']],
    [{ namespaceSelector: "team == 'a' || team == 'b'" }, []],
    [{ selector: 'all()' }, []],
  ])("about Calico's source %j", (source, expected) => {
    const calico = (...before: object[]) =>
      object('projectcalico.org/v3', 'NetworkPolicy', 'c', {
        spec: { ingress: [...before, { action: 'Allow', source }] },
      });
    expect(severities(rayCluster('demo'), calico())).toEqual(expected);
    expect(severities(rayCluster('demo'), calico({ action: 'Deny' }))).toEqual([]);
  });

  test('about each rule, though an earlier one lets everyone in', () => {
    const rules = [{ ports: tcp(8265) }, { from: [{ namespaceSelector: {} }], ports: tcp(8265) }];
    expect(severities(rayCluster('demo'), isolated(...rules))).toEqual(['warning', 'warning']);
  });

  test.each([
    [{ namespaceSelector: { matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['guest'] }] } }, ['warning']],
    [{ ipBlock: { cidr: '128.0.0.0/1' } }, ['warning']],
    [{ namespaceSelector: { matchLabels: { tier: 'trusted' } } }, []],
    [{ ipBlock: { cidr: '${OFFICE}' } }, []],
  ])('about the peer %j', (peer, expected) => {
    expect(severities(rayCluster('demo'), isolated({ from: [peer] }))).toEqual(expected);
  });

  test('about a head that the policies of its job leave out', () => {
    const workers = policy('w', { 'ray.io/node-type': 'worker' }, { ingress: [{ from: [pods(DEMO)] }] });
    expect(severities(rayCluster('demo'), workers)).toEqual(['info']);
    expect(severities(rayCluster('demo'))).toEqual([]);
  });
});

describe('a published port', () => {
  const service = (spec: object = {}, annotations?: object) => {
    const selector = { ...DEMO, 'ray.io/node-type': 'head' };
    const plain = object('v1', 'Service', 'dash', {
      spec: { type: 'LoadBalancer', selector, ports: [{ port: 80, targetPort: 8265 }], ...spec },
    });
    return { ...plain, metadata: { ...plain.metadata, annotations } };
  };
  const AWS = 'service.beta.kubernetes.io/aws-load-balancer';

  test.each([
    [{}, undefined, ['warning']],
    [{ type: 'NodePort' }, undefined, ['warning']],
    [{ loadBalancerSourceRanges: ['0.0.0.0/0'] }, undefined, ['warning']],
    [{}, { [`${AWS}-internal`]: 'false' }, ['warning']],
    [{}, { [`${AWS}-type`]: 'external', [`${AWS}-scheme`]: 'internet-facing' }, ['warning']],
    [{}, { 'external-dns.alpha.kubernetes.io/internal-hostname': 'ray.example.com' }, ['warning']],
    [{ loadBalancerSourceRanges: ['${OFFICE}'] }, undefined, ['info']],
    [{}, { [`${AWS}-scheme`]: '${SCHEME}' }, ['info']],
    [{ type: 'ClusterIP' }, undefined, []],
    [{ ports: [{ port: 8080 }] }, undefined, []],
    [{ loadBalancerSourceRanges: ['203.0.113.0/24'] }, undefined, []],
    [{ loadBalancerIP: '10.1.2.3' }, undefined, []],
    [{}, { 'service.beta.kubernetes.io/load-balancer-source-ranges': '10.0.0.0/8, 192.168.0.0/16' }, []],
    [{}, { [`${AWS}-type`]: 'external' }, []],
    [{}, { [`${AWS}-scheme`]: 'internal' }, []],
    [{}, { 'networking.gke.io/load-balancer-type': 'Internal' }, []],
    [{}, { 'service.beta.kubernetes.io/azure-load-balancer-internal': 'true' }, []],
  ])('of a Service with %j and the annotations %j is %j', (spec, annotations, expected) => {
    expect(severities(rayCluster('demo'), service(spec, annotations))).toEqual(expected);
  });

  test('is no finding behind authentication or a policy, and one finding behind a rule for all', () => {
    expect(severities(demoWith({}, { authOptions: { mode: 'token' } }), service())).toEqual([]);
    expect(severities(rayCluster('demo'), isolated(), service())).toEqual([]);
    expect(severities(rayCluster('demo'), isolated({ ports: tcp(8265) }), service())).toEqual(['warning']);
  });

  test('is found on the Service that KubeRay creates', () => {
    const cluster = (serviceType: string, spec: object = {}) =>
      rayJob('etl', {}, { ...head({}, { serviceType }), ...spec });
    expect(severities(cluster('NodePort'))).toEqual(['warning']);
    expect(analyse([cluster('LoadBalancer')]).finding(RULE).marked).toBe('LoadBalancer');
    const headServiceAnnotations = { 'networking.gke.io/load-balancer-type': 'Internal' };
    expect(severities(cluster('LoadBalancer', { headServiceAnnotations }))).toEqual([]);
  });

  test('is a note behind an Ingress, unless a policy keeps the proxy out', () => {
    const cluster = rayCluster('demo', head({}, { enableIngress: true }));
    expect(severities(cluster)).toEqual(['info']);
    expect(severities(cluster, isolated())).toEqual([]);
  });

  test('follows an edit of the Service', () => {
    const analysed = analyse({ 'ray.yaml': rayCluster('demo'), 'service.yaml': service() });
    expect(analysed.findings()).toEqual([`warning ${RULE}`]);
    expect(analysed.write('service.yaml', service({ type: 'ClusterIP' })).findings()).toEqual([]);
  });
});

test.each([
  ['a list of ports', { ports: tcp(10001, 8080) }],
  ['a range', { ports: [{ port: 8000, endPort: 10010 }] }],
  ['all ports', {}],
])('the fix for %s keeps the known client and the other ports', (_, rule) => {
  const analysed = analyse([
    rayCluster('demo'),
    notebook,
    policy('p', DEMO, { ingress: [rule, { from: [pods(DEMO)] }] }),
  ]);
  analysed.fix(RULE);
  expect(analysed.findings()).toEqual([]);
  expect(analysed.reach('lab/Deployment/notebook', HEAD, 10001)).toBe('allowed');
  expect([10001, 8265, 8080].map((port) => analysed.reach(OUTSIDE, HEAD, port))).toEqual([
    'denied',
    'denied',
    'allowed',
  ]);
  expect(analysed.reach('pod:ml', HEAD, 10001)).toBe('denied');
});

test('the fix keeps the workers that depended on the rule', () => {
  const analysed = analyse([rayCluster('demo'), policy('p', DEMO, { ingress: [{}] })]).fix(RULE);
  expect(analysed.reach(WORKERS, HEAD, 6379)).toBe('allowed');
  expect(analysed.reach('pod:ml', HEAD, 6379)).toBe('denied');
});

test.each([[tcp(10001)], [tcp(10001, 8080)]])('the fix keeps the narrow peers of the rule', (ports) => {
  const rule = { from: [inNamespace('team'), { namespaceSelector: {} }], ports };
  const analysed = analyse([rayCluster('demo'), isolated(rule)]).fix(RULE);
  expect(['team', 'other'].map((name) => analysed.reach(`pod:${name}`, HEAD, 10001))).toEqual(['allowed', 'denied']);
});

test('no fix opens to one pod the number that a port name has on another', () => {
  const web = (containerPort: number) => ({ ports: [{ name: 'web', containerPort }] });
  const open = policy('p', {}, { ingress: [{ ports: tcp('web') }, { from: [{ podSelector: {} }] }] });
  expect(analyse([demoWith(web(8265)), open]).fixes(RULE)).toHaveLength(1);
  expect(analyse([demoWith(web(8265)), deployment('api', web(9000)), open]).fixes(RULE)).toEqual([]);
});

test('the fix keeps comments, and falls back on the namespace', () => {
  const text = `${yaml(rayCluster('demo'), isolated())}    # For laptops.\n    - ports:\n        - port: 10001 # Ray Client\n`;
  const analysed = analyse({ 'all.yaml': text }).fix(RULE);
  expect(analysed.text()).toMatch(/# For laptops\.[^]*10001 # Ray Client/);
  expect(['ml', 'lab'].map((name) => analysed.reach(`pod:${name}`, HEAD, 10001))).toEqual(['allowed', 'denied']);
});

test('the fix edits a native policy in place', () => {
  const networkPolicy = { mode: 'DenyAllIngress', head: { ingressRules: [{ ports: tcp(8265) }] } };
  const analysed = analyse([rayJob('etl', {}, { networkPolicy })]).fix(RULE);
  expect(analysed.findings()).toEqual([]);
  expect(analysed.reach(OUTSIDE, 'ml/RayJob/etl/head', 8265)).toBe('denied');
});

test('the fix for labelled pods names their namespace', () => {
  const rule = { from: [{ namespaceSelector: {}, ...pods({ app: 'notebook' }) }], ports: tcp(10001) };
  const analysed = analyse([rayCluster('demo'), notebook, isolated(rule)]).fix(RULE);
  expect(analysed.reach('lab/Deployment/notebook', HEAD, 10001)).toBe('allowed');
  expect(analysed.reach('pod:other:app=notebook', HEAD, 10001)).toBe('denied');
});
