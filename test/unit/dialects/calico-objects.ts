/** Small Calico objects. They are in namespace `ml` unless they are global. */
import { object } from '../../support/manifests';

export const V3 = 'projectcalico.org/v3';
export const STORED = 'crd.projectcalico.org/v1';

export function calicoPolicy(id: string, spec: object, apiVersion = V3) {
  return object(apiVersion, 'NetworkPolicy', id, { spec });
}

export function clusterObject(kind: string, name: string, spec: object, labels?: Record<string, string>) {
  return { apiVersion: V3, kind, metadata: { name, labels }, spec };
}

export function globalPolicy(name: string, spec: object) {
  return clusterObject('GlobalNetworkPolicy', name, spec);
}

export function tier(name: string, spec: object) {
  return clusterObject('Tier', name, spec);
}

export function allowTcp(source: object, ...ports: (number | string)[]) {
  return { action: 'Allow', protocol: 'TCP', source, destination: { ports } };
}
