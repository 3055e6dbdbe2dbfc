import fc from 'fast-check';
import type { Entity, Policy, Rule, Tree } from './calico-naive';

type Vocabulary = Record<string, string[]>;

export const POD_WORDS: Vocabulary = {
  app: ['ray', 'store', 'web'],
  role: ['head', 'worker'],
  'projectcalico.org/namespace': ['ml', 'lab'],
  'projectcalico.org/serviceaccount': ['runner', 'default'],
  'projectcalico.org/orchestrator': ['k8s', 'openstack'],
  'pcns.team': ['vision', 'speech'],
  'pcsa.trust': ['high', 'low'],
};
const NAMESPACE_WORDS = {
  team: ['vision', 'speech'],
  'projectcalico.org/name': ['ml', 'lab'],
  'kubernetes.io/metadata.name': ['ml', 'lab'],
};
const ACCOUNT_WORDS = { trust: ['high', 'low'], 'projectcalico.org/name': ['runner', 'default'] };

const rarely = <T>(value: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary: value, weight: 1 });
const someOf = <T>(...values: T[]) => fc.subarray(values, { minLength: 1, maxLength: 2 });

export function trees(words: Vocabulary, depth = 2): fc.Arbitrary<Tree> {
  const leaf = fc.oneof(
    ...Object.entries(words).flatMap(([name, values]): fc.Arbitrary<Tree>[] => {
      const key = fc.constant(name);
      return [
        fc.tuple(fc.constant('has' as const), key),
        fc.tuple(fc.constantFrom('==' as const, '!=' as const), key, fc.constantFrom(...values)),
        fc.tuple(fc.constantFrom('in' as const, 'not in' as const), key, fc.subarray(values)),
        fc.tuple(fc.constantFrom('contains' as const, 'starts with', 'ends with'), key, fc.constantFrom('r', 'e', 'l')),
      ];
    }),
  );
  if (depth === 0) return leaf;
  const part = trees(words, depth - 1);
  const negated = fc.tuple(fc.constant('!' as const), part);
  return fc.oneof(leaf, leaf, negated, fc.tuple(fc.constantFrom('&&' as const, '||' as const), part, part));
}

const all = fc.constant<Tree>(['all']);
const podTrees = fc.oneof(trees(POD_WORDS), trees({ app: POD_WORDS.app! }, 0), all);
const nets = someOf('10.0.0.0/8', '198.51.100.0/24', '203.0.113.0/25', '203.0.113.0/24');
const ports = someOf<number | string>(53, 80, '80:9000', 'web');

const entity = (oneIn: number): fc.Arbitrary<Entity> =>
  fc.record({
    selector: rarely(podTrees, oneIn),
    notSelector: rarely(podTrees, oneIn * 2),
    namespaceSelector: rarely(fc.oneof(trees(NAMESPACE_WORDS), all, fc.constant<Tree>(['global'])), oneIn * 2),
    serviceAccounts: rarely(
      fc.oneof(
        fc.record({ names: someOf('runner', 'default'), selector: rarely(trees(ACCOUNT_WORDS, 1), 2) }),
        fc.record({ selector: trees(ACCOUNT_WORDS, 1) }),
      ),
      oneIn * 3,
    ),
    nets: rarely(nets, oneIn * 3),
    notNets: rarely(nets, oneIn * 4),
  });

const rules = (direction: 'ingress' | 'egress'): fc.Arbitrary<Rule[]> =>
  fc.array(
    fc
      .tuple(
        fc.constantFrom('Allow' as const, 'Allow', 'Allow', 'Deny', 'Pass', 'Log'),
        fc.constantFrom({}, {}, { protocol: 'TCP' }, { protocol: 'UDP' }, { notProtocol: 'UDP' }),
        fc.tuple(entity(2), entity(8)),
        fc.record({ ports: rarely(ports, 2), notPorts: rarely(ports, 4) }),
      )
      .map(([action, protocol, [peer, own], listed]) => {
        const [source, destination] = direction === 'ingress' ? [peer, own] : [own, peer];
        return { action, ...protocol, source, destination: { ...destination, ...('protocol' in protocol && listed) } };
      }),
    { maxLength: 3 },
  );

/** None has the order 1000, where its place among NetworkPolicies depends on the release. */
export const policies: fc.Arbitrary<Omit<Policy, 'name'>> = fc
  .record({
    namespace: fc.constantFrom(undefined, 'ml', 'lab'),
    tier: fc.constantFrom(undefined, undefined, 'security', 'platform'),
    order: fc.constantFrom(undefined, 10, 10, 999.5, 2000),
    isStored: rarely(fc.constant(true), 5),
    types: rarely(someOf('Ingress', 'Egress'), 2),
    selector: rarely(podTrees, 2),
    namespaceSelector: rarely(trees(NAMESPACE_WORDS), 3),
    serviceAccountSelector: rarely(trees(ACCOUNT_WORDS, 1), 5),
    ingress: rules('ingress'),
    egress: rules('egress'),
  })
  .map((policy) => (policy.namespace ? { ...policy, namespaceSelector: undefined } : policy));

export const tiers = fc.tuple(
  ...['security', 'platform'].map((name) =>
    fc.record({
      name: fc.constant(name),
      order: fc.constantFrom(undefined, 100, 100, 2e6),
      defaultAction: fc.constantFrom(undefined, 'Pass', 'Pass', 'Deny'),
    }),
  ),
);

/** A NetworkPolicy in `ml` that opens one port of one app to another. */
export const standardPolicies = fc.record({
  app: fc.constantFrom(...POD_WORDS.app!),
  peer: fc.constantFrom(...POD_WORDS.app!),
  port: fc.constantFrom(53, 80),
});
