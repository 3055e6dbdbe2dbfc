/** Puts one template into random policies of every dialect, and compares the verdicts with those for each of its values. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deployment, namespace, object, pods, policy, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const NAMESPACES = ['a', 'b'];
const APPS = ['p', 'q'];
const PORTS = [80, 81];
const WORKLOADS = [...NAMESPACES.map((name) => namespace(name)), ...['a/p', 'a/q', 'b/p'].map((id) => deployment(id))];
const ENDS = ['a/Deployment/p', 'a/Deployment/q', 'b/Deployment/p'];

/** Each list ends with a value that nothing has. */
const VALUES = { home: [...NAMESPACES, 'c'], subject: [...APPS, 'r'], peer: [...APPS, 'r'], port: [...PORTS, 82] };

const rule = fc.record({
  action: fc.constantFrom('Allow', 'Deny', 'Pass'),
  peer: fc.constantFrom(...APPS),
  port: fc.constantFrom(...PORTS),
});

const PRINTERS = {
  kubernetes: (name, { home, subject, rules }) =>
    policy(
      `${home}/${name}`,
      { app: subject },
      { ingress: rules.map(({ peer, port }) => ({ from: [pods({ app: peer })], ports: tcp(port) })) },
    ),
  admin(name, { home, subject, rules, order }) {
    const select = (app) => ({ pods: pods({ app }, home) });
    const ingress = rules.map(({ action, peer, port }) => ({
      action,
      from: [{ pods: { namespaceSelector: {}, podSelector: { matchLabels: { app: peer } } } }],
      ports: [{ portNumber: { protocol: 'TCP', port } }],
    }));
    return object('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', name, {
      spec: { priority: order, subject: select(subject), ingress },
    });
  },
  cilium(name, { home, subject, rules }) {
    const listOf = (isDenial) =>
      rules
        .filter(({ action }) => (action === 'Deny') === isDenial)
        .map(({ peer, port }) => ({
          fromEndpoints: [{ matchLabels: { app: peer } }],
          toPorts: [{ ports: [{ port: String(port), protocol: 'TCP' }] }],
        }));
    const spec = {
      endpointSelector: { matchLabels: { app: subject } },
      ingress: listOf(false),
      ingressDeny: listOf(true),
    };
    return object('cilium.io/v2', 'CiliumNetworkPolicy', `${home}/${name}`, { spec });
  },
  calico(name, { home, subject, rules, order }) {
    const ingress = rules.map(({ action, peer, port }) => ({
      action,
      protocol: 'TCP',
      source: { selector: `app == '${peer}'` },
      destination: { ports: [port] },
    }));
    const spec = { order: 300 * order + 1, selector: `app == '${subject}'`, types: ['Ingress'], ingress };
    return object('projectcalico.org/v3', 'NetworkPolicy', `${home}/${name}`, { spec });
  },
};

const worldsOf = (dialect: string) =>
  fc.record({
    policies: fc.array(
      fc.record({
        dialect: fc.constantFrom(dialect, 'kubernetes'),
        home: fc.constantFrom(...NAMESPACES),
        subject: fc.constantFrom(...APPS),
        rules: fc.array(rule, { minLength: 1, maxLength: 3 }),
      }),
      { minLength: 2, maxLength: 5 },
    ),
    slot: fc.constantFrom(...Object.keys(VALUES)),
    templated: fc.nat(4),
  });

function verdictsWith({ policies, slot, templated }, value: string | number) {
  const filled = policies.map((each, order) => {
    if (order !== templated % policies.length) return { ...each, order };
    const [first, ...rest] = each.rules;
    return slot in first
      ? { ...each, order, rules: [{ ...first, [slot]: value }, ...rest] }
      : { ...each, order, [slot]: value };
  });
  const analysed = analyse([...WORKLOADS, ...filled.map((each, at) => PRINTERS[each.dialect](`p${at}`, each))]);
  const packets = ENDS.flatMap((from) => ENDS.flatMap((to) => PORTS.map((port) => [from, to, port] as const)));
  return new Map(packets.map((packet) => [packet.join(' '), analysed.reach(...packet)]));
}

test.each(Object.keys(PRINTERS))(
  'a doubt in a %s policy leaves unknown just what its values disagree on',
  (dialect) => {
    const seen = new Set<string>();
    fc.assert(
      fc.property(worldsOf(dialect), (world) => {
        const resolved = VALUES[world.slot].map((value) => verdictsWith(world, value));
        for (const [packet, verdict] of verdictsWith(world, '${VALUE}')) {
          const [only, another] = new Set(resolved.map((verdicts) => verdicts.get(packet)));
          expect(verdict, packet).toBe(another ? 'unknown' : only);
          seen.add(verdict);
        }
      }),
      { seed: 14, numRuns: 60 },
    );
    expect([...seen].sort()).toEqual(['allowed', 'denied', 'unknown']);
  },
);

test('a policy that is not evaluated, and can only deny, hides no blocked flow', () => {
  const dropping = object('crd.antrea.io/v1beta1', 'ClusterNetworkPolicy', 'drop', {
    spec: {
      priority: 1,
      appliedTo: [{ namespaceSelector: {} }],
      ingress: [{ action: 'Drop', from: [{ namespaces: { match: 'Self' } }] }],
    },
  });
  fc.assert(
    fc.property(worldsOf('admin'), ({ policies }) => {
      const objects = [
        ...WORKLOADS,
        ...policies.map((each, order) => PRINTERS[each.dialect](`p${order}`, { ...each, order })),
      ];
      const [without, doubted] = [analyse(objects), analyse([...objects, dropping])];
      for (const [from, to] of ENDS.flatMap((a) => ENDS.map((b) => [a, b]))) {
        expect(doubted.reach(from, to, 80) === 'denied').toBe(without.reach(from, to, 80) === 'denied');
      }
    }),
    { seed: 15, numRuns: 30 },
  );
});
