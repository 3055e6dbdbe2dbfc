import { describe, expect, test } from 'vitest';
import { measureCoverage } from '../../../server/src/analysis/coverage/coverage';
import { readDomain } from '../../../server/src/policy/dialects/cilium/peers';
import { runToEnd } from '../../../server/src/util/steps';
import { ciliumPolicy, clusterwidePolicy, dnsRule, endpoints, NAMESPACE_KEY, toPorts } from '../../support/cilium';
import { defaultDeny, deployment, namespace, object, pods, policy, service } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';

const APPS = [namespace('ml'), namespace('lab'), deployment('web'), deployment('api'), deployment('lab/notebook')];
const [WEB, API, NOTEBOOK, OUTSIDE] = [
  'ml/Deployment/web',
  'ml/Deployment/api',
  'lab/Deployment/notebook',
  'ip:203.0.113.7',
];
const TEMPLATE = '{{ .Values.any }}';

/** The verdicts on port 80 of the API, for a pod beside it, a pod elsewhere and an address. */
function inbound(spec: object, ...more: object[]) {
  const analysed = analyse([...APPS, ciliumPolicy('api', { app: 'api' }, spec), ...more]);
  return [WEB, NOTEBOOK, OUTSIDE].map((from) => analysed.reach(from, API, 80)).join(' ');
}

function outbound(rule: object, ...more: object[]) {
  const analysed = analyse([...APPS, ciliumPolicy('web', { app: 'web' }, { egress: [rule] }), ...more]);
  return [API, NOTEBOOK, OUTSIDE].map((to) => analysed.reach(WEB, to, 80)).join(' ');
}

const gapsOf = ({ workspace }: Analysed) => runToEnd(measureCoverage(workspace, workspace.listEnvironments())).gaps;

const group = (name: string, externalCIDRs: string[], labels = {}) => ({
  apiVersion: 'cilium.io/v2alpha1',
  kind: 'CiliumCIDRGroup',
  metadata: { name, labels },
  spec: { externalCIDRs },
});

describe('peers', () => {
  test.each([
    ['an empty rule', {}, 'denied denied denied'],
    ['ports alone', { toPorts: toPorts(80) }, 'allowed allowed allowed'],
    ['an empty list of peers', { fromEndpoints: [], toPorts: toPorts(80) }, 'denied denied denied'],
    ['an empty selector', { fromEndpoints: [{}] }, 'allowed denied denied'],
    ['ICMP', { fromEntities: ['all'], icmps: [{ fields: [{ type: 8 }] }] }, 'denied denied denied'],
    ['a range that holds every pod', { fromCIDR: ['0.0.0.0/0'] }, 'denied denied allowed'],
    ['one family of the world', { fromEntities: ['world-ipv6'] }, 'denied denied denied'],
    ['nodes', { fromNodes: [endpoints({ role: 'gpu' })] }, 'denied denied denied'],
    ['a cloud group', { fromGroups: [{ aws: { securityGroupsIds: ['sg-1'] } }] }, 'denied denied unknown'],
    ['a kind of a later release', { fromTenants: ['a'], toPorts: toPorts(80) }, 'unknown unknown unknown'],
    [
      'pods of a named cluster',
      { fromEndpoints: [endpoints({ app: 'web', 'io.cilium.k8s.policy.cluster': 'east' })] },
      'unknown denied denied',
    ],
    [
      'filtered requests',
      { fromEndpoints: [{}], toPorts: [{ ...toPorts(80)[0], rules: { http: [{ method: 'GET' }] } }] },
      'allowed denied denied',
    ],
  ])('%s', (_, rule, expected) => {
    expect(inbound({ ingress: [rule] })).toBe(expected);
  });

  test('a requirement leaves unknown only the pods that do not meet it', () => {
    const ingress = [{ fromRequires: [endpoints({ app: 'web' })] }, { fromEntities: ['all'] }];
    expect(inbound({ ingress })).toBe('allowed unknown allowed');
  });

  test('a group of ranges is looked up by name or by label', () => {
    const groups = [group('near', ['203.0.113.0/24'], { kind: 'vendor' }), group('far', ['198.51.100.0/24'])];
    const to = (item: object) => outbound({ toCIDRSet: [item] }, ...groups);
    expect(to({ cidrGroupRef: 'near' })).toBe('denied denied allowed');
    expect(to({ cidrGroupRef: 'near', except: ['203.0.113.0/28'] })).toBe('denied denied denied');
    expect(to({ cidrGroupRef: 'far' })).toBe('denied denied denied');
    expect(to({ cidrGroupRef: 'elsewhere' })).toBe('denied denied unknown');
    expect(to({ cidrGroupSelector: endpoints({ kind: 'vendor' }) })).toBe('denied denied allowed');
  });

  test('a Service stands for its pods, or for unknown addresses if it has no selector', () => {
    const services = [service('api', [{ port: 8080 }]), service('db', [{ port: 80 }], { selector: undefined })];
    const to = (k8sService: object) => outbound({ toServices: [{ k8sService }] }, ...services);
    expect(to({ serviceName: 'api', namespace: 'ml' })).toBe('allowed denied denied');
    expect(to({ serviceName: 'api' })).toBe('allowed denied denied');
    expect(to({ serviceName: 'db', namespace: 'ml' })).toBe('denied denied unknown');
    expect(to({ serviceName: 'other', namespace: 'lab' })).toBe('denied unknown denied');
  });

  test.each([
    ['*.hf.co', 'cdn.hf.co', true],
    ['*.hf.co', 'hf.co', false],
    ['*.hf.co', 'a.cdn.hf.co', false],
    ['**.hf.co', 'a.cdn.hf.co', true],
    ['**.hf.co', 'hf.co', false],
    ['*', 'a.b.c', true],
    ['HF.co.', 'hf.co', true],
    ['s3*-*1.aws', 's3-fips-east-1.aws', true],
    ['hf.co', 'hfxco', false],
    [`${'*a'.repeat(40)}b`, 'a'.repeat(200), false],
  ])('the pattern %s against %s', (matchPattern, host, expected) => {
    const [{ resource }] = analyse([
      ciliumPolicy('p', {}, { egress: [{ toFQDNs: [{ matchPattern }] }] }),
    ]).model.listAllPolicies();
    const item = resource.root.get('spec', 'egress', 0, 'toFQDNs', 0);
    expect(readDomain(item)?.regex.test(host)).toBe(expected);
  });
});

describe('a template is unknown only as far as it reaches', () => {
  test.each([
    ['a label', { ingress: [{ fromEndpoints: [endpoints({ app: TEMPLATE })] }] }, 'unknown denied denied'],
    ['a selector', { ingress: [{ fromEndpoints: [{ matchLabels: TEMPLATE }] }] }, 'unknown unknown denied'],
    ['a range', { ingress: [{ fromCIDR: [TEMPLATE] }] }, 'denied denied unknown'],
    ['a port', { ingress: [{ fromEndpoints: [{}], toPorts: toPorts(TEMPLATE) }] }, 'unknown denied denied'],
    ['a rule', { ingress: [{ fromEndpoints: [{}] }, TEMPLATE] }, 'allowed unknown unknown'],
    ['the deny rules', { ingress: [{ fromEndpoints: [{}] }], ingressDeny: TEMPLATE }, 'unknown denied denied'],
    ['the other direction', { ingress: [{ fromEndpoints: [{}] }], egress: TEMPLATE }, 'allowed denied denied'],
    [
      'the default',
      { ingress: [{ fromEndpoints: [{}] }], enableDefaultDeny: { ingress: TEMPLATE } },
      'allowed unknown unknown',
    ],
  ])('%s', (_, spec, expected) => {
    expect(inbound(spec)).toBe(expected);
  });
});

describe('subjects', () => {
  const denyAll = { ingress: [{}], egress: [{}] };

  test.each([
    ['a host policy', clusterwidePolicy('p', {}, { ...denyAll, endpointSelector: undefined, nodeSelector: {} })],
    ["one for Cilium's own endpoints", clusterwidePolicy('p', { 'reserved:health': '' }, denyAll)],
  ])('%s decides nothing for pods', (_, object) => {
    const analysed = analyse([...APPS, object]);
    expect([analysed.reach(WEB, API, 80), analysed.findings('info')]).toEqual(['allowed', []]);
  });

  test('a namespaced policy stays in its namespace, and is told so', () => {
    const analysed = analyse([...APPS, ciliumPolicy('p', { [NAMESPACE_KEY]: 'lab' }, { ingress: [{}] })]);
    expect([analysed.reach(API, NOTEBOOK, 80), analysed.reach(NOTEBOOK, API, 80)]).toEqual(['allowed', 'denied']);
    expect(analysed.finding('invalid-manifest')).toMatchObject({ severity: 'warning', marked: 'lab' });
  });
});

describe('the plugin', () => {
  const verdict = (plugin: string, peer: object) =>
    analyse({
      '.jobnet.yaml': { version: 1, cluster: { plugin } },
      'all.yaml': [
        ...APPS,
        {
          ...object('v1', 'Pod', 'one'),
          metadata: { name: 'one', namespace: 'ml', labels: { 'controller-uid': 'a' } },
        },
        policy('api', { app: 'api' }, { ingress: [{ from: [peer] }] }),
      ],
    }).reach('ml/Pod/one', API, 80);

  test('never matches a pod by its address', () => {
    const peer = { ipBlock: { cidr: '0.0.0.0/0' } };
    expect([verdict('cilium', peer), verdict('other', peer)]).toEqual(['denied', 'unknown']);
  });

  test('may hide a label from a NetworkPolicy', () => {
    const [same, other] = [pods({ 'controller-uid': 'a' }), pods({ 'controller-uid': 'b' })];
    expect([verdict('cilium', same), verdict('cilium', other)]).toEqual(['unknown', 'denied']);
    expect(verdict('other', same)).toBe('allowed');
  });
});

describe('findings', () => {
  test('a policy that only denies the metadata address neither hides an error nor leaves a doubt', () => {
    const egressDeny = [{ toCIDR: ['169.254.169.254/32'] }];
    const guard = clusterwidePolicy('guard', {}, { egressDeny, enableDefaultDeny: { egress: false } });
    const controller = deployment('controller', { args: ['--leader-elect'] });
    expect(gapsOf(analyse([controller, guard]))).toEqual([]);
    expect(analyse([deployment('web'), guard, defaultDeny('ml', ['Egress'])]).findings()).toEqual([
      'error dns-blocked',
    ]);
  });

  test('a deny rule that isolates by surprise says so', () => {
    const guard = ciliumPolicy('guard', {}, { egressDeny: [{ toEntities: ['world'] }] });
    expect(analyse([deployment('web'), guard]).finding('dns-blocked').message).toContain('enableDefaultDeny');
  });

  test.each([
    ['its pods', dnsRule('*')],
    ['its Service', { toServices: [{ k8sService: { serviceName: 'kube-dns', namespace: 'kube-system' } }] }],
    ['the whole cluster', { toEntities: ['cluster'] }],
  ])('DNS can be admitted by %s', (_, rule) => {
    const analysed = analyse([deployment('web'), ciliumPolicy('dns', {}, { egress: [rule] })]);
    expect([analysed.findings('info'), gapsOf(analysed)]).toEqual([[], []]);
  });
});
