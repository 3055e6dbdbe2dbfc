import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DIALECT_CHOICES } from '../../../server/src/config/generate';
import { getCertainLabels } from '../../../server/src/generate/drafts/selectors';
import { printPolicies } from '../../../server/src/generate/generate';
import { PROTOCOLS } from '../../../server/src/kubernetes/ports';
import type { Endpoint } from '../../../server/src/model/endpoints';
import { asAssumed } from '../../support/generated';
import type { Analysed } from '../../support/workspace';
import { API_SERVER, JUDGES, type Cluster, type Manifest, type Packet, type Pod } from './naive-judges';
import { generateFor, workspaces, type Sample } from './samples';
import { outcomesOf, type Flags } from './support';

const SETTINGS = { seed: 20_261_231, numRuns: 10 };

const destinations = {
  tracker: { domains: ['api.tracker.example', '*.files.tracker.example'], ports: [443, 8443] },
  mirror: { domains: ['mirror.example'], addresses: ['10.9.0.0/24'], ports: [8080] },
};
const ELSEWHERE = '198.51.100.1';
const NAMES = {
  '203.0.113.1': 'api.tracker.example',
  '203.0.113.2': 'eu.files.tracker.example',
  '203.0.113.3': 'huggingface.co',
  '203.0.113.4': 'cas-server.xethub.hf.co',
  '10.9.0.1': 'mirror.example',
  [ELSEWHERE]: 'elsewhere.example',
};
const PROBED_PORTS = [53, 443, 6379, 8080, 8265, 8443, 10001, 29500];
/** A dialect that cannot name the API server opens these to everyone. */
const API_SERVER_PORTS = [6443, 9443];

function generateIn(dialect: Flags['dialect'], sample: Sample, more: Flags = {}) {
  return generateFor(sample, { dialect, ...more }, { '.jobnet.yaml': { destinations } });
}

/** One packet for each end of each range of ports that the targets need, and the pods that send or take them. */
function listNeeds(analysed: Analysed, flags: Flags) {
  const pods = new Map<string, Pod>();
  const place = (end: Endpoint, host: string | undefined) => {
    if (end.kind === 'address')
      return Object.entries(NAMES).find(([, name]) => name === host?.replace('*', 'eu'))?.[0] ?? API_SERVER;
    const labels = end.resource
      ? Object.fromEntries(end.labels.all.map(({ key, value }) => [key, value]))
      : getCertainLabels(end);
    const key = JSON.stringify([end.namespace, labels]);
    if (!pods.has(key)) pods.set(key, { namespace: end.namespace, labels });
    return pods.get(key)!;
  };
  const demands = outcomesOf(analysed, flags).flatMap(({ scope }) => scope.demands);
  const needed = demands.flatMap((demand) =>
    asAssumed(demand, analysed.model).flatMap(({ from, to, ports }) =>
      PROTOCOLS.flatMap((protocol) =>
        ports
          .ranges(protocol)
          .flat()
          .map((port): Packet => ({ from: place(from, undefined), to: place(to, demand.host), port, protocol })),
      ),
    ),
  );
  const strangers = ['ml', 'other'].map((namespace) => ({ namespace, labels: {} }));
  return { needed, cluster: { pods: [...pods.values(), ...strangers], names: NAMES } };
}

function listProbes({ pods }: Cluster): Packet[] {
  const ends = [...pods, API_SERVER, ...Object.keys(NAMES)];
  const pairs = ends.flatMap((from) => (typeof from === 'string' ? pods : ends).map((to) => ({ from, to })));
  return pairs.flatMap((pair) =>
    [...PROBED_PORTS, ...API_SERVER_PORTS].map((port) => ({ ...pair, port, protocol: port === 53 ? 'UDP' : 'TCP' })),
  );
}

test('the three dialects admit every need, agree between pods, and open no more than a NetworkPolicy', () => {
  fc.assert(
    fc.property(workspaces, (sample) => {
      const results = DIALECT_CHOICES.map((dialect) => ({ dialect, ...generateIn(dialect, sample) }));
      // Only under a policy with names does a download show the hosts that it is sent on to.
      const { needed, cluster } = listNeeds(results[1].after, results[1].flags);
      expect(needed).not.toEqual([]);
      const judges = results.map(({ dialect, objects, policies, after, flags, text }) => {
        const admits = JUDGES[dialect]([...(objects as Manifest[]), ...policies], cluster);
        expect(
          needed.filter((packet) => !admits(packet)),
          dialect,
        ).toEqual([]);
        expect(after.findings(), dialect).toEqual([]);
        expect(printPolicies(outcomesOf(after, flags).flatMap((outcome) => outcome.policies))).toBe(text);
        return admits;
      });
      const disagreements = listProbes(cluster).filter((packet) => {
        const [standard, ...others] = judges.map((admits) => admits(packet));
        const isBetweenPods = typeof packet.from !== 'string' && typeof packet.to !== 'string';
        const mayBeNarrower = !isBetweenPods || API_SERVER_PORTS.includes(packet.port);
        return others.some((isAdmitted) => isAdmitted !== standard && (isAdmitted || !mayBeNarrower));
      });
      expect(disagreements).toEqual([]);
    }),
    SETTINGS,
  );
}, 300_000);

test('without the internet, Cilium still admits every need, and no other host', () => {
  fc.assert(
    fc.property(workspaces, (sample) => {
      const { after, flags, objects, policies } = generateIn('cilium', sample, { egress: true, internet: false });
      const { needed, cluster } = listNeeds(after, flags);
      const admits = JUDGES.cilium([...(objects as Manifest[]), ...policies], cluster);
      expect(needed.filter((packet) => !admits(packet))).toEqual([]);
      const leaks = needed
        .filter(({ to }) => typeof to === 'string')
        .filter((packet) => admits({ ...packet, to: ELSEWHERE }));
      expect(leaks).toEqual([]);
    }),
    SETTINGS,
  );
}, 300_000);
