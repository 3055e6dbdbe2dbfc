import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { ciliumPolicy, clusterwidePolicy, dnsRule, endpoints, toPorts } from '../../support/cilium';
import { deployment, env, namespace, object, rayCluster, service } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';
import { generate } from '../generate/support';
import { calicoPolicy, globalPolicy, tier } from './calico-objects';

const check = (workloads: object[], ...policies: object[]) => analyse({ 'all.yaml': workloads, 'p.yaml': policies });
const specsOf = (analysed: Analysed) => parseAllDocuments(analysed.text('p.yaml')).map((each) => each.toJS().spec);

const DB = [namespace('ml'), deployment('db', { ports: [{ containerPort: 5432 }] }), service('db', [{ port: 5432 }])];
const CALLER = [namespace('lab'), deployment('lab/web', env({ DB: 'postgres://db.ml:5432' }))];
const IN_ML = "projectcalico.org/name == 'ml'";
const DENY = { action: 'Deny' };
const NO_SSH = { ...DENY, protocol: 'TCP', destination: { ports: [22] } };
const QUARANTINE = { ...DENY, source: { namespaceSelector: 'all()', selector: 'has(quarantine)' } };
const NO_LAB = { ...DENY, source: { namespaceSelector: "projectcalico.org/name == 'lab'" } };

describe("Calico's Deny rules", () => {
  test.each([
    ['the end of the tier', globalPolicy('g', { order: 10, namespaceSelector: IN_ML, ingress: [QUARANTINE, NO_SSH] })],
    ['a last Deny', calicoPolicy('p', { selector: 'has(ray.io/cluster)', ingress: [QUARANTINE, NO_SSH, DENY] })],
    ['a last Deny for other pods too', calicoPolicy('p', { order: 10, ingress: [QUARANTINE, NO_SSH, DENY] })],
    ['a global last Deny', globalPolicy('g', { namespaceSelector: IN_ML, ingress: [QUARANTINE, NO_SSH, DENY] })],
    ['a policy that is last by name', calicoPolicy('zz', { ingress: [QUARANTINE, NO_SSH] })],
  ])('stay in force when %s blocks a job', (_, policy) => {
    const analysed = check([rayCluster('demo'), deployment('other')], policy);
    expect(analysed.fixTitles('job-traffic-blocked')[0]).toBe('Allow traffic within RayCluster "demo", by label');
    const reachOther = () => analysed.reach('ml/RayCluster/demo/head', 'ml/Deployment/other', 6379);
    const before = reachOther();
    expect(analysed.fix('job-traffic-blocked').findings()).toEqual([]);
    const member = 'pod:ml:ray.io/cluster=demo';
    const reach = (from: string, port: number) => analysed.reach(from, 'ml/RayCluster/demo/head', port);
    expect([reach(member, 6379), reach(member, 22), reach(`${member},quarantine=yes`, 6379)]).toEqual([
      'allowed',
      'denied',
      'denied',
    ]);
    expect(reachOther()).toBe(before);
  });

  const closedTier = [
    tier('sec', { order: 1 }),
    globalPolicy('g', { tier: 'sec', namespaceSelector: IN_ML, types: ['Ingress'] }),
  ];
  test.each([
    ['blocks the flow', [calicoPolicy('p', { selector: "app == 'db'", ingress: [NO_LAB] })]],
    ['is in a later tier', [...closedTier, calicoPolicy('p', { ingress: [NO_LAB] })]],
    ['is in a later tier, for a label to come', [...closedTier, calicoPolicy('p', { ingress: [QUARANTINE] })]],
  ])('make a fix unsafe if it overrides one that %s', (_, policies) => {
    const titles = check([...DB, ...CALLER], ...policies).fixTitles('service-traffic-blocked');
    expect(titles).not.toEqual([]);
    for (const title of titles) expect(title).toContain('(unsafe: overrides a Deny rule of NetworkPolicy "p"');
  });
});

describe("Cilium's filters", () => {
  test('a rule for DNS over TCP gets the names of that for UDP', () => {
    const rules = { dns: [{ matchPattern: '*.*.svc.cluster.local' }, { matchName: 'pypi.org' }] };
    const overUdp = { ...dnsRule(), toPorts: [{ ports: [{ port: '53', protocol: 'UDP' }], rules }] };
    const analysed = check([deployment('web')], ciliumPolicy('p', {}, { egress: [overUdp] }));
    expect(analysed.fixTitles('dns-blocked')[0]).toBe('Add the DNS rule');
    expect(specsOf(analysed.fix('dns-blocked'))[0].egress[1].toPorts).toEqual([{ ...toPorts(53)[0], rules }]);
  });

  test('a fix that opens a filtered port is unsafe', () => {
    const own = { 'ray.io/cluster': 'demo' };
    const onlyGet = [{ ...toPorts(8265)[0], rules: { http: [{ method: 'GET' }] } }];
    const policy = ciliumPolicy('p', own, { ingress: [{ fromEndpoints: [endpoints(own)], toPorts: onlyGet }] });
    expect(check([rayCluster('demo')], policy).fixTitles('job-traffic-blocked')[0]).toContain(
      '(unsafe: overrides the filter on requests of CiliumNetworkPolicy "p"',
    );
  });
});

test.each([
  ['Calico', globalPolicy('g', { selector: 'all()', types: ['Ingress'] })],
  ['Cilium', clusterwidePolicy('g', {}, { ingress: [{ fromEntities: ['host'] }] })],
])('where %s isolates cluster DNS, port 53 opens on no other pod', (_, policy) => {
  const analysed = check([deployment('web'), deployment('other')], policy).fix('dns-blocked');
  const reach = (to: string) => analysed.reach('ml/Deployment/web', to, 53, 'UDP');
  expect([reach('pod:kube-system:k8s-app=kube-dns'), reach('ml/Deployment/other')]).toEqual(['allowed', 'denied']);
});

test('Cilium admits the nodes behind a load balancer as entities, which is unsafe', () => {
  const selector = { 'ray.io/cluster': 'demo', 'ray.io/node-type': 'head' };
  const dashboard = object('v1', 'Service', 'dash', {
    spec: { type: 'LoadBalancer', selector, ports: [{ port: 8265 }] },
  });
  const analysed = check(
    [rayCluster('demo'), dashboard],
    ciliumPolicy('p', {}, { ingress: [{ fromEndpoints: [{}] }] }),
  );
  for (const title of analysed.fixTitles('client-port-blocked')) expect(title).toContain('unsafe');
  expect(specsOf(analysed.fix('client-port-blocked'))[1]).toEqual({
    endpointSelector: endpoints(selector),
    ingress: [{ fromEntities: ['host', 'remote-node'], toPorts: toPorts(8265) }],
  });
});

test.each([
  [undefined, true],
  [2000, true],
  [10, false],
])('generate says whether its policies overtake a Deny with order %s', (order, isOvertaken) => {
  const { remarks } = generate([rayCluster('demo'), calicoPolicy('p', { order, ingress: [NO_SSH] })]);
  expect(remarks.includes('overrides the Deny rules of NetworkPolicy "p"')).toBe(isOvertaken);
});
