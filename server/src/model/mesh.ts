/** What a service mesh does to a pod group. Rules read this, and know no mesh by name. */
import type { Labels } from '../kubernetes/labels';
import type { Selector } from '../kubernetes/selector';
import type { Truth } from '../kubernetes/truth';
import type { Fix } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import type { Span } from '../manifests/source-file';

export interface Mesh {
  /** The mesh's name in messages. */
  readonly name: string;
  /** The text that puts the pods in the mesh. */
  readonly cause: Span;
  /** The proxy in each pod. Undefined when a proxy on the node serves the pods. */
  readonly sidecar: Sidecar | undefined;
  /** Pods of the mesh reach each other on this port, whatever port they ask for, unless both have a sidecar. */
  readonly tunnelPort: number;
  /** The text that makes the pods refuse callers from outside the mesh on a port, if they do. */
  readonly strictOn: (port: number) => Field | undefined;
  /** Ways to let such callers use one port, or else every port of the resource's pods. */
  readonly exemptions: (port: number | undefined) => Fix[];
  /** The policy on requests that keeps callers from outside the mesh off a port, if one does. */
  readonly refusalOn: (port: number) => MeshRefusal | undefined;
  /** Whether some pods are neither in the mesh nor part of it. */
  readonly isOutsider: (caller: MeshCandidate) => boolean;
}

/** As much of a pod group as it takes to tell its place in a mesh. */
export interface MeshCandidate {
  readonly resource: Resource;
  readonly labels: Labels;
  readonly containers: readonly Field[];
  readonly mesh?: Mesh;
}

export interface MeshRefusal {
  readonly policy: Resource;
  /** The policy denies the callers explicitly. Otherwise no policy allows them, though one that no file shows might. */
  readonly isDenial: boolean;
  readonly fixes: () => Fix[];
}

/** The proxy in the pods of a group. Costly facts are functions, because few pods are ever asked about. */
export interface Sidecar {
  /** A native sidecar starts before the pod's own containers and stops after them. */
  readonly isNative: () => Truth;
  /** The text that turns native sidecars off for these pods in particular. */
  readonly classicBy: Field | undefined;
  /** The containers wait for the proxy, or are held back until it is ready. */
  readonly isAwaited: () => boolean;
  readonly shutdown: () => Shutdown;
  /** A node agent redirects traffic in place of a privileged init container, and before any init container runs. */
  readonly usesNodeAgent: () => Truth;
  /** The name of the mesh's node agent, such as "Istio CNI". */
  readonly nodeAgent: string;
  /** The containers that the mesh adds come with a seccomp profile of their own. */
  readonly hasSeccompProfile: () => boolean;
  /** The init container that is added when there is no node agent, which runs as root. */
  readonly privilegedInit: { readonly name: string; readonly capabilities: readonly string[] };
  /** Whether the traffic of an init container is exempt from redirection, or may be. */
  readonly isBypassedBy: (container: Field) => boolean;
  /** The text that demands mutual TLS throughout the namespace, if any does. */
  readonly strictNamespace: () => Field | undefined;
  /** The fix for a remedy. Undefined when the remedy cannot be applied to these pods. */
  readonly remedy: (remedy: Remedy) => Fix | undefined;
}

export type Remedy = 'native' | 'wrap' | 'hold' | 'opt-out';

/** When the pod's own containers stop the proxy. With `refused` they try, in a way that it does not accept. */
export interface Shutdown {
  readonly when: 'always' | 'on-success' | 'refused' | 'never';
  readonly field?: Field;
}

/** An init container that an operator adds, and that waits until it reaches the other pods of the job. */
export interface WaitingInit {
  readonly name: string;
  readonly port: number;
  /** A sentence on how else to be rid of the container. */
  readonly advice: string;
}

/** A policy that the mesh enforces on requests. Verdicts on connections only point it out. */
export interface RequestPolicy {
  readonly resource: Resource;
  /** The namespace that the policy applies to. Undefined when it applies to the whole mesh. */
  readonly namespace: string | undefined;
  readonly podSelector: Selector;
}

/** The port on which policies see the traffic between two groups, if the mesh tunnels it. */
export function findTunnelPortBetween(from: MeshCandidate, to: MeshCandidate): number | undefined {
  return from.mesh && !(from.mesh.sidecar && to.mesh?.sidecar) ? to.mesh?.tunnelPort : undefined;
}
