import type { ContainerPort, PodGroup } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import type { Adapter, System } from '../system';
import { enrolmentOf, injectedLabels } from './enrolment';
import { meshFlows, throughTunnel } from './flows';
import { ISTIO, rootNamespace } from './installation';
import { exemptions, PEER_AUTHENTICATION, strictOn, workloadSelector } from './mutual-tls';
import { sidecarOf } from './sidecar';

/** It is uncertain because the sidecar may be native. */
const METRICS_PORT: ContainerPort = { name: 'http-envoy-prom', port: 15090, protocol: 'TCP', uncertain: true };

const authorizationPolicy: Adapter = (resource, { objects }) => {
  const spec = resource.root.get('spec');
  // Such a policy is for a gateway or a waypoint, and selects no pod.
  if (spec.get('targetRef').exists || spec.get('targetRefs').exists) return {};
  const namespace = resource.namespace === rootNamespace(resource, objects) ? undefined : resource.namespace;
  return { requestPolicy: { resource, namespace, podSelector: workloadSelector(resource) } };
};

export const istio: System = {
  ...ISTIO,
  kinds: { 'AuthorizationPolicy.security.istio.io': authorizationPolicy, [PEER_AUTHENTICATION]: () => ({}) },
  admit: enrol,
  flowsOf: meshFlows,
  carry: throughTunnel,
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
      tunnelPort: 15008,
      strictOn: (port) => strictOn(enrolled, port, objects),
      exemptions: (port) => exemptions(enrolled, port, objects),
    },
  };
  return enrolled;
}
