import { EDGE_STATES, type EdgeState, type Graph } from '../../../../server/src/features/preview/view';
import { sum } from '../../../../server/src/util/collections';

export interface LegendEntry {
  readonly state: EdgeState;
  /** Each label in the graph counts once, or as often as it says. */
  readonly count: number;
}

/** The entries of a legend. Only an overview draws broken promises, so a count of none is left out. */
export function listLegendEntries({ edges }: Graph): LegendEntry[] {
  return EDGE_STATES.map((state) => ({
    state,
    count: sum(edges.filter((edge) => edge.state === state).map(({ count }) => count)),
  })).filter(({ state, count }) => state !== 'forbidden' || count > 0);
}
