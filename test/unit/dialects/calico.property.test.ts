import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listEndpointsNamed } from '../../../server/src/analysis/connections';
import { PortSet } from '../../../server/src/kubernetes/ports';
import { judgePorts } from '../../../server/src/reachability/access';
import { findSideDoubts } from '../../../server/src/reachability/doubts';
import { evaluateConnection, listGates } from '../../../server/src/reachability/evaluate';
import { namespace, object, pods, policy, tcp, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';
import { policies, standardPolicies, tiers } from './calico-arbitraries';
import { isAllowed, printTree, type Policy, type Tree, type World } from './calico-naive';
import { STORED, tier, V3 } from './calico-objects';

const CLUSTER: Omit<World, 'tiers' | 'policies'> = {
  namespaces: { ml: { team: 'vision' }, lab: {} },
  accounts: { 'ml/runner': { trust: 'high' }, 'ml/default': {}, 'lab/runner': { trust: 'low' } },
  pods: [
    { name: 'head', namespace: 'ml', account: 'runner', labels: { app: 'ray', role: 'head' }, ports: { web: 8265 } },
    { name: 'web', namespace: 'ml', account: 'default', labels: { app: 'web' }, ports: { web: 80 } },
    { name: 'store', namespace: 'lab', account: 'runner', labels: { app: 'store', role: 'worker' }, ports: {} },
  ].map((pod, at) => ({ ...pod, ip: `10.1.0.${at + 1}` })) as World['pods'],
  sets: [
    { labels: { app: 'store' }, nets: ['203.0.113.0/25'] },
    { namespace: 'ml', labels: { app: 'web', role: 'head' }, nets: ['198.51.100.0/24', '203.0.113.0/28'] },
  ],
};

const ENDS = [
  ...CLUSTER.pods.map(({ namespace: where, name, ip }) => ({ id: `${where}/Pod/${name}`, ip })),
  ...['203.0.113.7', '203.0.113.99', '198.51.100.1', '192.0.2.1'].map((ip) => ({ id: `ip:${ip}`, ip })),
];
const PROBES = [
  ['TCP', 53],
  ['UDP', 53],
  ['TCP', 80],
  ['TCP', 8265],
  ['UDP', 8265],
  ['TCP', 9001],
] as const;

const OBJECTS = [
  ...Object.entries(CLUSTER.accounts).map(([id, labels]) => labelled(object('v1', 'ServiceAccount', id), labels)),
  ...CLUSTER.pods.map(({ name, namespace: where, account, labels, ports }) => {
    const declared = Object.entries(ports).map(([port, containerPort]) => ({ name: port, containerPort }));
    const { spec } = template(labels, { ports: declared }, { serviceAccountName: account });
    return labelled(object('v1', 'Pod', `${where}/${name}`, { spec }), labels);
  }),
  ...CLUSTER.sets.map(({ namespace: where, labels, nets }) =>
    labelled(object(V3, where ? 'NetworkSet' : 'GlobalNetworkSet', 'set', { spec: { nets } }), labels),
  ),
];
const NAMESPACES = Object.entries(CLUSTER.namespaces).map(([name, labels]) => namespace(name, labels));

const cases = fc.record({
  tiers,
  written: fc.array(policies, { minLength: 1, maxLength: 4 }),
  standard: fc.array(standardPolicies, { maxLength: 2 }),
});
type Case = typeof cases extends fc.Arbitrary<infer T> ? T : never;

function labelled<T extends { metadata: object }>(manifest: T, labels: object) {
  return { ...manifest, metadata: { ...manifest.metadata, labels } };
}

function manifestOf({ name, namespace: where, isStored, ...spec }: Policy) {
  const text = JSON.stringify(spec, (key, value: Tree | undefined) =>
    /selector$/i.test(key) && value ? printTree(value) : value,
  );
  const [apiVersion, kind] = [isStored ? STORED : V3, where ? 'NetworkPolicy' : 'GlobalNetworkPolicy'];
  return { apiVersion, kind, metadata: { name, namespace: where }, spec: JSON.parse(text) as object };
}

/** Every verdict, beside the naive one. An unknown verdict has to say why. */
function compare({ tiers: tierList, written, standard }: Case, isHiding: boolean) {
  const own = written.map((each, at) => ({ ...each, name: `p${(at * 3) % 4}` }));
  const converted = standard.map(({ app, peer, port }, at): Policy => {
    const [source, destination] = [
      { selector: ['&&', ['has', 'projectcalico.org/orchestrator'], ['==', 'app', peer]] as const },
      { ports: [port] },
    ];
    const ingress = [{ action: 'Allow' as const, protocol: 'TCP', source, destination }];
    return { name: `k${at}`, namespace: 'ml', order: 1000, selector: ['==', 'app', app], ingress, egress: [] };
  });
  const world = { ...CLUSTER, tiers: tierList, policies: [...own, ...converted] };
  const analysed = analyse({
    '.jobnet.yaml': 'cluster: {podCIDRs: [10.1.0.0/16]}',
    'all.yaml': [
      ...OBJECTS,
      ...(isHiding ? [] : [...NAMESPACES, ...tierList.map(({ name, ...spec }) => tier(name, spec))]),
      ...own.map(manifestOf),
      ...standard.map(({ app, peer, port }, at) =>
        policy(`k${at}`, { app }, { ingress: [{ from: [pods({ app: peer })], ports: tcp(port) }] }),
      ),
    ],
  });
  const { model } = analysed;
  const ends = ENDS.map((end) => ({ ...end, endpoint: listEndpointsNamed(end.id, model)[0]! }));
  return ends.flatMap((from) =>
    ends.flatMap((to) => {
      const access = evaluateConnection(model, from.endpoint, to.endpoint);
      return PROBES.map(([protocol, port]) => {
        const ports = PortSet.of(port, protocol);
        const verdict = judgePorts(access, ports);
        const doubtsOf = (direction: 'ingress' | 'egress') =>
          findSideDoubts(listGates(model, from.endpoint, to.endpoint, direction), ports);
        const causes = verdict === 'unknown' ? [...doubtsOf('egress'), ...doubtsOf('ingress')] : [];
        const expected = isAllowed(world, { from: from.ip, to: to.ip, protocol, port }) ? 'allowed' : 'denied';
        return { what: `${from.id} > ${to.id} ${protocol} ${port}`, verdict, expected, causes };
      });
    }),
  );
}

test('agrees with a naive evaluator on every packet', () => {
  const seen = new Set<string>();
  const property = fc.property(cases, (each) => {
    const verdicts = compare(each, false);
    for (const { verdict } of verdicts) seen.add(verdict);
    // A global selector that matches nothing in the files is taken to be for something that they do not show.
    const isExcused = ({ causes }: (typeof verdicts)[number]) =>
      causes.length > 0 && causes.every(({ cause }) => cause.includes('global network sets'));
    expect(verdicts.filter((one) => one.verdict !== one.expected && !isExcused(one))).toEqual([]);
  });
  fc.assert(property, { seed: 14, numRuns: 100 });
  expect([...seen]).toEqual(expect.arrayContaining(['allowed', 'denied']));
}, 60_000);

test('with the Tiers and Namespaces hidden, says unknown and why, but never the opposite', () => {
  const property = fc.property(cases, (each) => {
    const wrong = compare(each, true).filter(
      ({ verdict, expected, causes }) => verdict !== expected && causes.length === 0,
    );
    expect(wrong).toEqual([]);
  });
  fc.assert(property, { seed: 15, numRuns: 50 });
}, 60_000);
