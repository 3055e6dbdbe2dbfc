import { parseCidrs } from '../../kubernetes/cidr';
import { Labels, makeAddedLabels, makeOptionalLabels, NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { ANY } from '../../manifests/placeholders';
import { getNameSpan } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { dropUnknown } from '../../manifests/unknown';
import { isPodGroup, type PodGroup, type Pods } from '../../model/endpoints';
import type { Demand, Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeAddress, makeStandIn } from '../../model/platform';
import { listSelections } from '../../model/selections';
import { listOperatorPods } from '../operator-pods';
import { findNamespaceMode } from './enrolment';
import { getRootNamespace, ISTIO } from './installation';
import { isWaypoint } from './waypoints';

const XDS = PortSet.of(15012);

const CONTROL_PLANE: Need = {
  kind: 'mesh',
  severity: 'error',
  reason: 'The Istio sidecar gets its configuration and certificates from istiod.',
  consequence: 'the sidecar never gets ready and the pods have no network',
};

const WAYPOINT_CONTROL: Need = {
  ...CONTROL_PLANE,
  reason: 'The waypoint gets its configuration and certificates from istiod.',
  consequence: 'the waypoint never gets ready, and the calls that it carries fail',
};

const PROBER = makeAddress('the kubelet', parseCidrs(['169.254.7.127']));

const PROBING: Need = {
  kind: 'mesh',
  severity: 'info',
  reason: "In Istio's ambient mode, the kubelet's probes come from a link-local address.",
  consequence: 'probes fail with some network plugins',
};

/** The labels of istiod, of which only `app` is the same in every revision. */
const ISTIOD_LABELS = Labels.NONE.with(
  makeAddedLabels(ISTIO.name, ISTIO.operator.labels),
  makeOptionalLabels(ISTIO.name, {
    istio: ANY,
    release: ANY,
    'istio.io/rev': ANY,
    'operator.istio.io/component': 'Pilot',
    'app.kubernetes.io/name': 'istiod',
    'app.kubernetes.io/instance': ANY,
    'app.kubernetes.io/part-of': 'istio',
  }),
);

export function predictMeshFlows(group: PodGroup, model: Model): Flow[] {
  const { mesh, resource, namespace } = group;
  if (!mesh)
    return isWaypoint(resource) ? predictControlPlaneFlows(group, WAYPOINT_CONTROL, getNameSpan(resource), model) : [];
  if (!mesh.sidecar) return predictProbeFlows(group);
  // A namespace with no manifest may turn injection off, whatever the pods ask for.
  const isCertain = !model.objects.getNamespaceLabels(namespace, resource).open;
  const need: Need = isCertain ? CONTROL_PLANE : { ...CONTROL_PLANE, severity: 'warning' };
  return predictControlPlaneFlows(group, need, mesh.cause, model);
}

/** What the pods of a job that no file shows need, where their namespace gives them a sidecar. */
export function listAssumedMeshDemands(from: Pods, model: Model): Demand[] {
  if (isPodGroup(from) || findNamespaceMode(from.namespace, model.objects) !== 'sidecar') return [];
  return listIstiodsFor(from, model)
    .slice(0, 1)
    .map((to) => ({ from, to, ports: XDS, need: CONTROL_PLANE }));
}

function predictControlPlaneFlows(from: PodGroup, need: Need, evidence: Span, model: Model): Flow[] {
  const [first, ...alternatives] = listIstiodsFor(from, model).map((to) => ({ from, to, ports: XDS }));
  return first ? [{ ...first, alternatives, need, resource: from.resource, evidence }] : [];
}

function predictProbeFlows(to: PodGroup): Flow[] {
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

/** The istiod pods that a group calls. If no file says where, a likely namespace that an egress rule names will do. */
function listIstiodsFor(group: Pods, model: Model): Pods[] {
  const { objects, config } = model;
  const configured = config.peers?.operators?.[ISTIO.id];
  if (configured?.labels ?? objects.listOperators(ISTIO.id, group.resource).length > 0) {
    return listOperatorPods(ISTIO, group.resource, model);
  }
  const named = (configured?.namespace === undefined ? model.listPoliciesOn(group) : [])
    .filter((policy) => policy.egress?.isolates)
    .flatMap(listSelections)
    .flatMap(({ scope, within }) =>
      typeof scope !== 'string' && within?.direction === 'egress' ? scope.requirements : [],
    )
    .flatMap(({ key, values }) => (key === NAMESPACE_NAME_LABEL ? values : []))
    .filter((name) => /istio|mesh|^asm-/.test(name) && !/gateway|ingress|egress/.test(name));
  return [getRootNamespace(group.resource, objects), ...named].map((namespace) =>
    makeStandIn('istiod', namespace, ISTIOD_LABELS),
  );
}
