import type { Severity } from '../config/severity';
import { PortSet } from '../kubernetes/ports';
import { describeResource, getNameSpan, type Resource } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import type { PeerSpec } from '../policy/specs';
import type { Endpoint, PodGroup } from './endpoints';

/** What a flow is for. Each kind has one rule that reports a blocked flow of that kind. */
export type FlowKind =
  | 'job'
  | 'client'
  | 'operator'
  | 'webhook'
  | 'metrics'
  | 'status'
  | 'service'
  | 'declared'
  | 'download'
  | 'dns'
  | 'api-server'
  | 'mesh';

export interface Connection {
  readonly from: Endpoint;
  readonly to: Endpoint;
  readonly ports: PortSet;
  /** The name by which an address is called, where the files show it. */
  readonly host?: string | undefined;
}

/** Why a connection is needed. */
export interface Need {
  readonly kind: FlowKind;
  /** `error` only when the files prove both the need and the harm. */
  readonly severity: Severity;
  /** A full sentence, which also becomes the comment on a generated rule. */
  readonly reason: string;
  /** What goes wrong when the connection is blocked, as a clause: "the job is never submitted". */
  readonly consequence: string;
  /**
   * The manifests only suggest the need. Generated policies admit it, but it never raises the severity of a mistake,
   * causes a gap or makes a fix safe.
   */
  readonly isInferred?: boolean;
}

/** A connection that something needs. */
export interface Flow extends Connection {
  readonly need: Need;
  /** The resource that needs the flow. */
  readonly resource: Resource;
  /** The text that shows the need. */
  readonly evidence: Span;
  /** The Ingress or route that the flow comes through, as a sentence names it. */
  readonly route?: string;
  /** Only one of the ports is needed, and the files do not say which. */
  readonly anyPort?: boolean;
  /** The ports that the flow is known to use. The others only make it dependable, so closing them raises no alarm. */
  readonly essential?: PortSet;
  /** Other ends or ports that would serve as well, where the files do not say which are used. */
  readonly alternatives?: readonly (Partial<Connection> & Pick<Flow, 'isRare' | 'alsoTo'>)[];
  /** Alternatives on the same ports that a rule admits along with the destination, since any may be the real one. */
  readonly alsoTo?: readonly Endpoint[] | undefined;
  /** Few clusters have this alternative, so it only counts where a rule names its address or its port. */
  readonly isRare?: boolean;
  /** The flow that a mesh tunnels through this one. */
  readonly carries?: Flow;
  /** The groups that all need each other, and that a rule admits together. */
  readonly among?: readonly PodGroup[];
  /** How a rule should admit the source, when that is wider than its pods: any job of a kind, for instance. */
  readonly admitAs?: readonly PeerSpec[];
}

/** A flow, followed by each of its alternatives as a flow of its own. */
export function listWays(flow: Flow): Flow[] {
  return [flow, ...(flow.alternatives ?? []).map((other) => ({ ...flow, ...other, alternatives: undefined }))];
}

/** As much of a flow as it takes to write a rule for it. */
export type Demand = Pick<
  Flow,
  'from' | 'to' | 'ports' | 'need' | 'among' | 'admitAs' | 'alsoTo' | 'host' | 'alternatives'
>;

/** A need that no file shows, and that generation admits by choice. */
export function assumeNeed(kind: FlowKind, reason: string): Need {
  return { kind, severity: 'info', reason, consequence: 'that access is lost' };
}

/** Marks a need as only inferred. The severity is `hint` where most pods that show the same signs lack the need. */
export function markInferred<T extends Omit<Need, 'kind'>>(need: T, severity: 'info' | 'hint' = 'info'): T {
  return { ...need, severity, isInferred: true };
}

/** Flows in both directions between every two pods of a job. */
export function listFlowsAmong(
  groups: readonly PodGroup[],
  need: Omit<Need, 'kind'>,
  portsOf: (to: PodGroup) => PortSet = () => PortSet.ALL_TCP,
): Flow[] {
  const jobNeed: Need = { kind: 'job', ...need };
  return groups.flatMap((to) => {
    const [ports, evidence] = [portsOf(to), getNameSpan(to.resource)];
    return groups
      .filter((from) => from !== to || to.replicated)
      .map((from) => ({ from, to, ports, need: jobNeed, resource: to.resource, evidence, among: groups }));
  });
}

/** Names an end in a sentence: `the head pods of RayCluster "demo"`, `Deployment "api"`, `the API server`. */
export function describeEndpoint(endpoint: Endpoint | PodGroup): string {
  if (!('role' in endpoint)) return endpoint.id;
  const owner = describeResource(endpoint.resource);
  return endpoint.role === undefined
    ? owner
    : `the ${endpoint.role} ${endpoint.replicated ? 'pods' : 'pod'} of ${owner}`;
}
