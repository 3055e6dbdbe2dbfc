import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listEndpointsNamed } from '../../../server/src/analysis/connections';
import { PortSet, PROTOCOLS } from '../../../server/src/kubernetes/ports';
import { judgePorts } from '../../../server/src/reachability/access';
import { evaluateConnection } from '../../../server/src/reachability/evaluate';
import { ciliumPolicy, clusterwidePolicy, dnsRule, endpoints, NAMESPACE_KEY, toPorts } from '../../support/cilium';
import { exercise } from '../../support/exercise';
import { namespace, object, rayCluster, template } from '../../support/manifests';
import { mutants } from '../../support/mutations';
import {
  isAllowedByCilium,
  type AccountPod,
  type CiliumRule,
  type CiliumSpec,
  type CiliumWorld,
} from '../../support/naive-cilium';
import type { Policy, Rule, Selector } from '../../support/naive-evaluator';
import { confirmedBreaches } from '../../support/promises';
import { analyse } from '../../support/workspace';

const PORTS = [80, 85, 90];
const ADDRESSES = ['203.0.113.7', '198.51.100.9'];

const few = <T>(item: fc.Arbitrary<T>, minLength = 0) => fc.array(item, { minLength, maxLength: 2 });
const maybe = <T>(item: fc.Arbitrary<T>) => fc.option(item, { nil: undefined, freq: 2 });
const one = fc.constantFrom;

const value = one('p', 'q');
const place = one('a', 'b');
const labels = fc.dictionary(one('x', 'z'), value, { noNullPrototype: true });

function selectorOver(pair: fc.Arbitrary<[key: string, value: string]>): fc.Arbitrary<Selector> {
  const expression = fc
    .tuple(pair, one('In', 'NotIn', 'Exists', 'DoesNotExist'))
    .map(([[key, wanted], operator]) => ({ key, operator, values: operator.endsWith('In') ? [wanted] : undefined }));
  const atMostOne = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 1 });
  return fc.record({ matchLabels: atMostOne(pair).map(Object.fromEntries), matchExpressions: atMostOne(expression) });
}

const podLabel = fc.tuple(one('x', 'z'), value);
const withSource = (pair: fc.Arbitrary<[string, string]>, sources = ['', 'k8s:', 'any:']) =>
  fc.tuple(one(...sources), pair).map(([source, [key, wanted]]): [string, string] => [source + key, wanted]);
const namespaceName = fc.tuple(one('io.kubernetes.pod.namespace'), place);
const ofIdentity = withSource(
  fc.oneof(
    podLabel,
    fc.tuple(one('io.cilium.k8s.namespace.labels.x'), value),
    fc.tuple(one('io.cilium.k8s.policy.serviceaccount'), value),
  ),
);
const subjectSelector = selectorOver(fc.oneof(ofIdentity, ofIdentity, withSource(namespaceName, ['', 'any:'])));
const peerSelector = selectorOver(
  fc.oneof(
    ofIdentity,
    ofIdentity,
    withSource(namespaceName),
    fc.tuple(one('reserved:world', 'reserved:host'), one('')),
  ),
);

const block = one({ cidr: '203.0.113.0/24' }, { cidr: '0.0.0.0/0' }, { cidr: '0.0.0.0/0', except: ['203.0.0.0/8'] });
const port = fc
  .tuple(
    one({ port: '80' }, { port: '90' }, { port: '80', endPort: 85 }, { port: '0' }, { port: 'web' }),
    one(undefined, 'ANY', ...PROTOCOLS),
  )
  .map(([numbers, protocol]) => ({ ...numbers, protocol }));
const rule: fc.Arbitrary<CiliumRule> = fc
  .tuple(
    fc.oneof(
      { weight: 4, arbitrary: fc.record({ Endpoints: few(peerSelector) }) },
      fc.record({ Entities: few(one('all', 'world', 'cluster', 'host', 'kube-apiserver')) }),
      fc.record({ CIDR: few(block.map(({ cidr }) => cidr)) }),
      fc.record({ CIDRSet: few(block) }),
      one({}),
    ),
    maybe(few(fc.record({ ports: few(port) }))),
  )
  .map(([peers, toPorts]) => ({ ...peers, toPorts }));
const spec: fc.Arbitrary<CiliumSpec> = fc
  .record({
    namespace: fc.option(place, { nil: undefined, freq: 3 }),
    endpointSelector: subjectSelector,
    enableDefaultDeny: maybe(fc.record({ ingress: maybe(fc.boolean()), egress: maybe(fc.boolean()) })),
    ingress: maybe(few(rule)),
    egress: maybe(few(rule)),
    ingressDeny: maybe(few(rule)),
    egressDeny: maybe(few(rule)),
  })
  .filter((each) => [each.ingress, each.egress, each.ingressDeny, each.egressDeny].some((rules) => rules?.length));

const plainSelector = selectorOver(podLabel);
const standardRule: fc.Arbitrary<Rule> = fc.record({
  peers: few(
    fc.oneof(
      fc.record({ ipBlock: block }),
      fc.record({ podSelector: plainSelector, namespaceSelector: maybe(plainSelector) }),
    ),
  ),
  ports: few(fc.record({ port: one(80, 90, 'web', undefined), protocol: one(...PROTOCOLS) })),
});
const standardPolicy: fc.Arbitrary<Policy> = fc.record({
  namespace: place,
  podSelector: plainSelector,
  policyTypes: fc.subarray(['Ingress', 'Egress']),
  ingress: few(standardRule),
  egress: few(standardRule),
});

const pod: fc.Arbitrary<AccountPod> = fc.record({
  namespace: place,
  labels,
  account: value,
  ports: fc.array(fc.record({ name: one('web'), containerPort: one(...PORTS), protocol: one(...PROTOCOLS) }), {
    maxLength: 1,
  }),
});
const world: fc.Arbitrary<CiliumWorld> = fc.record({
  namespaces: fc.record({ a: labels, b: labels }),
  specs: fc.array(spec, { minLength: 1, maxLength: 3 }),
  policies: few(standardPolicy),
});

function printSpec({ namespace: where, ...rest }: CiliumSpec, at: number) {
  const printRules = (prefix: string, rules: CiliumRule[] | undefined) =>
    rules?.map(({ toPorts, ...peers }) => ({
      ...Object.fromEntries(Object.entries(peers).map(([kind, list]) => [prefix + kind, list])),
      toPorts,
    }));
  const printed = {
    ...rest,
    ingress: printRules('from', rest.ingress),
    ingressDeny: printRules('from', rest.ingressDeny),
    egress: printRules('to', rest.egress),
    egressDeny: printRules('to', rest.egressDeny),
  };
  return {
    apiVersion: 'cilium.io/v2',
    kind: where ? 'CiliumNetworkPolicy' : 'CiliumClusterwideNetworkPolicy',
    metadata: { name: `c${at}`, namespace: where },
    ...(at % 2 === 0 ? { spec: printed } : { specs: [printed] }),
  };
}

function printStandard({ namespace: where, ingress = [], egress = [], ...rest }: Policy, at: number) {
  const rules = {
    ingress: ingress.map(({ peers, ports }) => ({ from: peers, ports })),
    egress: egress.map(({ peers, ports }) => ({ to: peers, ports })),
  };
  return object('networking.k8s.io/v1', 'NetworkPolicy', `${where}/n${at}`, { spec: { ...rest, ...rules } });
}

function printPod({ namespace: where, labels: own, account, ports }: AccountPod, at: number) {
  const { spec: podSpec } = template(own, { ports }, { serviceAccountName: account });
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name: `p${at}`, namespace: where, labels: own }, spec: podSpec };
}

test('every verdict is that of a naive evaluator, also beside NetworkPolicies', () => {
  const seen = new Set<string>();
  const property = fc.property(world, fc.array(pod, { minLength: 3, maxLength: 3 }), (cluster, pods) => {
    const { model } = analyse([
      ...Object.entries(cluster.namespaces).map(([name, own]) => namespace(name, own)),
      ...pods.map(printPod),
      ...cluster.specs.map(printSpec),
      ...cluster.policies.map(printStandard),
    ]);
    const ends = [
      ...pods.map((end, at) => ({ end, id: `${end.namespace}/Pod/p${at}` })),
      ...ADDRESSES.map((end) => ({ end, id: `ip:${end}` })),
    ].map((each) => ({ ...each, endpoint: listEndpointsNamed(each.id, model)[0] }));
    const wrong = ends.flatMap((from) =>
      ends.flatMap((to) => {
        const access = evaluateConnection(model, from.endpoint, to.endpoint);
        return PROTOCOLS.flatMap((protocol) =>
          PORTS.flatMap((number) => {
            const isAllowed = isAllowedByCilium(cluster, { from: from.end, to: to.end, port: number, protocol });
            const verdict = judgePorts(access, PortSet.of(number, protocol));
            seen.add(verdict);
            const isRight = verdict === (isAllowed ? 'allowed' : 'denied');
            return isRight ? [] : `${from.id} to ${to.id} on ${protocol} ${number} is ${verdict}`;
          }),
        );
      }),
    );
    expect(wrong).toEqual([]);
  });
  fc.assert(property, { seed: 1409, numRuns: 200 });
  expect([...seen].sort()).toEqual(['allowed', 'denied']);
});

test('no new pods break a proved promise, by the naive evaluator, and every witness is confirmed', () => {
  const seen = { proved: 0, broken: 0 };
  const guard: Policy = { namespace: 'b', podSelector: {}, policyTypes: ['Ingress'] };
  const podsIn = (where: string) =>
    [{}, { x: 'p' }, { x: 'q' }].flatMap((x) =>
      [{}, { z: 'p' }, { z: 'q' }].flatMap((z) =>
        ['p', 'q', 'r'].map(
          (account) => ({ namespace: where, labels: { ...x, ...z }, account, ports: [] }) as AccountPod,
        ),
      ),
    );
  const property = fc.property(world, (written) => {
    const cluster = { ...written, policies: [...written.policies, guard] };
    const found = confirmedBreaches(
      analyse({
        '.jobnet.yaml': { never: [{ from: { namespace: 'a' }, to: { namespace: 'b' }, ports: [80] }] },
        'all.yaml': [
          ...Object.entries(cluster.namespaces).map(([name, own]) => namespace(name, own)),
          ...cluster.specs.map(printSpec),
          ...cluster.policies.map(printStandard),
        ],
      }),
    );
    const isBroken = found.some((each) => each.startsWith('pod:'));
    seen[isBroken ? 'broken' : 'proved'] += 1;
    if (isBroken) return;
    const open = podsIn('a').flatMap((from) =>
      podsIn('b').filter((to) => isAllowedByCilium(cluster, { from, to, port: 80, protocol: 'TCP' })),
    );
    expect(open).toEqual([]);
  });
  fc.assert(property, { seed: 17, numRuns: 150 });
  expect(Math.min(seen.proved, seen.broken)).toBeGreaterThan(5);
});

test('mutated policies are analysed, fixed and shown without a failure', () => {
  const own = { 'k8s:ray.io/cluster': 'demo' };
  const policies = [
    ciliumPolicy('demo', own, {
      ingress: [
        { fromEndpoints: [endpoints(own), endpoints({ [NAMESPACE_KEY]: 'lab' })], fromRequires: [endpoints(own)] },
        { fromEntities: ['cluster'], toPorts: toPorts(8265, 'client') },
      ],
      egress: [dnsRule('*'), { toFQDNs: [{ matchPattern: '*.example.com' }] }],
    }),
    clusterwidePolicy(
      'guard',
      {},
      {
        enableDefaultDeny: { egress: false },
        egress: [{ toServices: [{ k8sServiceSelector: { selector: endpoints(own) } }] }],
        egressDeny: [{ toCIDRSet: [{ cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] }, { cidrGroupSelector: {} }] }],
      },
    ),
  ];
  const cursors = fc.array(fc.noBias(fc.nat()), { minLength: 3, maxLength: 3 });
  const property = fc.property(mutants([{ 'p.yaml': policies }]), cursors, (files, offsets) => {
    expect(exercise(analyse({ ...files, 'ray.yaml': rayCluster('demo') }).workspace, offsets)).toEqual([]);
  });
  fc.assert(property, { seed: 1409, numRuns: 40 });
});
