import { addedLabels, Labels, NAMESPACE_NAME_LABEL, optionalLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { ANY } from '../../manifests/placeholders';
import { isPodGroup, type PodGroup, type Pods } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import { tunnelPortBetween } from '../../model/mesh';
import type { Model } from '../../model/model';
import { standIn } from '../../model/platform';
import { selectionsOf } from '../../model/selections';
import { operatorPods } from '../operator-pods';
import { ISTIO, rootNamespace } from './installation';

const XDS = PortSet.of(15012);

const CONTROL_PLANE: Need = {
  kind: 'mesh',
  severity: 'error',
  reason: 'The Istio sidecar gets its configuration and certificates from istiod.',
  consequence: 'the sidecar never gets ready and the pods have no network',
};

/** Only `app` is the same in every revision. */
const ISTIOD_LABELS = Labels.NONE.with(
  addedLabels(ISTIO.name, ISTIO.operator.labels),
  optionalLabels(ISTIO.name, {
    istio: ANY,
    release: ANY,
    'istio.io/rev': ANY,
    'operator.istio.io/component': 'Pilot',
    'app.kubernetes.io/name': 'istiod',
    'app.kubernetes.io/instance': ANY,
    'app.kubernetes.io/part-of': 'istio',
  }),
);

export function controlPlaneFlows(from: PodGroup, model: Model): Flow[] {
  if (!from.mesh?.sidecar) return [];
  const [first, ...alternatives] = istiodsFor(from, model).map((to) => ({ from, to, ports: XDS }));
  return first
    ? [{ ...first, alternatives, need: CONTROL_PLANE, resource: from.resource, evidence: from.mesh.cause }]
    : [];
}

/**
 * Ambient pods reach other pods of the mesh through a tunnel, so that is the port that policies see. The port that was
 * asked for stays in the model: it is what callers need once either end leaves the mesh.
 */
export function throughTunnel(flow: Flow): Flow[] {
  const { from, to, need, resource, evidence, among, admitAs } = flow;
  const port = isPodGroup(from) && isPodGroup(to) ? tunnelPortBetween(from, to) : undefined;
  // The tunnel carries only TCP.
  if (port === undefined || flow.ports.has(port) || !flow.ports.overlaps(PortSet.ALL_TCP)) return [flow];
  const tunnel = { from, to, ports: PortSet.of(port) };
  const reason = `Istio's ambient mode carries traffic between pods of the mesh on port ${port}.`;
  return [
    { ...flow, alternatives: [...(flow.alternatives ?? []), tunnel] },
    { ...tunnel, need: { ...need, kind: 'mesh', reason }, resource, evidence, among, admitAs, carries: flow },
  ];
}

/** Unless the files say where istiod runs, a namespace that an egress rule names and that sounds like it will do. */
function istiodsFor(group: PodGroup, model: Model): Pods[] {
  const { objects, config } = model;
  const configured = config.peers?.operators?.[ISTIO.id];
  if (configured?.labels ?? objects.operatorsOf(ISTIO.id, group.resource).length > 0) {
    return operatorPods(ISTIO, group.resource, model);
  }
  const named = (configured?.namespace === undefined ? model.policiesOn(group) : [])
    .filter((policy) => policy.kind === 'network' && policy.egress)
    .flatMap(selectionsOf)
    .flatMap(({ scope, within }) =>
      typeof scope !== 'string' && within?.direction === 'egress' ? scope.requirements : [],
    )
    .flatMap(({ key, values }) => (key === NAMESPACE_NAME_LABEL ? values : []))
    .filter((name) => /istio|mesh|^asm-/.test(name) && !/gateway|ingress|egress/.test(name));
  return [rootNamespace(group.resource, objects), ...named].map((namespace) =>
    standIn('istiod', namespace, ISTIOD_LABELS),
  );
}
