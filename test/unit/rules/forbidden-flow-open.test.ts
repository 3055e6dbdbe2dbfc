import { describe, expect, test } from 'vitest';
import { ciliumPolicy, dnsRule } from '../../support/cilium';
import { cluster, kustomization } from '../../support/flux';
import {
  defaultDeny,
  deployment,
  env,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  service,
  tcp,
} from '../../support/manifests';
import { APART, breachesOf, confirmedBreaches, tenant, TENANT } from '../../support/promises';
import { analyse, type Files } from '../../support/workspace';

const promising = (ban: object, files: Files | object[], settings: object = {}) =>
  analyse({ '.jobnet.yaml': { never: [ban], ...settings }, ...(Array.isArray(files) ? { 'all.yaml': files } : files) });
const check = (...args: Parameters<typeof promising>) => confirmedBreaches(promising(...args));
const PROBES = { from: [{ namespaceSelector: {}, ...pods({ role: 'probe' }) }], ports: tcp(9000) };
const labelled = (matchLabels: object) => ({ from: [{ namespaceSelector: { matchLabels } }] });
const leaving = (name: string, ...egress: object[]) => policy(`${name}/out`, {}, { policyTypes: ['Egress'], egress });

describe('tenants', () => {
  test('stay apart when each admits only itself', () => {
    expect(promising(APART, [...tenant('a'), ...tenant('b')]).findings()).toEqual([]);
  });

  test('are joined by a label that any pod can take, and the finding is on its rule', () => {
    const analysed = promising(APART, [...tenant('a'), ...tenant('b', PROBES)]);
    expect(confirmedBreaches(analysed)).toEqual(['pod:a:role=probe -> pod:b 9000']);
    expect(analysed.finding('forbidden-flow-open').marked).toMatch(/^from/);
    expect(confirmedBreaches(analysed.write('all.yaml', [...tenant('a'), ...tenant('b')]))).toEqual([]);
  });

  test('are joined by a pod that no policy selects yet', () => {
    const partial = [namespace('b', TENANT.namespaceLabels), policy('b/api', { app: 'api' }), deployment('b/api')];
    expect(check(APART, [...tenant('a'), ...partial])).toEqual(['pod:a -> pod:b 80']);
  });

  test('are joined by a new tenant, which no egress policy holds back', () => {
    const shutIn = (name: string) => [namespace(name, TENANT.namespaceLabels), leaving(name)];
    expect(check(APART, shutIn('a'))).toEqual(['pod:new-namespace::tier=tenant -> pod:a 80']);
  });

  test('may admit a label that another namespace has, but not one that is free to take', () => {
    const objects = tenant('a', labelled({ team: 'ops' }));
    expect(check(APART, [...objects, namespace('ops', { team: 'ops' })])).toEqual([]);
    expect(check(APART, objects)).toEqual(['pod:new-namespace::team=ops,tier=tenant -> pod:a 80']);
  });

  test('leave out the ports and ends that the promise does', () => {
    const objects = [...tenant('a'), ...tenant('b', PROBES)];
    expect(check({ ...APART, ports: ['1-8999'] }, objects)).toEqual([]);
    expect(check({ ...APART, protocol: 'UDP' }, objects)).toEqual([]);
    expect(check({ ...APART, from: { ...TENANT, except: [{ labels: { role: 'probe' } }] } }, objects)).toEqual([]);
    expect(check({ ...APART, acrossNamespaces: false }, tenant('a'))).toEqual(['pod:a -> pod:a 80']);
  });

  test('are kept apart by a cluster-wide deny, whatever they admit', () => {
    const tenants = { namespaces: { matchLabels: TENANT.namespaceLabels } };
    const spec = { priority: 1, subject: tenants, ingress: [{ action: 'Deny', from: [tenants] }] };
    const deny = object('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', 'apart', { spec });
    expect(check(APART, [...tenant('a'), ...tenant('b', PROBES), deny])).toEqual([]);
  });

  test('are joined by a service account', () => {
    const from = { 'io.cilium.k8s.policy.serviceaccount': 'ci', 'io.kubernetes.pod.namespace': 'a' };
    const spec = { endpointSelector: {}, ingress: [{ fromEndpoints: [{ matchLabels: from }] }] };
    const admitting = object('cilium.io/v2', 'CiliumNetworkPolicy', 'b/ci', { spec });
    expect(check(APART, [...tenant('a'), ...tenant('b'), admitting])).toEqual(['pod:a:::@name=ci -> pod:b 80']);
  });

  test('many selectors with keys of their own do not multiply the work', () => {
    const many = Array.from({ length: 40 }, (_, at) =>
      policy(
        `b/p${at}`,
        { [`k${at}`]: 'x', [`l${at}`]: 'x' },
        { ingress: [{ from: [pods({ [`m${at}`]: 'x' }, 'a')] }] },
      ),
    );
    const out = policy('a/out', { open: 'yes' }, { policyTypes: ['Egress'], egress: [{}] });
    const ban = { from: { namespace: 'a', except: [{ labels: { open: 'yes' } }] }, to: { namespace: 'b' } };
    expect(check(ban, [...tenant('a'), ...tenant('b'), leaving('a'), out, ...many])).toEqual([]);
  });
});

describe('outside ends', () => {
  const METADATA = { from: { namespace: 'ml' }, to: { addresses: ['169.254.169.254'] } };
  const internet = (...except: string[]) => leaving('ml', { to: [{ ipBlock: { cidr: '0.0.0.0/0', except } }] });

  test('an address is open without a policy or an exception', () => {
    expect(check(METADATA, [deployment('app')])).toEqual(['pod:ml -> ip:169.254.169.254 80']);
    expect(check(METADATA, [internet()])).toEqual(['pod:ml -> ip:169.254.169.254 80']);
    expect(check(METADATA, [internet('169.254.0.0/16')])).toEqual([]);
  });

  test('a range is open through what its exceptions leave', () => {
    const ban = { ...METADATA, to: { destination: 'office' } };
    const destinations = { office: { addresses: ['10.0.0.0/16'] } };
    expect(check(ban, [internet('10.0.0.0/17')], { destinations })).toEqual(['pod:ml -> ip:10.0.128.0 80']);
  });

  test('a domain is open through a pattern that covers it, or through all addresses', () => {
    const ban = { ...METADATA, to: { domains: ['*.paste.example'] } };
    const naming = (matchPattern: string) => [
      ciliumPolicy('out', {}, { egress: [dnsRule('*'), { toFQDNs: [{ matchPattern }] }] }),
    ];
    expect(check(ban, naming('up.*.example'))).toEqual(['pod:ml -> host:up.paste.example 80']);
    expect(check(ban, naming('*.models.example'))).toEqual([]);
    expect(check(ban, [internet('10.0.0.0/8')])).toEqual(['pod:ml -> host:any.paste.example 80']);
  });

  test('a public name is taken to lead to a public address', () => {
    const naming = [ciliumPolicy('out', {}, { egress: [dnsRule('*'), { toFQDNs: [{ matchName: 'hub.example' }] }] })];
    expect(check({ ...METADATA, to: { addresses: ['10.0.0.0/8'] } }, naming)).toEqual([]);
    const ban = { ...METADATA, to: { addresses: ['203.0.113.0/24'] } };
    expect(check(ban, naming)).toEqual([expect.stringMatching(/cannot be proved.*under destinations/)]);
    const destinations = { hub: { domains: ['hub.example'], addresses: ['198.51.100.0/24'] } };
    expect(check(ban, naming, { destinations })).toEqual([]);
  });

  test.each(['*', '*.google.internal', 'metadata.google.internal'])(
    '%s leads to the metadata address',
    (matchPattern) => {
      const naming = [ciliumPolicy('out', {}, { egress: [dnsRule('*'), { toFQDNs: [{ matchPattern }] }] })];
      expect(check(METADATA, naming)).toEqual(['pod:ml -> host:metadata.google.internal 80']);
    },
  );

  test('anything takes in namespaces that no file has', () => {
    const ban = { from: { namespace: 'ml' }, to: { except: [{ namespace: 'ml' }] } };
    expect(check(ban, [leaving('ml', { to: [{ podSelector: {} }] })])).toEqual([]);
    expect(check(ban, [leaving('ml', { to: [inNamespace('far')] })])).toEqual(['pod:ml -> pod:far 80']);
  });

  test('a new tenant is held back from an address by a cluster-wide policy alone', () => {
    const ban = { ...METADATA, from: TENANT };
    const shutIn = [namespace('ml', TENANT.namespaceLabels), leaving('ml')];
    expect(check(ban, shutIn)).toEqual(['pod:new-namespace::tier=tenant -> ip:169.254.169.254 80']);
    const spec = {
      priority: 1,
      subject: { namespaces: { matchLabels: TENANT.namespaceLabels } },
      egress: [{ action: 'Deny', to: [{ networks: ['169.254.169.254/32'] }] }],
    };
    const deny = {
      apiVersion: 'policy.networking.k8s.io/v1alpha1',
      kind: 'AdminNetworkPolicy',
      metadata: { name: 'metadata' },
      spec,
    };
    expect(check(ban, [...shutIn, deny])).toEqual([]);
  });

  test('a promise about nothing in the files is judged for new namespaces', () => {
    expect(check({ ...METADATA, from: TENANT }, [namespace('ml')])).toEqual([
      'pod:new-namespace::tier=tenant -> ip:169.254.169.254 80',
    ]);
  });
});

describe('a gap fails the promise and is named', () => {
  const antrea = object('crd.antrea.io/v1beta1', 'ClusterNetworkPolicy', 'open', {
    spec: { priority: 1, appliedTo: [{ namespaceSelector: {} }], ingress: [{ action: 'Allow' }] },
  });
  test.each<[string, Files | object[]]>([
    ['ClusterNetworkPolicy "open" was not evaluated', [...tenant('a'), antrea]],
    ['No file shows the labels of namespace "web"', [...tenant('a'), deployment('web/site')]],
    ['is named "http"', tenant('a', { ...PROBES, ports: tcp('http') })],
    ['on the host network', [...tenant('a'), deployment('a/agent', {}, { hostNetwork: true })]],
    [
      'was not read',
      { 'all.yaml': tenant('a'), 'app/kustomization.yaml': { resources: ['https://example.com/a.yaml'] } },
    ],
  ])('%s', (gap, files) => {
    expect(breachesOf(promising(APART, files))).toMatchObject([
      { severity: 'error', message: expect.stringMatching(new RegExp(`cannot be proved.*${gap}`)) },
    ]);
  });

  test('unless it has no bearing on the promise', () => {
    expect(
      check({ from: { namespace: 'b' }, to: { namespace: 'a' } }, [...tenant('a'), deployment('web/site')]),
    ).toEqual([]);
    expect(check(APART, tenant('a', { from: [inNamespace('kube-system')] }))).toEqual([]);
  });
});

describe('environments', () => {
  const build = (folder: string, objects: object[]) => ({
    [`${folder}/kustomization.yaml`]: { resources: ['all.yaml'] },
    [`${folder}/all.yaml`]: objects,
  });
  const where = (...args: Parameters<typeof promising>) =>
    breachesOf(promising(...args)).map(({ environments }) => environments.join());
  const [manifest, neighbours] = tenant('a');

  test('it has to hold in every overlay', () => {
    expect(where(APART, { ...build('dev', tenant('a', PROBES)), ...build('prod', tenant('a')) })).toEqual(['dev']);
    expect(where(APART, { ...build('dev', [manifest]), ...build('prod', tenant('a')) })).toEqual(['dev']);
  });

  test('a loose job is judged with the policies of the overlay that it joins', () => {
    expect(where(APART, { 'job.yaml': [manifest, deployment('a/job')], ...build('guard', [neighbours]) })).toEqual([]);
  });

  test('loose tenants that join nothing are still judged', () => {
    expect(where(APART, { 'b.yaml': tenant('b', PROBES), ...build('a', tenant('a')) })).toEqual(['workspace']);
  });

  test('a Namespace and its policies may be built apart', () => {
    expect(where(APART, { ...build('namespaces', [manifest]), ...build('a', [neighbours]) })).toEqual([]);
    expect(where(APART, { ...build('namespaces', [manifest]), ...build('a', [tenant('a', PROBES)[1]]) })).toEqual([
      'a',
    ]);
  });

  test('a cluster answers for a Namespace whose policies it does not deploy', () => {
    const files = { ...cluster([kustomization('spaces', './namespaces')]), ...build('namespaces', [manifest]) };
    expect(where(APART, { ...files, ...build('a', [neighbours]) })).toEqual(['clusters/prod']);
  });

  test('a caller is judged with the policies that it has elsewhere', () => {
    const ban = { from: { namespace: 'lab' }, to: { namespace: 'db' } };
    const target = build('db', [deployment('db/db')]);
    expect(where(ban, { ...target, ...build('lab', [leaving('lab')]) })).toEqual([]);
    expect(where(ban, { ...target, ...build('lab', [leaving('lab', {})]) })).toEqual(['db']);
  });
});

describe('a need that a promise forbids', () => {
  const CALL = [
    deployment('a/web', env({ API: 'http://api.b:8080' })),
    deployment('b/api'),
    service('b/api', [{ port: 8080 }]),
  ];

  test('is said to conflict while it is blocked, and gets no fix', () => {
    const analysed = promising(APART, [...tenant('a'), ...tenant('b'), ...CALL]);
    expect(analysed.finding('service-traffic-blocked').message).toContain(
      'conflicts with the promise "Tenants stay apart"',
    );
    expect(analysed.fixTitles('service-traffic-blocked')).toEqual([]);
  });

  test('is named by the promise while it is open', () => {
    const analysed = promising(APART, [...tenant('a'), ...tenant('b', { from: [inNamespace('a')] }), ...CALL]);
    expect(analysed.finding('forbidden-flow-open').message).toContain('Deployment "web" must reach Deployment "api"');
  });

  test('a fix leaves out the pods that could have the labels of both', () => {
    const ban = { from: { labels: { trust: 'none' } }, to: { namespace: 'b' } };
    const analysed = promising(ban, [defaultDeny('b'), ...CALL]).fix('service-traffic-blocked');
    expect(analysed.findings()).toEqual([]);
    expect(analysed.reach('pod:a:app=web,trust=none', 'b/Deployment/api', 8080)).toBe('denied');
  });
});

test('an entry with a mistake is left out whole, since the rest would forbid more', () => {
  const objects = [deployment('app')];
  for (const from of [{ namespce: 'a' }, { namespace: null }, { destination: 'nowhere' }])
    expect(promising({ from, to: {} }, objects).findings()).toEqual(['error invalid-config']);
});
