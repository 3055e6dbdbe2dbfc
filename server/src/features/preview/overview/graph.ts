/** Keeps an overview readable at any size: the urgent cards are drawn, and those with the same arrows share a frame. */
import type { Environment } from '../../../analysis/environment';
import { makeTargetId } from '../../../analysis/targets';
import { PortSet } from '../../../kubernetes/ports';
import { describeResource, getDisplayName } from '../../../manifests/resource';
import { compareText, groupBy, isDefined, unique, uniqueBy } from '../../../util/collections';
import { formatList } from '../../../util/words';
import { foldItems, type Room } from '../folds';
import { makeEdge, MOST_CONNECTIONS } from '../graph';
import { byUrgency, EVERYONE, type GraphParty, type Link } from '../links';
import { getPodsNamespace, nameNamespace } from '../regions';
import type { Locate } from '../remarks';
import {
  EDGE_STATES,
  type Arrow,
  type EdgeState,
  type FullMesh,
  type Graph,
  type GraphEdge,
  type GraphNode,
  type OpenedFolds,
  type Signpost,
} from '../view';
import type { Crossing } from './cards';

const OWN_ROOM: Room = { closed: 20, opened: 20 };
const PEER_ROOM: Room = { closed: 8, opened: 16 };

/** An arrow between two cards, or a badge on one. */
type Route = Arrow | FullMesh;

export interface OverviewContents {
  readonly title: string;
  readonly own: readonly GraphNode[];
  readonly crossings: readonly Crossing[];
  /** For each gap that lies in a card, that card. */
  readonly gapCards: readonly GraphNode[];
}

/** The crossings of one state between two cards that are drawn, or on one as a badge. */
interface Strand {
  readonly route: Route;
  readonly state: EdgeState;
  readonly ports: PortSet;
  readonly crossings: readonly Crossing[];
}

export function arrangeGraph(
  contents: OverviewContents,
  environment: Environment,
  locate: Locate,
  opened: OpenedFolds,
): Graph {
  const crossings = dropRepeatedOpenLinks(contents.crossings).sort((a, b) => byUrgency(a.link, b.link));
  const [ranked, outside] = [rankCards(contents, crossings), listPeers(crossings)];
  const own = foldItems(ranked, 'own', OWN_ROOM, opened);
  const peers = foldItems(outside, 'peers', PEER_ROOM, opened);
  const folded = new Map<string, GraphNode>([
    ...own.hidden.map(({ id }) => [id, { ...own.more, own: true }] as const),
    ...peers.hidden.map(({ id }) => [id, { ...peers.more, own: false }] as const),
  ]);
  const findDrawn = (card: GraphNode): GraphNode => folded.get(card.id) ?? card;
  const cards = uniqueBy([...ranked, ...outside].map(findDrawn), ({ id }) => id).sort(
    (a, b) => Number(a.kind === 'more') - Number(b.kind === 'more'),
  );
  const strands = joinCrossings(crossings, (crossing) => chooseRoute(crossing, findDrawn));

  const frames = frameAlikeCards(cards, strands);
  const frameRoute = (route: Route): Route =>
    'from' in route ? { from: frames.get(route.from) ?? route.from, to: frames.get(route.to) ?? route.to } : route;
  const gaps = groupBy(contents.gapCards, (card) => findDrawn(card).id);
  const nodes = cards.map((card) => ({ ...card, frame: frames.get(card.id), gaps: gaps.get(card.id)?.length }));
  const alike = groupBy(strands, ({ state, route }) => JSON.stringify([state, frameRoute(route)]));
  const edges = Array.from(alike, ([id, same]): GraphEdge => {
    const [{ state, ports }, route] = [same[0], frameRoute(same[0].route)];
    const members = same.flatMap((strand) => strand.crossings);
    const links = uniqueBy(members, identifyLink).map(({ link }) => nameEnds(link));
    const count = uniqueBy(members, identifyEnds).length;
    const edge = makeEdge({ id, route, state, ports, count, links }, describeRoute(route, nodes), locate);
    const workloads = links.slice(0, MOST_CONNECTIONS).map((link) => listWorkloads(link, environment));
    return { ...edge, connections: edge.connections.map((each, at) => ({ ...each, workloads: workloads[at] })) };
  });
  return { kind: 'overview', title: contents.title, hasRoles: false, nodes, edges };
}

/**
 * Drops the open links that repeat a needed one. A rule for a whole namespace admits more than the one pod that needs
 * it, which between two cards would be a second arrow for the same port.
 */
function dropRepeatedOpenLinks(crossings: readonly Crossing[]): Crossing[] {
  return [...groupBy(crossings, ({ from, to }) => JSON.stringify([from.id, to.id])).values()].flatMap((same) => {
    if (same[0].from.id === same[0].to.id) return same;
    const passing = same.filter(({ link }) => link.state === 'allowed' || link.state === 'forbidden');
    const drawn = PortSet.union(passing.map(({ link }) => link.ports));
    return same.filter(({ link }) => link.state !== 'open' || !drawn.covers(link.ports));
  });
}

/** Orders cards by their most urgent link, so that its two ends stay together. A gap counts as an unknown link. */
function rankCards({ own, gapCards }: OverviewContents, crossings: readonly Crossing[]): GraphNode[] {
  const endsIn = (state: EdgeState): GraphNode[] => [
    ...crossings.filter(({ link }) => link.state === state).flatMap(({ from, to }) => [from, to]),
    ...(state === 'unknown' ? gapCards : []),
  ];
  return uniqueBy([...EDGE_STATES.flatMap(endsIn).filter((card) => card.own), ...own], ({ id }) => id);
}

function listPeers(crossings: readonly Crossing[]): GraphNode[] {
  const ends = crossings.flatMap(({ from, to }) => [from, to]).filter(({ own }) => !own);
  return uniqueBy(ends, ({ id }) => id).filter(({ id }) => id !== EVERYONE.ingress.id && id !== EVERYONE.egress.id);
}

/** An arrow, or a badge for what is open to all: most cards are, and arrows for that would bury the others. */
function chooseRoute(crossing: Crossing, findDrawn: (card: GraphNode) => GraphNode): Route {
  const [from, to] = [findDrawn(crossing.from).id, findDrawn(crossing.to).id];
  if (from === EVERYONE.ingress.id) return { members: [to], badge: 'from anyone' };
  if (to === EVERYONE.egress.id) return { members: [from], badge: 'to anywhere' };
  if (from !== to) return { from, to };
  return { members: [from], badge: crossing.from.id === crossing.to.id ? 'inside' : 'between them' };
}

function joinCrossings(crossings: readonly Crossing[], routeOf: (crossing: Crossing) => Route): Strand[] {
  const alike = groupBy(crossings, (crossing) => JSON.stringify([crossing.link.state, routeOf(crossing)]));
  return Array.from(alike.values(), (same) => ({
    route: routeOf(same[0]),
    state: same[0].link.state,
    ports: PortSet.union(same.map(({ link }) => link.ports)),
    crossings: same,
  }));
}

/** The id of the frame of each card that has one. An arrow at a frame then holds for every card in it. */
function frameAlikeCards(cards: readonly GraphNode[], strands: readonly Strand[]): Map<string, string> {
  const describeArrows = ({ id, own }: GraphNode): string => {
    const arrows = strands.flatMap(({ route, state, ports }) =>
      'from' in route && [route.from, route.to].includes(id)
        ? JSON.stringify([state, ports, route.from === id ? ['to', route.to] : ['from', route.from]])
        : [],
    );
    return JSON.stringify([own, arrows.sort(compareText)]);
  };
  const shared = [...groupBy(cards, describeArrows).values()].filter(({ length }) => length > 1);
  return new Map(shared.flatMap((same) => same.map(({ id }) => [id, `frame ${same[0].id}`] as const)));
}

/** A key for a link, which the graphs of both its ends may have. */
function identifyLink({ link: { from, to, ports } }: Crossing): string {
  return JSON.stringify([from.id, to.id, ports]);
}

/** A key for a pair of workloads, which is what an overview counts, however many pod groups they have. */
function identifyEnds({ from, to, link }: Crossing): string {
  const identify = ({ id, resource }: GraphParty): string => (resource ? describeResource(resource) : id);
  return JSON.stringify([from.id, identify(link.from), to.id, identify(link.to)]);
}

/** Adds the namespace to the title of each end, since a card may stand for many pods. */
function nameEnds(link: Link): Link {
  const name = (party: GraphParty): GraphParty =>
    party.namespace === undefined ? party : { ...party, title: `${party.title} in ${nameNamespace(party.namespace)}` };
  return { ...link, from: name(link.from), to: name(link.to) };
}

function listWorkloads({ from, to }: Link, environment: Environment): Signpost[] {
  return unique([to.resource, from.resource].filter(isDefined)).map((resource) => ({
    title: getDisplayName(resource),
    topic: {
      environment: environment.name,
      namespace: getPodsNamespace(resource, environment.model),
      target: makeTargetId({ environment, resource }),
    },
  }));
}

function describeRoute(route: Route, nodes: readonly GraphNode[]): string {
  const name = (end: string | undefined): string => {
    const titles = nodes.filter(({ id, frame }) => end === id || end === frame).map(({ title }) => title);
    return formatList(titles.length > 3 ? [...titles.slice(0, 2), 'others'] : titles);
  };
  return 'from' in route
    ? `${name(route.from)} → ${name(route.to)}`
    : `${name(route.members[0])}, ${route.badge ?? ''}`;
}
