/** Keeps the picture readable: what does not fit becomes a count, and links that say the same become one edge. */
import { PortSet } from '../../kubernetes/ports';
import { groupBy, unique, uniqueBy } from '../../util/collections';
import { foldItems, type Room } from './folds';
import { byUrgency, type GraphParty, type Link } from './links';
import { WHOLE_JOB, type EdgeState, type Fold, type OpenedFolds, type Route } from './view';

/** The room for each of the job's pod groups, its callers, and what it calls. */
const ROOM: Room = { closed: 4, opened: 16 };

/** Strands at this many of the job's groups become a fan. */
const LEAST_FAN = 3;

export interface Bundle {
  readonly id: string;
  readonly route: Route;
  readonly state: EdgeState;
  readonly ports: PortSet;
  readonly links: readonly Link[];
  /** How many peers the bundle stands for. */
  readonly count: number;
}

export interface Bundled {
  readonly parties: readonly GraphParty[];
  /** The states of an edge, the most urgent first. */
  readonly bundles: readonly Bundle[];
}

/** The links of one state between two nodes. */
interface Strand extends Omit<Bundle, 'id' | 'route' | 'count'> {
  readonly from: GraphParty;
  readonly to: GraphParty;
}

type Strands = readonly [Strand, ...Strand[]];

export function bundleLinks(groups: readonly GraphParty[], links: readonly Link[], opened: OpenedFolds): Bundled {
  const urgent = links.toSorted(byUrgency);
  const peers = (end: 'from' | 'to'): GraphParty[] => urgent.map((link) => link[end]).filter(({ own }) => !own);
  const ownNode = foldParties(groups, links, 'own', opened);
  const source = foldParties(peers('from'), links, 'callers', opened);
  const destination = foldParties(peers('to'), links, 'peers', opened);
  const placed = urgent.map((link) => ({
    link,
    from: (link.from.own ? ownNode : source)(link.from),
    to: (link.to.own ? ownNode : destination)(link.to),
  }));
  const byEnds = groupBy(placed, ({ link, from, to }) => JSON.stringify([link.state, from.id, to.id]));
  const strands = [...byEnds.values()].map((same): Strand => {
    const [{ from, to, link }] = same;
    const members = same.map((each) => each.link);
    return { from, to, state: link.state, ports: PortSet.union(members.map(({ ports }) => ports)), links: members };
  });

  const own = unique(groups.map(ownNode));
  const alike = groupBy(strands, ({ from, to, state, ports }) => JSON.stringify([state, ports, from.own, to.own]));
  return {
    parties: uniqueBy([...own, ...strands.flatMap(({ from, to }) => [from, to])], ({ id }) => id),
    bundles: [...alike.values()].flatMap((same) => joinStrands(same, own)),
  };
}

/**
 * Maps each party to its card. Those with a blocked link are kept first, and then addresses. Links with peers count
 * before those within the job, which are so many that they would hide the group that every client calls.
 */
function foldParties(
  parties: readonly GraphParty[],
  links: readonly Link[],
  fold: Fold,
  opened: OpenedFolds,
): (party: GraphParty) => GraphParty {
  const blocked = links.filter(({ state }) => state === 'blocked');
  const byBlockedPeers = compareByLinks(blocked.filter(({ from, to }) => !from.own || !to.own));
  const byBlocked = compareByLinks(blocked);
  const ranked = uniqueBy(parties, ({ id }) => id).sort(
    (a, b) => byBlockedPeers(a, b) || byBlocked(a, b) || Number(b.kind === 'address') - Number(a.kind === 'address'),
  );
  const { hidden, more } = foldItems(ranked, fold, ROOM, opened);
  const [namespace, ...otherNamespaces] = unique(hidden.map((party) => party.namespace));
  const card = { ...more, namespace: otherNamespaces.length > 0 ? undefined : namespace, own: fold === 'own' };
  const ids = new Set(hidden.map(({ id }) => id));
  return (party) => (ids.has(party.id) ? card : party);
}

/** Puts first the party at which more of these links end. */
function compareByLinks(links: readonly Link[]): (a: GraphParty, b: GraphParty) => number {
  const ends = groupBy(
    links.flatMap(({ from, to }) => [from, to]),
    ({ id }) => id,
  );
  return (a, b) => (ends.get(b.id)?.length ?? 0) - (ends.get(a.id)?.length ?? 0);
}

/** Joins strands that differ only in their cards, where one route claims nothing that they do not. */
function joinStrands(strands: Strands, own: readonly GraphParty[]): Bundle[] {
  const [{ from, to }] = strands;
  if (from.own && to.own) {
    const members = findMesh(strands, own);
    const parts = groupBy(strands, (each) => members.includes(each.from.id) && members.includes(each.to.id));
    const [mesh, rest = []] = [parts.get(true), parts.get(false)];
    return mesh && members.length > 1 ? [makeBundle({ members }, mesh), ...joinFans(rest)] : joinFans(strands);
  }
  const byPeer = [...groupBy(strands, (each) => (from.own ? each.to : each.from).id)];
  const isOfWholeJob = ([, same]: [string, Strands]): boolean => own.length > 1 && same.length === own.length;
  return [
    ...byPeer
      .filter(isOfWholeJob)
      .map(([peer, same]) =>
        makeBundle(from.own ? { from: WHOLE_JOB, to: peer } : { from: peer, to: WHOLE_JOB }, same),
      ),
    ...joinFans(byPeer.filter((each) => !isOfWholeJob(each)).flatMap(([, same]) => same)),
  ];
}

/** Joins strands into fans. Without them, ten clients that may reach eight worker groups would be 80 arrows. */
function joinFans(strands: readonly Strand[]): Bundle[] {
  const leaving = groupBy(strands, ({ from }) => from.id);
  const listTargets = ({ from }: Strand): string[] => (leaving.get(from.id) ?? []).map(({ to }) => to.id).sort();
  return [...groupBy(strands, (strand) => JSON.stringify(listTargets(strand))).values()].flatMap((same) => {
    const [{ from, to }] = same;
    const [sources, targets] = [unique(same.map((each) => each.from.id)), unique(same.map((each) => each.to.id))];
    const groups = Math.max(from.own ? sources.length : 0, to.own ? targets.length : 0);
    const isFan = groups >= LEAST_FAN && !sources.some((id) => targets.includes(id));
    return isFan ? [makeBundle({ sources, targets }, same)] : same.map(bundleAlone);
  });
}

/** The ids of many groups that all reach each other. Drawn one by one, eight worker groups would be 56 arrows. */
function findMesh(strands: readonly Strand[], own: readonly GraphParty[]): string[] {
  const leaving = groupBy(strands, ({ from }) => from.id);
  const reaches = (from: string, to: string): boolean => leaving.get(from)?.some((each) => each.to.id === to) ?? false;
  const isMutual = (a: string, b: string): boolean => a !== b && reaches(a, b) && reaches(b, a);
  const ids = own.map(({ id }) => id);
  const countPartners = (id: string): number => ids.filter((other) => isMutual(id, other)).length;
  const mesh: string[] = [];
  for (const id of ids.toSorted((a, b) => countPartners(b) - countPartners(a)))
    if (mesh.every((member) => isMutual(id, member))) mesh.push(id);
  return ids.filter((id) => mesh.includes(id));
}

function bundleAlone(strand: Strand): Bundle {
  const { from, to } = strand;
  return makeBundle(from.id === to.id ? { members: [from.id] } : { from: from.id, to: to.id }, [strand]);
}

function makeBundle(route: Route, strands: Strands): Bundle {
  const [{ state, ports }] = strands;
  const links = strands.flatMap((strand) => strand.links);
  const peers = links.flatMap(({ from, to }) => [from, to]).filter(({ own }) => !own);
  const count = Math.max(unique(peers.map(({ id }) => id)).length, 1);
  return { id: JSON.stringify([state, route]), route, state, ports, links, count };
}
