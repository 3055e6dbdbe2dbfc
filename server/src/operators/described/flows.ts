/** The `flows` of a description, for one resource. */
import { API_SERVER, OPERATOR } from '../../config/operator-checks';
import { RANDOM_PORT } from '../../config/operator-values';
import type { FlowDescription } from '../../config/operators';
import { capped } from '../../config/severity';
import { PortSet } from '../../kubernetes/ports';
import { selectorOf } from '../../kubernetes/selector';
import { nameSpan, type Resource } from '../../manifests/resource';
import { isUnknown } from '../../manifests/unknown';
import { isPodGroup, type Pods } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { configuredPods } from '../../model/platform';
import { apiServerFlow } from '../../traffic/accounts/api-server';
import { joinFixedPorts, KERNEL_PORTS, parsePortList, UNKNOWN_PORT, type NeededPorts } from '../frameworks/port-lists';
import { operatorPods } from '../operator-pods';
import type { SystemIdentity } from '../system';
import { decide } from './conditions';
import { membersNamed, type Member, type Named } from './pods';
import { Scope } from './scope';

export function listedFlows(
  system: SystemIdentity,
  flow: FlowDescription,
  ends: readonly Member<Pods>[],
  model: Model,
): Flow[] {
  const need = needOf(system, flow);
  const sources = membersNamed(ends, flow.from);
  const callers = [flow.to].flat().includes(API_SERVER) ? sources : [];
  const calls = callers.flatMap(({ scope, group }) =>
    isPodGroup(group) && decide(flow, scope) === true
      ? apiServerFlow(group, need, nameSpan(scope.resource), model)
      : [],
  );
  const connections = membersNamed(ends, flow.to).flatMap(({ scope, group: to }) => {
    if (decide(flow, scope) !== true) return [];
    const { resource } = scope;
    const common = { to, resource, evidence: nameSpan(resource) };
    // The files prove nothing about a neighbour that they do not hold.
    const jobNeed: Need = {
      ...need,
      kind: 'job',
      severity: isPodGroup(to) ? need.severity : capped(need.severity, 'warning'),
    };
    const peers = sources.map(({ group }) => group).filter((from) => from !== to || (isPodGroup(to) && to.replicated));
    const operators = [flow.from].flat().includes(OPERATOR) ? operatorPods(system, resource, model) : [];
    return neededPorts(flow, scope).flatMap((ports): Flow[] => [
      ...peers.map((from) => ({ from, ...ports, ...common, need: jobNeed })),
      ...operators.map((from): Flow => ({ from, ...ports, ...common, need: { ...need, kind: 'operator' } })),
    ]);
  });
  return [...calls, ...connections];
}

/** The conditions and ports that a flow depends on, of which some may be unknown. */
export function readsOfFlow(flow: FlowDescription, members: readonly Member[]): unknown[] {
  const callers = [flow.to].flat().includes(API_SERVER) ? membersNamed(members, flow.from) : [];
  return [...callers, ...membersNamed(members, flow.to)].flatMap(({ scope }): unknown => {
    const isNeeded = decide(flow, scope);
    return isNeeded === true ? (flow.ports ?? []).map((port) => scope.read(String(port))) : isNeeded;
  });
}

/** The pods of other resources with the labels of each neighbour, or else a stand-in for them. */
export function neighboursOf({ neighbours = {} }: Named, resource: Resource, model: Model): Member<Pods>[] {
  const scope = new Scope(resource);
  return Object.entries(neighbours).flatMap(([key, neighbour]): Member<Pods>[] => {
    const labels = scope.labels(neighbour.labels);
    if (Object.keys(labels).length < Object.keys(neighbour.labels).length) return [];
    const query = { resource, podSelector: selectorOf(labels, resource.root), scope: resource.namespace };
    const found = model
      .podsSelected(query)
      .filter((group) => group.resource !== resource && model.selects(query, group) === 'yes');
    if (found.length === 0) return [{ key, scope, group: configuredPods({ labels }, resource.namespace) }];
    return found.map((group) => ({ key, scope: scope.with({ template: group.template }), group }));
  });
}

export function needOf({ name }: SystemIdentity, flow: FlowDescription): Omit<Need, 'kind'> {
  const { severity = 'error', reason = `The description of ${name} lists this connection.` } = flow;
  return { severity, reason, consequence: flow.consequence ?? 'the job does not work' };
}

/** A reference is read for the destination, whose port it is. */
export function neededPorts({ ports }: FlowDescription, scope: Scope): NeededPorts[] {
  if (!ports) return [{ ports: PortSet.ALL_TCP }];
  const each = ports.map(String).flatMap((port): NeededPorts | [] => {
    const text = scope.read(port);
    if (isUnknown(text)) return UNKNOWN_PORT;
    const mayBeRandom = port === RANDOM_PORT || port.endsWith(`:${RANDOM_PORT})`);
    return parsePortList(text ?? '') ?? (mayBeRandom ? KERNEL_PORTS : []);
  });
  return joinFixedPorts(each);
}
