import { WHOLE_JOB, type Graph, type GraphNode } from '../../../../server/src/features/preview/view';
import { groupBy } from '../../../../server/src/util/collections';

/**
 * The row of each node, by id: those who call the job, the job, and those that it only calls. Peers in the job's
 * namespace lie next to it, so that no edge has to leave that frame sideways.
 */
export function rowsOf(graph: Graph): Map<string, number> {
  const own = graph.nodes.filter((node) => node.own);
  const rows = ownRows(own, graph);
  const depth = Math.max(...rows.values());
  const peers = graph.nodes.filter((node) => !node.own);
  const calls = ({ id }: GraphNode): boolean => graph.edges.some(({ route }) => 'from' in route && route.from === id);
  const isNeighbour = ({ namespace }: GraphNode): boolean => namespace === own[0]?.namespace;
  for (const [isAbove, side] of groupBy(peers, calls)) {
    for (const peer of side) {
      const distance = !isNeighbour(peer) && side.some(isNeighbour) ? 2 : 1;
      rows.set(peer.id, isAbove ? -distance : depth + distance);
    }
  }
  return rows;
}

/** A mesh of more than two is drawn as a hub, which takes a row of its own below the first member. */
export function needsHub(members: readonly string[]): boolean {
  return members.length > 2;
}

/** Each group lies below the earlier ones that an edge joins it to. */
function ownRows(own: readonly GraphNode[], { edges }: Graph): Map<string, number> {
  const rows = new Map<string, number>();
  for (const { id } of own) {
    const below = edges.flatMap(({ route }) => {
      const ends = 'from' in route ? [route.from, route.to] : route.members;
      if (!ends.includes(id) || ends.includes(WHOLE_JOB)) return [];
      const above = ends.map((end) => rows.get(end)).find((row) => row !== undefined);
      return above === undefined ? [] : [above + (needsHub(ends) ? 2 : 1)];
    });
    rows.set(id, Math.max(0, ...below));
  }
  return rows;
}
