/** What a flow becomes where the ambient mesh carries it. */
import { PortSet } from '../../kubernetes/ports';
import { isPodGroup, type Endpoint, type PodGroup, type Pods } from '../../model/endpoints';
import { markInferred, type Demand, type Flow, type Need } from '../../model/flows';
import { findTunnelPortBetween } from '../../model/mesh';
import type { Model } from '../../model/model';
import { GATEWAY_LABEL } from '../ingress/usual-proxies';
import { findNamespaceMode, isPartOfIstio } from './enrolment';
import { findWaypointFor, GATEWAY, isByAddress, isWaypoint } from './waypoints';

export const TUNNEL_PORT = 15008;
const TUNNEL = PortSet.of(TUNNEL_PORT);

const TUNNELLING = `Istio's ambient mode carries traffic between pods of the mesh on port ${TUNNEL_PORT}.`;
const THROUGH_WAYPOINT = `Istio's ambient mode sends these calls through a waypoint, on port ${TUNNEL_PORT}.`;

/**
 * The flows that carry a flow through the mesh. The tunnel carries only TCP, and sidecars and gateways skip waypoints.
 */
export function carryFlow(flow: Flow, model: Model): Flow[] {
  const { from, to } = flow;
  if (!isPodGroup(to) || !to.mesh || !flow.ports.overlaps(PortSet.ALL_TCP) || !isTunnelled(flow, to, model))
    return [flow];
  const waypoint = isPodGroup(from) && from.mesh && !from.mesh.sidecar ? findWaypointFor(flow, to, model) : undefined;
  if (!waypoint) return sendThroughTunnel(flow, TUNNELLING);
  const weigh = (isTaken: boolean): Need => (isTaken ? flow.need : markInferred(flow.need, 'hint'));
  const detour = { ...flow, need: weigh(waypoint.isCertain), among: undefined, admitAs: undefined };
  const onward = { from: waypoint.pods, to, ports: TUNNEL };
  const direct = { ...flow, need: weigh(!waypoint.isCertain), alternatives: [...(flow.alternatives ?? []), onward] };
  return [
    ...sendThroughTunnel(direct, TUNNELLING),
    predictTunnelFor({ ...detour, alternatives: undefined }, waypoint.pods, THROUGH_WAYPOINT),
    ...sendThroughTunnel({ ...detour, from: waypoint.pods, alternatives: undefined }, THROUGH_WAYPOINT),
  ];
}

/**
 * As `carryFlow`, for a demand. Pods that no file shows are taken to be in the mesh if their namespace is, and clients
 * if the pods that they call are.
 * @param subjects The pods that policies are generated for.
 */
export function carryDemand(demand: Demand, subjects: readonly Pods[], model: Model): Demand[] {
  const { from, to, need, ports } = demand;
  if (from.kind !== 'pods' || to.kind !== 'pods' || (isPodGroup(from) && isPodGroup(to))) return [demand];
  const modeOf = (pods: Pods): string | undefined => {
    if (isPodGroup(pods)) return pods.mesh && (pods.mesh.sidecar ? 'sidecar' : 'ambient');
    return subjects.includes(pods) ? findNamespaceMode(pods.namespace, model.objects) : undefined;
  };
  const isClient = need.kind === 'client' && !isPodGroup(from);
  const modes = [isClient ? modeOf(to) : modeOf(from), modeOf(to)];
  if (modes.includes(undefined) || !modes.includes('ambient') || !ports.overlaps(PortSet.ALL_TCP)) return [demand];
  const direct = { ...demand, ports: ports.union(TUNNEL) };
  const waypoint = isPodGroup(to) ? findWaypointFor(demand, to, model) : undefined;
  if (!waypoint?.isCertain) return [direct];
  const leg = { ports: TUNNEL, need: { ...need, kind: 'mesh', reason: THROUGH_WAYPOINT } } as const;
  return [direct, { ...leg, from, to: waypoint.pods }, { ...leg, from: waypoint.pods, to }];
}

/** Whether a flow goes through the tunnel. A sidecar or a gateway only tunnels to the pods behind a Service. */
function isTunnelled(flow: Flow, to: PodGroup, model: Model): boolean {
  const { from } = flow;
  if (!isPodGroup(from) || !from.mesh) return !to.mesh?.sidecar && isGateway(from, to, model);
  return findTunnelPortBetween(from, to) !== undefined && !(from.mesh.sidecar && isByAddress(flow));
}

function isGateway(end: Endpoint, { resource }: PodGroup, { objects }: Model): boolean {
  if (end.kind !== 'pods') return false;
  if (isPodGroup(end))
    return isWaypoint(end.resource) || (isPartOfIstio(end) && end.labels.get('app')?.value !== 'istiod');
  const name = end.labels.get(GATEWAY_LABEL)?.value;
  if (name === undefined) return end.labels.get('istio')?.value === 'ingressgateway';
  return (
    objects.resolve(resource, GATEWAY, end.namespace, name)?.root.get('spec', 'gatewayClassName').text() === 'istio'
  );
}

/** Adds the tunnel's flow. The original port stays in the model, as callers need it once either end leaves the mesh. */
function sendThroughTunnel(flow: Flow, reason: string): Flow[] {
  if (flow.ports.has(TUNNEL_PORT)) return [flow];
  const { from, to, alternatives = [] } = flow;
  return [
    { ...flow, alternatives: [...alternatives, { from, to, ports: TUNNEL }] },
    predictTunnelFor(flow, to, reason),
  ];
}

function predictTunnelFor(carries: Flow, to: Endpoint, reason: string): Flow {
  const { from, need, resource, evidence, among, admitAs } = carries;
  // Where the caller is only assumed, the pods that it could also be use the tunnel as well.
  const alternatives = carries.alternatives
    ?.filter((other) => other.from !== undefined && other.from !== from)
    .map((other) => (other.from?.kind === 'pods' ? { ...other, ports: TUNNEL } : other));
  const meshNeed: Need = { ...need, kind: 'mesh', reason };
  return { from, to, ports: TUNNEL, need: meshNeed, resource, evidence, among, admitAs, alternatives, carries };
}
