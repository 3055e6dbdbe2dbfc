/** Decides, as the injector's selectors and then istiod do, whether pods join the mesh. */
import { Labels, makeAddedLabels, makeOptionalLabels, type Label } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { ANY } from '../../manifests/placeholders';
import { getNameSpan } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import type { MeshCandidate } from '../../model/mesh';
import type { Objects } from '../../model/objects';
import { findAnnotation, mayUsePodNetwork } from '../../model/pod-groups';
import { ISTIO } from './installation';

export const INJECT = 'sidecar.istio.io/inject';
const REVISION = 'istio.io/rev';
const DATAPLANE = 'istio.io/dataplane-mode';
const NEVER_INJECTED = new Set(['kube-system', 'kube-public', 'kube-node-lease', 'local-path-storage']);

export interface Enrolment {
  readonly mode: 'sidecar' | 'ambient';
  readonly cause: Span;
}

/** How pods join the mesh, if they do. Unlabelled pods in a namespace with no manifest are taken to be outside it. */
export function findEnrolment(group: PodGroup, objects: Objects): Enrolment | undefined {
  if (!mayUsePodNetwork(group) || isPartOfIstio(group)) return undefined;
  const written = findWrittenProxy(group);
  if (written) return { mode: 'sidecar', cause: written.get('name').span };
  const namespace = objects.getNamespaceLabels(group.namespace, group.resource);
  const spanOf = ({ origin }: Label): Span =>
    typeof origin === 'string' ? getNameSpan(group.resource) : origin.fullSpan;
  const injecting = findInjectingLabel(group, namespace);
  if (injecting && !NEVER_INJECTED.has(group.namespace) && !optsOut(group)) {
    return { mode: 'sidecar', cause: spanOf(injecting) };
  }
  const dataplane = group.labels.get(DATAPLANE) ?? namespace.get(DATAPLANE);
  return dataplane?.value === 'ambient' ? { mode: 'ambient', cause: spanOf(dataplane) } : undefined;
}

/** How a namespace enrols pods that no file shows, and that have no label of Istio's. */
export function findNamespaceMode(name: string, objects: Objects): Enrolment['mode'] | undefined {
  const namespace = objects.getNamespaceLabels(name);
  if (findInjectingLabel({ labels: Labels.NONE }, namespace) && !NEVER_INJECTED.has(name)) return 'sidecar';
  return namespace.get(DATAPLANE)?.value === 'ambient' ? 'ambient' : undefined;
}

/** A proxy that `istioctl kube-inject` wrote into the template. With the image `auto` it only customises injection. */
export function findWrittenProxy({ containers }: PodGroup): Field | undefined {
  return containers.find((container) => isProxy(container) && container.get('image').text()?.includes('proxyv2'));
}

export function isProxy(container: Field): boolean {
  return container.get('name').text() === 'istio-proxy';
}

export function listInjectedLabels({ labels, resource, role }: PodGroup): Label[] {
  const firstOf = (...keys: string[]): string | undefined => keys.flatMap((key) => labels.get(key)?.value ?? [])[0];
  const workload = role === undefined ? resource.name : ANY;
  const added = [
    ...makeAddedLabels(ISTIO.name, {
      'security.istio.io/tlsMode': 'istio',
      'service.istio.io/canonical-name': firstOf('app.kubernetes.io/name', 'app') ?? workload,
      'service.istio.io/canonical-revision': firstOf('app.kubernetes.io/version', 'version') ?? 'latest',
    }),
    ...makeOptionalLabels(ISTIO.name, { 'topology.istio.io/network': ANY, 'networking.istio.io/tunnel': 'http' }),
  ];
  return added.filter(({ key }) => !labels.get(key));
}

/** Whether pods are istiod or a gateway, which have the labels of the mesh but are no applications behind a proxy. */
export function isPartOfIstio({ labels, containers }: MeshCandidate): boolean {
  return labels.get('app')?.value === 'istiod' || (containers.length === 1 && containers.every(isProxy));
}

/** The label that gets the injector called. An annotation cannot opt in. */
function findInjectingLabel({ labels }: Pick<PodGroup, 'labels'>, namespace: Labels): Label | undefined {
  const injection = namespace.get('istio-injection');
  if (injection) return injection.value === 'enabled' ? injection : undefined;
  const own = labels.get(INJECT);
  return namespace.get(REVISION) ?? (own?.value === 'true' ? own : labels.get(REVISION));
}

/**
 * Whether pods opt out of injection. Releases differ on odd values, so one that any release reads as no counts as no.
 */
function optsOut(group: PodGroup): boolean {
  const value = group.labels.get(INJECT)?.value ?? findAnnotation(group, INJECT)?.text() ?? '';
  return !/^(y|yes|true|on|)$/i.test(value);
}
