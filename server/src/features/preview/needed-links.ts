import { doubtBlockades, doubtDormancy } from '../../checking/checker';
import { listDefaultClientFlows, listUnattendedListeners } from '../../generate/demands/default-clients';
import { PortSet } from '../../kubernetes/ports';
import type { Doubt } from '../../manifests/doubt';
import type { Resource } from '../../manifests/resource';
import { listWays, type Connection, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Direction } from '../../policy/policy';
import { judgePorts } from '../../reachability/access';
import { findBlockades, type Blockade } from '../../reachability/blockades';
import { evaluateConnection, evaluateGates, listGates } from '../../reachability/evaluate';
import { explainAccess } from '../../reachability/explain';
import { groupBy } from '../../util/collections';
import { makeParty, type Link } from './links';
import type { EdgeState } from './view';

interface Judged {
  readonly flow: Flow;
  /** The flow itself, or the alternative that gets through. */
  readonly connection: Connection;
  readonly state: EdgeState;
  readonly ports: PortSet;
  /** Why a flow that the policies deny may pass all the same. */
  readonly doubts?: readonly Doubt[];
}

/** The flows of a resource. A job that awaits clients and shows none is taken to want the usual ones that it admits. */
export function judgeFlowsAt(resource: Resource, model: Model): Judged[] {
  // Most pods do without a need that is only a hint, so it is not drawn as blocked.
  const known = model
    .listFlowsAt(resource)
    .map((flow) => judgeNeed(flow, model))
    .filter(({ flow, state, doubts }) => flow.need.severity !== 'hint' || (state !== 'blocked' && !doubts));
  const flows = known.map(({ flow }) => flow);
  const assumed = model
    .listPods(resource)
    .flatMap((group) => listDefaultClientFlows(group, listUnattendedListeners(group, flows), model));
  const admitted = [...groupBy(assumed, ({ from, to }) => `${from.id} ${to.id}`).values()].flatMap((same) =>
    keepAllowed(same, model),
  );
  return [...known, ...admitted.map((flow) => markPassing(flow, flow, 'allowed'))];
}

/** The allowed ones of some flows between the same ends. Egress is asked last, as any policy may select a stand-in. */
function keepAllowed(flows: readonly [Flow, ...Flow[]], model: Model): Flow[] {
  const [{ from, to }] = flows;
  const keep = (kept: readonly Flow[], direction: Direction): Flow[] => {
    if (kept.length === 0) return [];
    const { sure } = evaluateGates(listGates(model, from, to, direction));
    return kept.filter(({ ports }) => sure.covers(ports));
  };
  return keep(keep(flows, 'ingress'), 'egress');
}

/** One link for each pair of ends and state. */
export function listNeededLinks(flows: readonly Judged[], focus: Resource | undefined, model: Model): Link[] {
  const judged = flows.map((each) => ({
    ...each,
    from: makeParty(each.connection.from, focus),
    to: makeParty(each.connection.to, focus),
  }));
  const alike = groupBy(judged, ({ from, to, state }) => JSON.stringify([from.id, to.id, state]));
  return [...alike.values()].map((same) => {
    const [{ from, to, state, connection }] = same;
    const asked = PortSet.union(same.map((each) => each.connection.ports));
    return {
      from,
      to,
      state,
      ports: PortSet.union(same.map(({ ports }) => ports)),
      flows: same.map(({ flow }) => flow),
      notes: same.flatMap(({ flow, doubts = [] }) =>
        doubts.map(({ cause, remedy, at }) => ({ message: `${cause} ${remedy}`, at: at ?? flow.evidence })),
      ),
      explain: () => explainAccess(model, { from: connection.from, to: connection.to, ports: asked }).sides,
    };
  });
}

/**
 * The state of a flow. It is blocked only where the rules say so too, so that the picture raises no alarm of its own.
 */
export function judgeNeed(flow: Flow, model: Model): Judged {
  const verdictOf = ({ from, to, ports, host }: Connection): string =>
    judgePorts(evaluateConnection(model, from, to, host), ports);
  const verdict = verdictOf(flow);
  if (verdict === 'allowed') return markPassing(flow, flow, 'allowed');

  const blockades = findBlockades(model, flow);
  const closed = PortSet.union(blockades.map((blockade) => blockade.closed));
  // The rules pass over an alternative that is only open by accident.
  const ways = verdict === 'denied' && !closed.isEmpty ? [] : listWays(flow);
  for (const state of ['allowed', 'unknown'] as const) {
    const way = ways.find((each) => verdictOf(each) === state);
    if (way) return markPassing(flow, way, state);
  }
  const mayPass = closed.isEmpty || (flow.anyPort === true && !closed.covers(flow.ports));
  if (mayPass) return markPassing(flow, flow, 'unknown');
  const doubts = findStrongDoubts(flow, blockades, model);
  return { flow, connection: flow, state: doubts.length > 0 ? 'unknown' : 'blocked', ports: closed, doubts };
}

function markPassing(flow: Flow, connection: Connection, state: EdgeState): Judged {
  return { flow, connection, state, ports: connection.ports };
}

/** What makes the check lower its finding about a blocked flow to a note. */
function findStrongDoubts(flow: Flow, blockades: readonly Blockade[], model: Model): Doubt[] {
  const dormant = model.findPrediction(flow.resource)?.dormant;
  return [...doubtBlockades(blockades, model), ...(dormant ? [doubtDormancy(dormant)] : [])].filter(
    ({ isSlight }) => !isSlight,
  );
}
