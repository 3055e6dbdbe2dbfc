/**
 * Looks for two ends that can connect, among all that two sketches stand for. The evaluator answers for a whole class
 * at once, and a class is only split by a label on which the answer still depends.
 */
import type { PortSet } from '../../kubernetes/ports';
import { and, type Truth } from '../../kubernetes/truth';
import type { Doubt } from '../../manifests/doubt';
import type { Endpoint } from '../../model/endpoints';
import { matchEnd, type Ends } from '../../model/ends';
import type { Model } from '../../model/model';
import type { Direction, Policy, PolicyRule } from '../../policy/policy';
import { both } from '../access';
import { findSideDoubts } from '../doubts';
import { evaluateGates, listGates } from '../evaluate';
import type { Gate } from '../gate';
import { matchPeer } from '../matching';
import {
  listTestsOfCondition,
  listTestsOfPeer,
  listTestsOfPeers,
  listTestsOfSubjects,
  listValuesFor,
  type LabelTest,
} from './label-tests';
import {
  BY_DEFAULT,
  computeAccessByRule,
  computePortsThrough,
  decideGates,
  listObstacles,
  listOpenings,
  type DecidedGate,
  type Opening,
} from './openings';
import { isUndecided, pickMember, splitSketch, type Sketch } from './sketch';

/** The most classes that a search tries. Selectors can encode any puzzle, so it has to end somewhere. */
const MOST_CLASSES = 20_000;

export type EndRole = keyof Ends;
export type SketchPair = Readonly<Record<EndRole, Sketch>>;

export const ROLES: Readonly<Record<Direction, { own: EndRole; other: EndRole }>> = {
  ingress: { own: 'to', other: 'from' },
  egress: { own: 'from', other: 'to' },
};

export interface Search {
  readonly model: Model;
  readonly ends: Ends;
  readonly ports: PortSet;
  /** The direction of the gate that is looked at first. */
  readonly direction: Direction;
}

export interface Witness {
  readonly from: Endpoint;
  readonly to: Endpoint;
  readonly ports: PortSet;
  /** The ports are open for certain, between ends that the promise certainly means. */
  readonly isSure: boolean;
  readonly doubts: readonly Doubt[];
}

interface Split {
  readonly role: EndRole;
  readonly test: LabelTest;
}

const TOO_MANY: Doubt = {
  cause: `Its policies tell more than ${MOST_CLASSES} classes of pods apart.`,
  remedy: 'Narrow the promise to some ports or labels.',
};

/** The gates that a connection has to pass, each with its alternatives. */
export function listSides({ model, direction }: Search, { from, to }: SketchPair, pick = getEndpoint): Gate[][] {
  const [source, target] = [pick(from), pick(to)];
  const directions: Direction[] = direction === 'ingress' ? ['ingress', 'egress'] : ['egress', 'ingress'];
  const home = from.place?.home;
  return [
    ...directions.map((each) => listGates(model, source, target, each, to.host)),
    ...(home ? [listGates(home, source, target, 'egress', to.host)] : []),
  ];
}

/**
 * A sure witness if there is one, else one in doubt. Undefined proves that no member of the classes gets through.
 * @param through The opening to take at each of the first sides.
 */
export function findWitness(search: Search, start: SketchPair, through: readonly Opening[]): Witness | undefined {
  const tests = listTests(search, start);
  let [left, unsure]: [number, Witness | undefined] = [MOST_CLASSES, undefined];

  const descend = (pair: SketchPair, chosen: readonly Opening[]): Witness | undefined => {
    if (left-- <= 0 || matchEnds(search, pair) === 'no') return undefined;
    const sides = listSides(search, pair).map(decideGates);
    const ports = sides.reduce((open, side, at) => open.intersect(computePortsThrough(side, chosen[at])), search.ports);
    if (ports.isEmpty) return undefined;
    let split = findEndSplit(search, pair) ?? findOpeningSplit(sides, chosen, pair);
    const next = sides[chosen.length];
    if (!split && next) {
      const openings = next.length === 0 ? [BY_DEFAULT] : listOpenings(next, ports);
      return findFirst(openings, (opening) => descend(pair, [...chosen, opening]));
    }
    split ??= findObstacleSplit(sides, chosen, pair, ports);
    if (!split) {
      const witness = tryMembers(search, pair, ports, chosen);
      unsure ??= witness;
      return witness?.isSure ? witness : undefined;
    }
    const { role, test } = split;
    const rivals = tests[role].filter(({ of, key }) => of === test.of && key === test.key);
    return findFirst(splitSketch(pair[role], test, listValuesFor([test, ...rivals])), (part) =>
      descend({ ...pair, [role]: part }, chosen),
    );
  };

  const found = descend(start, through) ?? unsure;
  if (found ?? left > 0) return found;
  return {
    from: pickMember(start.from),
    to: pickMember(start.to),
    ports: search.ports,
    isSure: false,
    doubts: [TOO_MANY],
  };
}

function getEndpoint({ endpoint }: Sketch): Endpoint {
  return endpoint;
}

function findFirst<T>(items: Iterable<T>, find: (item: T) => Witness | undefined): Witness | undefined {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
}

function matchEnds({ model, ends }: Search, { from, to }: SketchPair, pick = getEndpoint): Truth {
  return and(matchEnd(ends.from, pick(from), model.objects), matchEnd(ends.to, pick(to), model.objects));
}

/** Every test that may be asked about each end, since a value that is decided for one holds for the others too. */
function listTests(search: Search, pair: SketchPair): Record<EndRole, LabelTest[]> {
  const tests = {
    from: listTestsOfCondition(search.ends.from.condition),
    to: listTestsOfCondition(search.ends.to.condition),
  };
  for (const { model, policies, direction } of listSides(search, pair).flat()) {
    const { own, other } = ROLES[direction];
    tests[own] = tests[own].concat(listTestsOfSubjects(policies, direction, model));
    tests[other] = tests[other].concat(listTestsOfPeers(policies, direction, model));
  }
  return tests;
}

function findSplit(role: EndRole, tests: readonly LabelTest[], pair: SketchPair): Split | undefined {
  const test = tests.find((each) => isUndecided(pair[role], each));
  return test && { role, test };
}

function findEndSplit({ ends }: Search, pair: SketchPair): Split | undefined {
  const splitBy = (role: EndRole): Split | undefined =>
    findSplit(role, listTestsOfCondition(ends[role].condition), pair);
  return splitBy('from') ?? splitBy('to');
}

function findOpeningSplit(
  sides: readonly DecidedGate[][],
  chosen: readonly Opening[],
  pair: SketchPair,
): Split | undefined {
  return chosen.flatMap(({ policy, rule }, at) => {
    const gate = policy && sides[at]?.find((each) => each.gate.policies.includes(policy))?.gate;
    return (gate && findRuleSplit(gate, policy, rule, pair)) ?? [];
  })[0];
}

function findObstacleSplit(
  sides: readonly DecidedGate[][],
  chosen: readonly Opening[],
  pair: SketchPair,
  ports: PortSet,
): Split | undefined {
  for (const [at, opening] of chosen.entries()) {
    for (const decided of sides[at] ?? []) {
      for (const { policy, rule } of listObstacles(decided, opening, ports)) {
        const split = findRuleSplit(decided.gate, policy, rule, pair);
        if (split) return split;
      }
    }
  }
  return undefined;
}

/** A label that bears on whether a policy applies, or on whether its rule matches. */
function findRuleSplit(gate: Gate, policy: Policy, rule: PolicyRule | undefined, pair: SketchPair): Split | undefined {
  const { own, other } = ROLES[gate.direction];
  const splitBy = (role: EndRole, peers: PolicyRule['peers']): Split | undefined => {
    const asked = role === own ? { ...gate, other: gate.subject } : gate;
    const truths = peers.map((peer) => matchPeer(asked, peer));
    // A Service can match on some ports and leave others undecided.
    if (peers.some(({ kind }, at) => truths[at] === 'yes' && kind !== 'service')) return undefined;
    const tests = peers.flatMap((peer, at) => (truths[at] === 'no' ? [] : listTestsOfPeer(peer, gate.model)));
    return findSplit(role, tests, pair);
  };
  return splitBy(own, [policy.subject]) ?? splitBy(own, rule?.onlyFor ?? []) ?? splitBy(other, rule?.peers ?? []);
}

function tryMembers(search: Search, pair: SketchPair, ports: PortSet, chosen: readonly Opening[]): Witness | undefined {
  const sides = listSides(search, pair, pickMember);
  const { sure, possible } = [
    ...sides.map(evaluateGates),
    ...sides.map((gates, at) => computeAccessByRule(decideGates(gates), chosen[at]?.rule)),
  ].reduce(both, { sure: ports, possible: ports });
  const isMeant = matchEnds(search, pair, pickMember);
  if (possible.isEmpty || isMeant === 'no') return undefined;
  const doubts = (): Doubt[] => [
    ...chosen.flatMap(({ policy }) => policy?.doubt ?? []),
    ...sides.flatMap((gates) => findSideDoubts(gates, possible)),
  ];
  // A connection that is sure to pass through another opening is reported for that one.
  if (sure.isEmpty && doubts().length === 0 && sides.every((gates) => evaluateGates(gates).sure.covers(possible)))
    return undefined;
  return {
    from: pickMember(pair.from),
    to: pickMember(pair.to),
    ports: sure.isEmpty ? possible : sure,
    isSure: !sure.isEmpty && isMeant === 'yes',
    doubts: sure.isEmpty ? doubts() : [],
  };
}
