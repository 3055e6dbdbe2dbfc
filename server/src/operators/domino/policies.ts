/** The parts of the policies that the operator creates. All of them isolate ingress only. */
import type { LabelMap } from '../../kubernetes/labels';
import type { Protocol } from '../../kubernetes/ports';
import type { Unknown } from '../../manifests/field';
import type { Json } from '../../manifests/nodes';
import { ANY } from '../../manifests/placeholders';
import { assumeIfUnknown } from '../../manifests/unknown';
import type { PortSetting } from '../../model/ports';
import { derivePolicy } from '../../policy/dialects';
import type { Policy } from '../../policy/policy';
import { makeSelectorSpec, type PeerSpec } from '../../policy/specs';
import { DOMINO, findLabelsIn, getDefaultClientLabels, type DominoCluster } from './cluster';

export function predictClusterPolicy(
  cluster: DominoCluster,
  suffix: string,
  subject: LabelMap,
  ingress: readonly Json[],
): Policy {
  const { resource, spec, prefix } = cluster;
  const settings = spec.get('networkPolicy');
  return derivePolicy(resource, {
    name: `${prefix}-${suffix}`,
    createdBy: DOMINO.name,
    cause: settings.exists ? settings : resource.root.get('kind'),
    spec: { podSelector: makeSelectorSpec(subject), policyTypes: ['Ingress'], ingress },
  });
}

/** Reads `networkPolicy.enabled`. The proxy policy and those of MPI are created whatever it says. */
export function arePoliciesEnabled({ spec }: DominoCluster): boolean | Unknown {
  return spec.get('networkPolicy', 'enabled').boolean() ?? true;
}

export function makeRule(from: readonly PeerSpec[], port: PortSetting | string, protocol: Protocol = 'TCP'): Json {
  return { from, ports: [{ port: assumeIfUnknown(port, ANY), protocol }] };
}

export function makeOpenRule(from: readonly PeerSpec[]): Json {
  return { from };
}

export function makePeer(labels: LabelMap): PeerSpec {
  return { podSelector: makeSelectorSpec(labels) };
}

/**
 * The peer for the dashboard's clients. They may be in any namespace, unless `dashboardNamespaceLabels` limits that.
 */
export function makeDashboardPeer({ spec, app }: DominoCluster): PeerSpec {
  const settings = spec.get('networkPolicy');
  return {
    ...makePeer(findLabelsIn(settings.get('dashboardLabels')) ?? getDefaultClientLabels(app)),
    namespaceSelector: makeSelectorSpec(findLabelsIn(settings.get('dashboardNamespaceLabels')) ?? {}),
  };
}
