import { cidrs } from '../../kubernetes/cidr';
import { addedLabels, Labels, NAMESPACE_NAME_LABEL, optionalLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { ANY } from '../../manifests/placeholders';
import type { Span } from '../../manifests/source-file';
import { dropUnknown } from '../../manifests/unknown';
import { isPodGroup, type PodGroup, type Pods } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import { tunnelPortBetween } from '../../model/mesh';
import type { Model } from '../../model/model';
import { address, standIn } from '../../model/platform';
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

const PROBER = address('the kubelet', cidrs(['169.254.7.127']));

const PROBING: Need = {
  kind: 'mesh',
  severity: 'info',
  reason: "In Istio's ambient mode, the kubelet's probes come from a link-local address.",
  consequence: 'probes fail with some network plugins',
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

export function meshFlows(group: PodGroup, model: Model): Flow[] {
  if (!group.mesh) return [];
  return group.mesh.sidecar ? controlPlaneFlows(group, group.mesh.cause, model) : probeFlows(group);
}

function controlPlaneFlows(from: PodGroup, evidence: Span, model: Model): Flow[] {
  const [first, ...alternatives] = istiodsFor(from, model).map((to) => ({ from, to, ports: XDS }));
  // A namespace with no manifest may turn injection off, whatever the pods ask for.
  const isCertain = !model.objects.namespaceLabels(from.namespace, from.resource).open;
  const need: Need = isCertain ? CONTROL_PLANE : { ...CONTROL_PLANE, severity: 'warning' };
  return first ? [{ ...first, alternatives, need, resource: from.resource, evidence }] : [];
}

function probeFlows(to: PodGroup): Flow[] {
  const targets = to.containers
    .flatMap((container) => ['startupProbe', 'readinessProbe', 'livenessProbe'].map((key) => container.get(key)))
    .flatMap((probe) => ['httpGet', 'tcpSocket', 'grpc'].map((key) => probe.get(key, 'port')))
    .filter(({ exists }) => exists);
  const numbers = targets.flatMap(
    (field) => dropUnknown(field.integer()) ?? to.ports?.find(({ name }) => name === field.text())?.port ?? [],
  );
  const ports = PortSet.ofEach(numbers);
  const [first] = targets;
  return first && !ports.isEmpty
    ? [{ from: PROBER, to, ports, need: PROBING, resource: to.resource, evidence: first.span }]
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
    .filter((policy) => policy.egress?.isolates)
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
