import type { ContainerPort, PodGroup } from '../../model/endpoints';
import type { MeshCandidate } from '../../model/mesh';
import type { Objects } from '../../model/objects';
import type { System } from '../system';
import { AUTHORIZATION_POLICY, findRefusalOn, predictAuthorizationPolicy } from './authorization';
import { findEnrolment, isPartOfIstio, listInjectedLabels } from './enrolment';
import { listAssumedMeshDemands, predictMeshFlows } from './flows';
import { ISTIO } from './installation';
import { findStrictModeOn, PEER_AUTHENTICATION, suggestExemptions } from './mutual-tls';
import { predictSidecar } from './sidecar';
import { carryDemand, carryFlow, TUNNEL_PORT } from './tunnels';
import { GATEWAY, isWaypoint, predictGateway } from './waypoints';

/** The sidecar's metrics port. Its name may not resolve, because the sidecar may be native. */
const METRICS_PORT: ContainerPort = { name: 'http-envoy-prom', port: 15090, protocol: 'TCP', uncertain: true };

export const istio: System = {
  ...ISTIO,
  kinds: {
    [AUTHORIZATION_POLICY]: predictAuthorizationPolicy,
    [PEER_AUTHENTICATION]: () => ({}),
    [GATEWAY]: predictGateway,
  },
  admit: enrolPods,
  predictPodFlows: predictMeshFlows,
  carry: carryFlow,
  carryAssumed: (demands, { subjects, jobs }, model) => [
    ...demands.flatMap((demand) => carryDemand(demand, subjects, model)),
    ...jobs.flat().flatMap((pods) => listAssumedMeshDemands(pods, model)),
  ],
};

function enrolPods(group: PodGroup, objects: Objects): PodGroup {
  const enrolment = findEnrolment(group, objects);
  if (!enrolment) return group;
  const hasSidecar = enrolment.mode === 'sidecar';
  const enrolled: PodGroup = {
    ...group,
    labels: hasSidecar ? group.labels.with(listInjectedLabels(group)) : group.labels,
    ports: hasSidecar ? group.ports?.concat(METRICS_PORT) : group.ports,
    mesh: {
      name: ISTIO.name,
      cause: enrolment.cause,
      sidecar: hasSidecar ? predictSidecar(group, objects) : undefined,
      tunnelPort: TUNNEL_PORT,
      strictOn: (port) => findStrictModeOn(enrolled, port, objects),
      exemptions: (port) => suggestExemptions(enrolled, port, objects),
      refusalOn: (port) => findRefusalOn(enrolled, port, objects),
      isOutsider,
    },
  };
  return enrolled;
}

function isOutsider(caller: MeshCandidate): boolean {
  return !caller.mesh && !isPartOfIstio(caller) && !isWaypoint(caller.resource);
}
