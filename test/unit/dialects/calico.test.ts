import { describe, expect, test } from 'vitest';
import { LiveCluster } from '../../../server/src/analysis/live/cluster';
import { PortSet } from '../../../server/src/kubernetes/ports';
import { explainAccess } from '../../../server/src/reachability/explain';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  namespace,
  object,
  policy,
  rayCluster,
  service,
  template,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';
import { allowTcp, calicoPolicy, clusterObject, globalPolicy, STORED, tier } from './calico-objects';

const [WEB, API] = ['ml/Deployment/web', 'ml/Deployment/api'];
const APPS = [namespace('ml'), deployment('web'), deployment('api'), service('api', [{ port: 80, targetPort: 8080 }])];
const [ALLOW, DENY] = [{ action: 'Allow' }, { action: 'Deny' }];
const OPEN = policy('open', {}, { ingress: [{}] });

const ingress = (...rules: object[]) => calicoPolicy('p', { ingress: rules });
const egress = (...rules: object[]) => calicoPolicy('p', { egress: rules });
const inTier = (name: string, rule: object) => globalPolicy(`${name}.p`, { tier: name, ingress: [rule] });

describe('a connection to port 8080', () => {
  test.each<[string, object[], string]>([
    ['egress rules alone leave ingress open', [egress(ALLOW)], 'allowed'],
    ['stored directly, they close it', [calicoPolicy('p', { egress: [ALLOW] }, STORED)], 'denied'],
    ['a Deny with no order loses to a NetworkPolicy', [ingress(DENY), OPEN], 'allowed'],
    ['one with a low order wins', [calicoPolicy('p', { order: 999, ingress: [DENY] }), OPEN], 'denied'],
    ['at 1000 the release decides', [calicoPolicy('p', { order: 1000, ingress: [DENY] }), OPEN], 'unknown'],
    [
      'a staged policy decides nothing',
      [clusterObject('StagedGlobalNetworkPolicy', 's', { ingress: [DENY] })],
      'allowed',
    ],
    [
      'nor does one for hosts',
      [globalPolicy('h', { preDNAT: true, applyOnForward: true, ingress: [DENY] })],
      'allowed',
    ],
    ['applyOnForward alone still applies', [globalPolicy('h', { applyOnForward: true, ingress: [DENY] })], 'denied'],
    ['a protocol can be a number', [ingress({ ...ALLOW, protocol: 6 })], 'allowed'],
    ['ICMP opens no port', [ingress({ ...ALLOW, protocol: 'ICMP' })], 'denied'],
    ["a server's port under source", [ingress({ ...ALLOW, protocol: 'TCP', source: { ports: [8080] } })], 'denied'],
    ['all the ports of clients', [ingress(allowTcp({ ports: ['1024:65535'] }, 8080))], 'allowed'],
    ['some of them', [ingress(allowTcp({ ports: ['40000:50000'] }, 8080))], 'unknown'],
    ['to a Service', [egress({ ...ALLOW, destination: { services: { name: 'api' } } })], 'allowed'],
    ['from another Service', [ingress({ ...ALLOW, source: { services: { name: 'api' } } })], 'denied'],
    ['a rule with a field of a later release', [ingress({ ...ALLOW, schedule: 'nights' })], 'unknown'],
    [
      'the labels of an account in no file',
      [ingress(allowTcp({ serviceAccounts: { selector: 'has(a)' } }, 8080))],
      'unknown',
    ],
    ['a tier in no file that could deny', [inTier('security', allowTcp({}, 22)), OPEN], 'unknown'],
    ['one that agrees with the rest', [inTier('security', ALLOW), OPEN], 'allowed'],
    ['one that denies wherever it stands', [inTier('security', DENY)], 'denied'],
    ['one that passes', [inTier('security', { action: 'Pass' }), defaultDeny()], 'denied'],
    ['a built-in tier', [inTier('kube-admin', allowTcp({}, 22))], 'allowed'],
    ['a templated port', [ingress(allowTcp({}, '${PORT}'))], 'unknown'],
    ['one for other peers', [ingress(allowTcp({ selector: "app == 'db'" }, '${PORT}'))], 'denied'],
    ['a templated value', [ingress(allowTcp({ selector: "app == '${APP}'" }, 8080))], 'unknown'],
    ['a templated term beside a false one', [ingress(allowTcp({ selector: 'has(x) && ${MORE}' }, 8080))], 'denied'],
    ['a templated range', [ingress(allowTcp({ nets: ['${CIDR}'] }, 8080))], 'unknown'],
    ['a templated action', [ingress({ action: '${ACTION}' })], 'unknown'],
    ['a templated order that matters', [calicoPolicy('p', { order: '${N}', ingress: [DENY] }), OPEN], 'unknown'],
    [
      'the same, beside a templated list',
      [calicoPolicy('p', { order: '${N}', ingress: [DENY, '${MORE}'] }), OPEN],
      'unknown',
    ],
    ['one that does not', [calicoPolicy('p', { order: '${N}', ingress: [DENY] })], 'denied'],
  ])('%s', (_, objects, verdict) => {
    const analysed = analyse([...APPS, ...objects]);
    expect(analysed.reach(WEB, API, 8080)).toBe(verdict);
    expect(analysed.findings()).not.toContain('error invalid-manifest');
  });
});

test('an explanation follows the tiers, and counts the rules that only log', () => {
  const analysed = analyse([
    ...APPS,
    tier('a', { order: 1 }),
    inTier('a', { action: 'Pass' }),
    ingress({ action: 'Log' }, DENY),
  ]);
  const { sides } = explainAccess(analysed.model, {
    from: analysed.group(WEB),
    to: analysed.group(API),
    ports: PortSet.of(80),
  });
  expect(sides[1]!.reasons.map(({ text }) => text)).toEqual([
    'GlobalNetworkPolicy "a.p" isolates the pods.',
    'Rule 1 of GlobalNetworkPolicy "a.p" passes it on to the next tier.',
    'NetworkPolicy "p" isolates the pods.',
    'Rule 2 of NetworkPolicy "p" denies it.',
  ]);
});

const job = (...command: string[]) =>
  object('batch/v1', 'Job', 'fetch', { spec: { template: template({ app: 'fetch' }, { command }) } });

test.each([
  ['*.example.com', []],
  ['PYPI.example.com', []],
  ['*.pypi.example.com', ['warning egress-blocked']],
])('the domain %s', (domain, findings) => {
  const download = job('pip install -i https://pypi.example.com/simple torch');
  const dns = policy('dns', {}, { policyTypes: ['Egress'], egress: [DNS_RULE] });
  const named = egress({ ...ALLOW, destination: { domains: [domain] } });
  const set = clusterObject('GlobalNetworkSet', 's', { allowedEgressDomains: [domain] }, { use: 'pypi' });
  const bySet = egress({ ...ALLOW, destination: { namespaceSelector: 'global()', selector: "use == 'pypi'" } });
  expect(analyse([download, dns, named]).findings()).toEqual(findings);
  expect(analyse([download, dns, set, bySet]).findings()).toEqual(findings);
});

test('a selector for network sets or nodes is no mistake', () => {
  const set = clusterObject('GlobalNetworkSet', 's', { nets: ['203.0.113.0/24'] }, { app: 'wbe' });
  const rules = [allowTcp({ selector: "app == 'wbe'" }, 22)];
  const forNodes = globalPolicy('nodes', { selector: 'has(kubernetes.io/hostname)', ingress: rules });
  expect(analyse([...APPS, set, forNodes]).findings('info')).toEqual([]);
});

test('the two sides of a rule are no peers that belong together', () => {
  const rule = { ...ALLOW, source: { namespaceSelector: 'all()' }, destination: { selector: "app == 'api'" } };
  expect(analyse([...APPS, ingress(rule)]).findings()).toEqual([]);
});

test("the workspace's version of a policy replaces the copy that a cluster stores", () => {
  const stored = calicoPolicy('default.p', { order: 1, types: ['Ingress'], ingress: [DENY] }, STORED);
  const reachBeside = (name: string) => {
    const analysed = analyse([...APPS, calicoPolicy(name, { ingress: [ALLOW] })]);
    const rest = { apiServer: undefined, dnsPods: undefined, unread: [], notes: [] };
    analysed.workspace.setCluster(new LiveCluster({ context: 'test', namespaces: ['ml'], objects: [stored], ...rest }));
    return analysed.reach(WEB, API, 80);
  };
  expect([reachBeside('p'), reachBeside('other')]).toEqual(['allowed', 'denied']);
});

test('a tier that denies ssh stops a job only if it passes nothing on', () => {
  const noSsh = { ...DENY, protocol: 'TCP', destination: { ports: [22] } };
  const under = (...rules: object[]) =>
    analyse([rayCluster('demo'), tier('a', { order: 1 }), calicoPolicy('a.p', { tier: 'a', ingress: rules })]);
  expect(under(noSsh, { action: 'Pass' }).findings()).toEqual([]);
  expect(under(noSsh).finding('job-traffic-blocked').message).toContain('later tiers have no say');
});

describe('cluster DNS that cannot reach its resolvers', () => {
  const CURL = job('curl', 'https://data.example.com/corpus.tar');
  const UP = { ...ALLOW, protocol: 'UDP', destination: { ports: [53] } };
  const toPods = { ...ALLOW, destination: { selector: 'all()' } };
  const everywhere = (spec: object = {}) => globalPolicy('g', { egress: [toPods], ...spec });
  const dnsPolicy = (selector: string, rule: object) => calicoPolicy('kube-system/dns', { selector, egress: [rule] });

  test.each<[string, object[]]>([
    ['a global policy', [everywhere()]],
    ['a NetworkPolicy', [defaultDeny('kube-system', ['Egress'])]],
    ['a policy for its pods', [dnsPolicy("k8s-app == 'kube-dns'", toPods)]],
  ])('is reported under %s', (_, objects) => {
    const analysed = analyse([CURL, ...objects]);
    expect(analysed.findings()).toEqual(['warning dns-blocked']);
    const fromJob = analysed.reach('ml/Job/fetch', 'ip:198.51.100.53', 53, 'UDP');
    expect(analysed.fix('dns-blocked').findings()).toEqual([]);
    expect(analysed.reach('ml/Job/fetch', 'ip:198.51.100.53', 53, 'UDP')).toBe(fromJob);
  });

  test.each<[string, object[]]>([
    ['no job needs an outside name', [job('curl', 'http://api.ml'), everywhere()]],
    ['kube-system is left out', [CURL, everywhere({ namespaceSelector: "projectcalico.org/name != 'kube-system'" })]],
    ['its labels are not known', [CURL, everywhere({ namespaceSelector: '!has(system)' })]],
    ['the namespace is a template', [CURL, everywhere({ namespaceSelector: "projectcalico.org/name != '${NS}'" })]],
    ['its pods are left out', [CURL, everywhere({ selector: "k8s-app != 'kube-dns'" })]],
    ['a rule opens the port', [CURL, everywhere(), dnsPolicy("k8s-app == 'coredns'", UP)]],
    ['its pods have other labels', [CURL, everywhere(), dnsPolicy("app == 'rke2-coredns'", UP)]],
    [
      'a rule names a resolver',
      [CURL, everywhere(), dnsPolicy('all()', { ...UP, destination: { nets: ['10.0.0.2/32'] } })],
    ],
  ])('is not when %s', (_, objects) => {
    expect(analyse(objects).findings()).toEqual([]);
  });
});
