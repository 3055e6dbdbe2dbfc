/** Asks for the ends and the port of one connection, the likeliest answers first, and explains it. */
import { canMeet, listEndpointsNamed } from '../../analysis/connections';
import type { Workspace } from '../../analysis/workspace';
import { getProtocol, isPort, PortSet, PROTOCOLS } from '../../kubernetes/ports';
import { isPodGroup, type Endpoint } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { getApiServer, INTERNET } from '../../model/platform';
import { explainAccess } from '../../reachability/explain';
import { uniqueBy } from '../../util/collections';
import { findFocus, type FocusQuery } from './focus';
import { judgeNeed } from './needed-links';
import { formatRange, labelPorts } from './port-labels';
import { describeNeeds, describeSides, makeLocator } from './remarks';
import { EDGE_STATES, STATE_NAMES, type Choice, type ExplainedConnection } from './view';

/** The connection to explain. Each part is the value of a choice, or text that the user typed. */
export interface ConnectionQuestion {
  readonly from: string;
  readonly to: string;
  readonly port: string;
}

interface Neighbourhood {
  readonly model: Model;
  /** The pod groups in focus. */
  readonly near: readonly Endpoint[];
  readonly flows: readonly Flow[];
}

/** The choices for the first part of the question that is still open. */
export function listNextChoices(
  workspace: Workspace,
  query: FocusQuery,
  { from, to }: Partial<ConnectionQuestion>,
): Choice[] {
  const around = getNeighbourhood(workspace, query);
  const { model, near, flows } = around;
  const distinct = (choices: readonly Choice[]): Choice[] => uniqueBy(choices, ({ value }) => value);
  const everyEnd = (): Choice[] =>
    [...near, ...model.listAllPods(), getApiServer(model.config), INTERNET].map(({ id }) => ({
      value: id,
      description: '',
    }));
  if (from === undefined) return distinct([...listFlowChoices(flows, model, (flow) => [flow.from.id]), ...everyEnd()]);

  const source = requireNamedEnd(from, around);
  const sent = [...flows, ...listFlowsAt(source, model)].filter((flow) => flow.from.id === source.id);
  if (to === undefined) return distinct([...listFlowChoices(sent, model, (flow) => [flow.to.id]), ...everyEnd()]);

  const destination = requireNamedEnd(to, around, source);
  const needed = listFlowChoices(listFlowsBetween(source, destination, around), model, ({ ports }) =>
    listPortValues(ports),
  );
  return distinct([...needed, ...listServedPorts(destination)]);
}

export function explainConnection(
  workspace: Workspace,
  query: FocusQuery,
  question: ConnectionQuestion,
): ExplainedConnection {
  const around = getNeighbourhood(workspace, query);
  const from = requireNamedEnd(question.from, around);
  const to = requireNamedEnd(question.to, around, from);
  const ports = parsePorts(question.port);
  const { verdict, sides } = explainAccess(around.model, { from, to, ports });
  const needing = listFlowsBetween(from, to, around).filter((flow) => flow.ports.overlaps(ports));
  const locate = makeLocator(workspace);
  return {
    title: `${from.id} → ${to.id}`,
    ports: labelPorts(ports),
    verdict,
    needs: describeNeeds(needing, locate),
    sides: describeSides(sides, locate),
  };
}

function getNeighbourhood(workspace: Workspace, query: FocusQuery): Neighbourhood {
  const focus = findFocus(workspace, query);
  const { model } = focus?.environment ?? workspace.getEnvironment(query.cursor?.path ?? '');
  return {
    model,
    near: focus ? model.listPods(focus.resource) : [],
    flows: focus ? model.listFlowsAt(focus.resource) : [],
  };
}

/**
 * The end with a name. Of alternatives it takes the one in focus, else one that shares a cluster with the other end.
 */
function requireNamedEnd(name: string, { model, near, flows }: Neighbourhood, other?: Endpoint): Endpoint {
  const known = [...flows, ...(other ? listFlowsAt(other, model) : [])].flatMap(({ from, to }) => [from, to]);
  const named = [...near, ...known, getApiServer(model.config), INTERNET].filter(({ id }) => id === name);
  const candidates = [...named, ...listEndpointsNamed(name, model)];
  const found = candidates.find((end) => !other || canMeet(end, other, model));
  if (found) return found;
  throw new Error(`"${name}" is not a pod group, ip:ADDRESS, host:NAME or pod:NAMESPACE[:key=value,...].`);
}

function listFlowsAt(end: Endpoint, model: Model): Flow[] {
  return isPodGroup(end) ? model.listFlowsAt(end.resource) : [];
}

function listFlowsBetween(from: Endpoint, to: Endpoint, { model }: Neighbourhood): Flow[] {
  return listFlowsAt(isPodGroup(from) ? from : to, model).filter(
    (flow) => flow.from.id === from.id && flow.to.id === to.id,
  );
}

/** The choices that some flows give. A blocked flow is the likeliest thing to ask about, and DNS the least. */
function listFlowChoices(flows: readonly Flow[], model: Model, valuesOf: (flow: Flow) => string[]): Choice[] {
  const rank = ({ state, flow }: ReturnType<typeof judgeNeed>): number =>
    EDGE_STATES.indexOf(state) * 2 + Number(flow.need.kind === 'dns');
  return flows
    .map((flow) => judgeNeed(flow, model))
    .sort((a, b) => rank(a) - rank(b))
    .flatMap(({ flow, state }) =>
      valuesOf(flow).map((value) => ({ value, description: `${STATE_NAMES[state]}: ${flow.need.reason}` })),
    );
}

function listServedPorts(end: Endpoint): Choice[] {
  const listeners = isPodGroup(end) ? end.listeners : [];
  const declared = end.kind === 'pods' ? (end.ports ?? []) : [];
  return [
    ...listeners.map(({ port, name }) => ({ value: String(port), description: name })),
    ...declared.flatMap(({ port, protocol, name = '' }) =>
      listPortValues(PortSet.of(port, protocol)).map((value) => ({ value, description: name })),
    ),
  ];
}

function listPortValues(ports: PortSet): string[] {
  return PROTOCOLS.flatMap((protocol) =>
    ports.ranges(protocol).map((range) => formatRange(range) + (protocol === 'TCP' ? '' : `/${protocol}`)),
  );
}

function parsePorts(text: string): PortSet {
  const [, first, last = first, protocol] = /^(\d+)(?:-(\d+))?(?:\/(tcp|udp|sctp))?$/i.exec(text.trim()) ?? [];
  const [low, high] = [Number(first), Number(last)];
  if (isPort(low) && isPort(high) && low <= high) return PortSet.range(low, high, getProtocol(protocol));
  throw new Error(`"${text}" is not a port from 1 to 65535, such as 8080, 53/UDP or 8000-8010.`);
}
