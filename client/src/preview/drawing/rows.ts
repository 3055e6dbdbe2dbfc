import { type Graph, type GraphNode, type Route } from '../../../../server/src/features/preview/view';
import { groupBy } from '../../../../server/src/util/collections';

/**
 * The row of each node, by id: those who call the job, the job, and those that it only calls. Peers in the job's
 * namespace lie next to it, so that no edge has to leave that frame sideways.
 */
export function assignRows(graph: Graph): Map<string, number> {
  const own = graph.nodes.filter((node) => node.own);
  const rows = assignOwnRows(own, graph);
  const depth = Math.max(...rows.values());
  const peers = graph.nodes.filter((node) => !node.own);
  const calls = ({ id }: GraphNode): boolean => graph.edges.some(({ route }) => listSources(route).includes(id));
  const isNeighbour = ({ namespace }: GraphNode): boolean => namespace === own[0]?.namespace;
  for (const [isAbove, side] of groupBy(peers, calls)) {
    for (const peer of side) {
      const distance = !isNeighbour(peer) && side.some(isNeighbour) ? 2 : 1;
      rows.set(peer.id, isAbove ? -distance : depth + distance);
    }
  }
  return rows;
}

/** Whether a mesh is drawn as a hub, which takes a row of its own below the first member. */
export function needsHub(members: readonly string[]): boolean {
  return members.length > 2;
}

function listSources(route: Route): readonly string[] {
  if ('members' in route) return [];
  return 'from' in route ? [route.from] : route.sources;
}

/** The other ends of a route that a card may not share a row with. */
function listOtherEnds(route: Route, id: string): readonly string[] {
  if ('members' in route) return route.members.includes(id) ? route.members : [];
  const [sources, targets] = 'from' in route ? [[route.from], [route.to]] : [route.sources, route.targets];
  if (sources.includes(id)) return targets;
  return targets.includes(id) ? sources : [];
}

/** The rows of the job's own groups. Each lies below the earlier ones that an edge joins it to. */
function assignOwnRows(own: readonly GraphNode[], { edges }: Graph): Map<string, number> {
  const rows = new Map<string, number>();
  for (const { id } of own) {
    const below = edges.flatMap(({ route }) => {
      const above = listOtherEnds(route, id).flatMap((end) => rows.get(end) ?? []);
      if (above.length === 0) return [];
      if ('members' in route) return [(above[0] ?? 0) + (needsHub(route.members) ? 2 : 1)];
      return [Math.max(...above) + ('from' in route ? 1 : 2)];
    });
    rows.set(id, Math.max(0, ...below));
  }
  return rows;
}
