/** Keeps the picture readable: what does not fit becomes a count, and links that say the same become one edge. */
import { PortSet } from '../../kubernetes/ports';
import { groupBy, unique, uniqueBy } from '../../util/collections';
import type { Link, Party } from './links';
import { EDGE_STATES, WHOLE_JOB, type EdgeState, type Route } from './view';

const MOST_OWN_GROUPS = 5;
/** Among those that connect to the job, and again among those that it connects to. */
const MOST_PEERS = 5;

export interface Bundle {
  readonly id: string;
  readonly route: Route;
  readonly state: EdgeState;
  readonly ports: PortSet;
  readonly links: readonly Link[];
}

export interface Bundled {
  readonly parties: readonly Party[];
  /** The most urgent first. */
  readonly bundles: readonly Bundle[];
}

/** The links of one state between two nodes. */
interface Arrow extends Omit<Bundle, 'id' | 'route'> {
  readonly from: Party;
  readonly to: Party;
}

export function bundle(groups: readonly Party[], links: readonly Link[]): Bundled {
  const urgent = links.toSorted(byUrgency);
  const ownNode = collapsing(groups, MOST_OWN_GROUPS, 'own');
  const peers = (end: 'from' | 'to'): Party[] => urgent.map((link) => link[end]).filter(({ own }) => !own);
  const [source, destination] = [
    collapsing(peers('from'), MOST_PEERS, 'in'),
    collapsing(peers('to'), MOST_PEERS, 'out'),
  ];
  const placed = urgent.map((link) => ({
    link,
    from: (link.from.own ? ownNode : source)(link.from),
    to: (link.to.own ? ownNode : destination)(link.to),
  }));
  const byEnds = groupBy(placed, ({ link, from, to }) => JSON.stringify([link.state, from.id, to.id]));
  const arrows = [...byEnds.values()].map((same): Arrow => {
    const [{ from, to, link }] = same;
    const members = same.map((each) => each.link);
    return { from, to, state: link.state, ports: PortSet.union(members.map(({ ports }) => ports)), links: members };
  });

  const own = unique(groups.map(ownNode));
  const sideOf = (party: Party): string => (party.own ? WHOLE_JOB : party.id);
  const alike = groupBy(arrows, ({ from, to, state, ports }) =>
    JSON.stringify([state, ports, sideOf(from), sideOf(to)]),
  );
  return {
    parties: uniqueBy([...own, ...arrows.flatMap(({ from, to }) => [from, to])], ({ id }) => id),
    bundles: [...alike.values()].flatMap((same) => {
      const route = sharedRoute(same, own);
      return route ? [bundleOf(route, same)] : same.map((arrow) => bundleOf(routeOf(arrow), [arrow]));
    }),
  };
}

function byUrgency(a: Link, b: Link): number {
  return EDGE_STATES.indexOf(a.state) - EDGE_STATES.indexOf(b.state);
}

/** Maps the first parties to themselves, and the rest to one that counts them. Addresses are kept before pods. */
function collapsing(parties: readonly Party[], most: number, name: string): (party: Party) => Party {
  const distinct = uniqueBy(parties, ({ id }) => id).sort(
    (a, b) => Number(b.kind === 'address') - Number(a.kind === 'address'),
  );
  const rest = distinct.length > most ? distinct.slice(most - 1) : [];
  const [first] = rest;
  if (!first) return (party) => party;
  const namespaces = unique(rest.map(({ namespace }) => namespace));
  const more: Party = {
    id: `more ${name}`,
    kind: 'more',
    title: `${rest.length} more`,
    subtitle: namespaces.length > 1 ? 'in several places' : '',
    namespace: namespaces.length > 1 ? undefined : first.namespace,
    own: first.own,
  };
  const hidden = new Set(rest.map(({ id }) => id));
  return (party) => (hidden.has(party.id) ? more : party);
}

/** One route for arrows that differ only in the job's pod groups, if it claims nothing that they do not. */
function sharedRoute(arrows: readonly [Arrow, ...Arrow[]], own: readonly Party[]): Route | undefined {
  const [{ from, to }] = arrows;
  if (from.own && to.own) {
    const members = own
      .map(({ id }) => id)
      .filter((id) => arrows.some((each) => [each.from.id, each.to.id].includes(id)));
    const between = arrows.filter((each) => each.from.id !== each.to.id);
    return between.length === members.length * (members.length - 1) ? { members } : undefined;
  }
  if (own.length === 1 || arrows.length < own.length) return undefined;
  return from.own ? { from: WHOLE_JOB, to: to.id } : { from: from.id, to: WHOLE_JOB };
}

function routeOf({ from, to }: Arrow): Route {
  return from.id === to.id ? { members: [from.id] } : { from: from.id, to: to.id };
}

function bundleOf(route: Route, arrows: readonly [Arrow, ...Arrow[]]): Bundle {
  const [{ state, ports }] = arrows;
  return { id: JSON.stringify([state, route]), route, state, ports, links: arrows.flatMap(({ links }) => links) };
}
