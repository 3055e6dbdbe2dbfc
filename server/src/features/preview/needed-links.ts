import { listDefaultClientFlows, listUnattendedListeners } from '../../generate/default-clients';
import { PortSet } from '../../kubernetes/ports';
import type { Resource } from '../../manifests/resource';
import { listWays, type Connection, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { judgePorts } from '../../reachability/access';
import { findBlockades } from '../../reachability/blockades';
import { evaluateConnection } from '../../reachability/evaluate';
import { explainAccess } from '../../reachability/explain';
import { groupBy } from '../../util/collections';
import { partyOf, type Link } from './links';
import type { EdgeState } from './view';

interface Judged {
  readonly flow: Flow;
  /** The flow itself, or the alternative that gets through. */
  readonly connection: Connection;
  readonly state: EdgeState;
  readonly ports: PortSet;
}

/** The flows of a resource. A job that awaits clients and shows none is taken to want the usual ones that it admits. */
export function flowsToShow(resource: Resource, model: Model): Flow[] {
  // Most pods do without a need that is only a hint, so it is not drawn as blocked.
  const known = model
    .listFlowsAt(resource)
    .filter((flow) => flow.need.severity !== 'hint' || judge(flow, model).state !== 'blocked');
  const assumed = model
    .listPods(resource)
    .flatMap((group) => listDefaultClientFlows(group, listUnattendedListeners(group, known), model));
  return [...known, ...assumed.filter((flow) => judge(flow, model).state === 'allowed')];
}

/** One link for each pair of ends and state. */
export function neededLinks(flows: readonly Flow[], focus: Resource, model: Model): Link[] {
  const judged = flows.map((flow) => {
    const each = judge(flow, model);
    return { ...each, from: partyOf(each.connection.from, focus), to: partyOf(each.connection.to, focus) };
  });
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
      explain: () => explainAccess(model, { from: connection.from, to: connection.to, ports: asked }).sides,
    };
  });
}

/** A flow is blocked only where the rules would say so too, so that the picture never raises an alarm of its own. */
export function judge(flow: Flow, model: Model): Judged {
  const passing = (connection: Connection, state: EdgeState): Judged => ({
    flow,
    connection,
    state,
    ports: connection.ports,
  });
  const verdictOf = ({ from, to, ports }: Connection): string => judgePorts(evaluateConnection(model, from, to), ports);
  const verdict = verdictOf(flow);
  if (verdict === 'allowed') return passing(flow, 'allowed');

  const closed = PortSet.union(findBlockades(model, flow).map((blockade) => blockade.closed));
  // The rules pass over an alternative that is only open by accident.
  const ways = verdict === 'denied' && !closed.isEmpty ? [] : listWays(flow);
  for (const state of ['allowed', 'unknown'] as const) {
    const way = ways.find((each) => verdictOf(each) === state);
    if (way) return passing(way, state);
  }
  const mayPass = closed.isEmpty || (flow.anyPort === true && !closed.covers(flow.ports));
  return mayPass ? passing(flow, 'unknown') : { flow, connection: flow, state: 'blocked', ports: closed };
}
