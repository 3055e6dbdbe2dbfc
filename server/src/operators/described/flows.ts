/** The `flows` of a description, for one resource. */
import { API_SERVER, OPERATOR } from '../../config/operator-checks';
import { RANDOM_PORT } from '../../config/operator-values';
import type { FlowDescription } from '../../config/operators';
import { capSeverity } from '../../config/severity';
import { PortSet } from '../../kubernetes/ports';
import { makeSelector } from '../../kubernetes/selector';
import { getNameSpan, type Resource } from '../../manifests/resource';
import { isUnknown } from '../../manifests/unknown';
import { isPodGroup, type Pods } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeConfiguredPods } from '../../model/platform';
import { predictApiServerFlow } from '../../traffic/accounts/api-server';
import { joinFixedPorts, KERNEL_PORTS, parsePortList, UNKNOWN_PORT, type NeededPorts } from '../frameworks/port-lists';
import { listOperatorPods } from '../operator-pods';
import type { SystemIdentity } from '../system';
import { Bindings } from './bindings';
import { decideConditional } from './conditions';
import { listGroupsNamed, type DescribedGroup, type NamedDescription } from './pods';

export function predictListedFlows(
  system: SystemIdentity,
  flow: FlowDescription,
  ends: readonly DescribedGroup<Pods>[],
  model: Model,
): Flow[] {
  const need = makeNeed(system, flow);
  const sources = listGroupsNamed(ends, flow.from);
  const callers = [flow.to].flat().includes(API_SERVER) ? sources : [];
  const calls = callers.flatMap(({ bindings, group }) =>
    isPodGroup(group) && decideConditional(flow, bindings) === true
      ? predictApiServerFlow(group, need, getNameSpan(bindings.resource), model)
      : [],
  );
  const connections = listGroupsNamed(ends, flow.to).flatMap(({ bindings, group: to }) => {
    if (decideConditional(flow, bindings) !== true) return [];
    const { resource } = bindings;
    const common = { to, resource, evidence: getNameSpan(resource) };
    // A neighbour that no file holds is only assumed, so its flow is a warning at most.
    const jobNeed: Need = {
      ...need,
      kind: 'job',
      severity: isPodGroup(to) ? need.severity : capSeverity(need.severity, 'warning'),
    };
    const peers = sources.map(({ group }) => group).filter((from) => from !== to || (isPodGroup(to) && to.replicated));
    const operators = [flow.from].flat().includes(OPERATOR) ? listOperatorPods(system, resource, model) : [];
    return listNeededPorts(flow, bindings).flatMap((ports): Flow[] => [
      ...peers.map((from) => ({ from, ...ports, ...common, need: jobNeed })),
      ...operators.map((from): Flow => ({ from, ...ports, ...common, need: { ...need, kind: 'operator' } })),
    ]);
  });
  return [...calls, ...connections];
}

/** The conditions and ports that a flow depends on, of which some may be unknown. */
export function listFlowReads(flow: FlowDescription, members: readonly DescribedGroup[]): unknown[] {
  const callers = [flow.to].flat().includes(API_SERVER) ? listGroupsNamed(members, flow.from) : [];
  return [...callers, ...listGroupsNamed(members, flow.to)].flatMap(({ bindings }): unknown => {
    const isNeeded = decideConditional(flow, bindings);
    return isNeeded === true ? (flow.ports ?? []).map((port) => bindings.read(String(port))) : isNeeded;
  });
}

/** The pods of other resources with the labels of each neighbour, or else a stand-in for them. */
export function listNeighbours(
  { neighbours = {} }: NamedDescription,
  resource: Resource,
  model: Model,
): DescribedGroup<Pods>[] {
  const bindings = new Bindings(resource);
  return Object.entries(neighbours).flatMap(([key, neighbour]): DescribedGroup<Pods>[] => {
    const labels = bindings.labels(neighbour.labels);
    if (Object.keys(labels).length < Object.keys(neighbour.labels).length) return [];
    const query = { resource, podSelector: makeSelector(labels, resource.root), scope: resource.namespace };
    const found = model
      .selectPods(query)
      .filter((group) => group.resource !== resource && model.selects(query, group) === 'yes');
    if (found.length === 0) return [{ key, bindings, group: makeConfiguredPods({ labels }, resource.namespace) }];
    return found.map((group) => ({ key, bindings: bindings.with({ template: group.template }), group }));
  });
}

export function makeNeed({ name }: SystemIdentity, flow: FlowDescription): Omit<Need, 'kind'> {
  const { severity = 'error', reason = `The description of ${name} lists this connection.` } = flow;
  return { severity, reason, consequence: flow.consequence ?? 'the job does not work' };
}

/** The ports of a flow. References are read in the bindings of the destination, whose ports they are. */
export function listNeededPorts({ ports }: FlowDescription, bindings: Bindings): NeededPorts[] {
  if (!ports) return [{ ports: PortSet.ALL_TCP }];
  const each = ports.map(String).flatMap((port): NeededPorts | [] => {
    const text = bindings.read(port);
    if (isUnknown(text)) return UNKNOWN_PORT;
    const mayBeRandom = port === RANDOM_PORT || port.endsWith(`:${RANDOM_PORT})`);
    return parsePortList(text ?? '') ?? (mayBeRandom ? KERNEL_PORTS : []);
  });
  return joinFixedPorts(each);
}
