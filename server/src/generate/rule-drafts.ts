/** Turns flows into the fewest rules that admit just them. Fixes and generated policies both start here. */
import { MAX_PORT, PortSet, PROTOCOLS } from '../kubernetes/ports';
import { Commented, type Edit, type Value } from '../manifests/edits/edit';
import { ANY } from '../manifests/placeholders';
import { namespaceSpec, selectorSpec, type Endpoint, type PeerSpec, type Pods } from '../model/endpoints';
import type { Demand } from '../model/flows';
import type { Model } from '../model/model';
import { PEERS_KEY, type Direction } from '../model/policies/policy';
import { groupBy, unique, uniqueBy } from '../util/collections';
import { selectorsFor } from './selectors';

export interface RuleDraft {
  readonly direction: Direction;
  /** The pods that need this rule, all in one namespace. */
  readonly subjects: readonly [Pods, ...Pods[]];
  /** With none, the rule is open to all. */
  readonly peers: readonly PeerSpec[];
  readonly ports: PortSet;
  readonly flows: readonly Demand[];
  /** What makes the peers carry the labels that the rule selects. */
  readonly edits: readonly Edit[];
}

export function subjectOf({ from, to }: Demand, direction: Direction): Endpoint {
  return direction === 'ingress' ? to : from;
}

/** The ends that a rule for a flow admits. */
export function othersOf(flow: Demand, direction: Direction): readonly Endpoint[] {
  return flow.among ?? [direction === 'ingress' ? flow.from : flow.to];
}

export function draftRules(flows: readonly Demand[], direction: Direction, model: Model): RuleDraft[] {
  const perSubject = [...groupBy(flows, (flow) => subjectOf(flow, direction))].flatMap(([subject, own]) =>
    subject.kind === 'pods' ? subjectRules(subject, own, direction, model) : [],
  );
  const alike = groupBy(perSubject, ({ subjects, peers, ports }) =>
    JSON.stringify([subjects[0].namespace, peers, ports]),
  );
  return [...alike.values()].map(([first, ...rest]) => ({
    ...first,
    subjects: [first.subjects[0], ...rest.flatMap(({ subjects }) => subjects)],
    flows: [first, ...rest].flatMap((draft) => draft.flows),
  }));
}

/** The rule as it is written, under a comment that says why it is there. */
export function ruleValue({ direction, peers, ports, flows }: RuleDraft): Value {
  const reasons = unique(flows.map(({ need }) => need.reason));
  return new Commented(reasons.join('\n'), {
    [PEERS_KEY[direction]]: peers.length > 0 ? peers : undefined,
    ports: opensAllPorts({ peers, ports }) ? undefined : portValues(ports),
  });
}

/** A job that needs every TCP port gains nothing from a list, and RDMA and some transports use UDP too. */
export function opensAllPorts({ peers, ports }: Pick<RuleDraft, 'peers' | 'ports'>): boolean {
  return ports.covers(PortSet.ALL_TCP) && peers.length > 0;
}

export function portValues(ports: PortSet): Value[] {
  return PROTOCOLS.flatMap((protocol) =>
    ports.ranges(protocol).map(([first, last]) => {
      if (first === 1 && last === MAX_PORT) return { protocol };
      return { protocol, port: first, endPort: last > first ? last : undefined };
    }),
  );
}

function subjectRules(subject: Pods, flows: readonly Demand[], direction: Direction, model: Model): RuleDraft[] {
  const byNeed = groupBy(flows, ({ need, ports }) => need.reason + JSON.stringify(ports));
  const drafts = [...byNeed.values()].flatMap((alike) => {
    const admitted = peersOf(alike, subject, direction, model);
    return admitted
      ? [{ direction, subjects: [subject] as const, ports: alike[0].ports, flows: alike, ...admitted }]
      : [];
  });
  return [...groupBy(drafts, ({ peers }) => JSON.stringify(peers)).values()].map((samePeers) => ({
    ...samePeers[0],
    ports: PortSet.union(samePeers.map(({ ports }) => ports)),
    flows: samePeers.flatMap((draft) => draft.flows),
  }));
}

/** Undefined when no peer can stand for the other ends, since a rule without peers would admit everyone. */
function peersOf(
  flows: readonly Demand[],
  subject: Pods,
  direction: Direction,
  model: Model,
): Pick<RuleDraft, 'peers' | 'edits'> | undefined {
  const isStated = ({ admitAs }: Demand): boolean => direction === 'ingress' && admitAs !== undefined;
  const others = unique(flows.filter((flow) => !isStated(flow)).flatMap((flow) => othersOf(flow, direction)));
  const stated = [
    ...flows.filter(isStated).map(({ admitAs = [] }) => admitAs),
    ...others.flatMap((other) => (other.kind === 'address' ? [other.admittedAs] : [])),
  ];
  if (stated.some((peers) => peers.length === 0)) return { peers: [], edits: [] };
  const selections = selectorsFor(
    others.filter((other) => other.kind === 'pods'),
    model,
  );
  const selected = selections.map(({ labels, pods: [{ namespace }] }): PeerSpec => {
    if (namespace === subject.namespace && namespace !== ANY) return { podSelector: selectorSpec(labels) };
    const podSelector = Object.keys(labels).length > 0 ? selectorSpec(labels) : undefined;
    return { namespaceSelector: namespaceSpec(namespace), podSelector };
  });
  const peers = uniqueBy([...selected, ...stated.flat()], (peer) => JSON.stringify(peer));
  return peers.length > 0 ? { peers, edits: selections.flatMap(({ edits }) => edits) } : undefined;
}
