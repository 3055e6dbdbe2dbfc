import type { ContainerPort, PodGroup } from '../../model/endpoints';
import type { MeshCandidate } from '../../model/mesh';
import type { Objects } from '../../model/objects';
import type { System } from '../system';
import { AUTHORIZATION_POLICY, authorizationPolicy, refusalOn } from './authorization';
import { enrolmentOf, injectedLabels, isPartOfIstio } from './enrolment';
import { assumedMeshDemands, meshFlows } from './flows';
import { ISTIO } from './installation';
import { exemptions, PEER_AUTHENTICATION, strictOn } from './mutual-tls';
import { sidecarOf } from './sidecar';
import { carry, carryAssumed, TUNNEL_PORT } from './tunnels';
import { GATEWAY, gateway, isWaypoint } from './waypoints';

/** It is uncertain because the sidecar may be native. */
const METRICS_PORT: ContainerPort = { name: 'http-envoy-prom', port: 15090, protocol: 'TCP', uncertain: true };

export const istio: System = {
  ...ISTIO,
  kinds: { [AUTHORIZATION_POLICY]: authorizationPolicy, [PEER_AUTHENTICATION]: () => ({}), [GATEWAY]: gateway },
  admit: enrol,
  flowsOf: meshFlows,
  carry,
  carryAssumed: (demands, { subjects, jobs }, model) => [
    ...demands.flatMap((demand) => carryAssumed(demand, subjects, model)),
    ...jobs.flat().flatMap((pods) => assumedMeshDemands(pods, model)),
  ],
};

function enrol(group: PodGroup, objects: Objects): PodGroup {
  const enrolment = enrolmentOf(group, objects);
  if (!enrolment) return group;
  const hasSidecar = enrolment.mode === 'sidecar';
  const enrolled: PodGroup = {
    ...group,
    labels: hasSidecar ? group.labels.with(injectedLabels(group)) : group.labels,
    ports: hasSidecar ? group.ports?.concat(METRICS_PORT) : group.ports,
    mesh: {
      name: ISTIO.name,
      cause: enrolment.cause,
      sidecar: hasSidecar ? sidecarOf(group, objects) : undefined,
      tunnelPort: TUNNEL_PORT,
      strictOn: (port) => strictOn(enrolled, port, objects),
      exemptions: (port) => exemptions(enrolled, port, objects),
      refusalOn: (port) => refusalOn(enrolled, port, objects),
      isOutsider,
    },
  };
  return enrolled;
}

function isOutsider(caller: MeshCandidate): boolean {
  return !caller.mesh && !isPartOfIstio(caller) && !isWaypoint(caller.resource);
}
