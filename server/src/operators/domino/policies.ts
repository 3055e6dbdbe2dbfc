/** The parts of the policies that the operator creates. All of them isolate ingress only. */
import type { LabelMap } from '../../kubernetes/labels';
import type { Protocol } from '../../kubernetes/ports';
import type { Unknown } from '../../manifests/field';
import type { Json } from '../../manifests/nodes';
import { ANY } from '../../manifests/placeholders';
import { assumeIfUnknown } from '../../manifests/unknown';
import type { PortSetting } from '../../model/ports';
import { derivedPolicy } from '../../policy/dialects';
import type { Policy } from '../../policy/policy';
import { selectorSpec, type PeerSpec } from '../../policy/specs';
import { defaultClientLabels, DOMINO, labelsIn, type Cluster } from './cluster';

export function clusterPolicy(cluster: Cluster, suffix: string, subject: LabelMap, ingress: readonly Json[]): Policy {
  const { resource, spec, prefix } = cluster;
  const settings = spec.get('networkPolicy');
  return derivedPolicy(resource, {
    name: `${prefix}-${suffix}`,
    createdBy: DOMINO.name,
    cause: settings.exists ? settings : resource.root.get('kind'),
    spec: { podSelector: selectorSpec(subject), policyTypes: ['Ingress'], ingress },
  });
}

/** The proxy policy and those of MPI are created whatever this says. */
export function policiesEnabled({ spec }: Cluster): boolean | Unknown {
  return spec.get('networkPolicy', 'enabled').boolean() ?? true;
}

export function rule(from: readonly PeerSpec[], port: PortSetting | string, protocol: Protocol = 'TCP'): Json {
  return { from, ports: [{ port: assumeIfUnknown(port, ANY), protocol }] };
}

export function openRule(from: readonly PeerSpec[]): Json {
  return { from };
}

export function peer(labels: LabelMap): PeerSpec {
  return { podSelector: selectorSpec(labels) };
}

/** In every namespace, unless `dashboardNamespaceLabels` narrows them. */
export function dashboardPeer({ spec, app }: Cluster): PeerSpec {
  const settings = spec.get('networkPolicy');
  return {
    ...peer(labelsIn(settings.get('dashboardLabels')) ?? defaultClientLabels(app)),
    namespaceSelector: selectorSpec(labelsIn(settings.get('dashboardNamespaceLabels')) ?? {}),
  };
}
