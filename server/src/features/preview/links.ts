/** The connections of a job, before they are bundled into the edges of a graph. */
import type { Note } from '../../checking/rule';
import type { PortSet } from '../../kubernetes/ports';
import { isLiteral } from '../../manifests/placeholders';
import { getDisplayName, getNameSpan, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { isPodGroup, type Endpoint, type PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Direction, Peer, PolicyRule } from '../../policy/policy';
import type { SideExplanation } from '../../reachability/explain';
import { capitalise } from '../../util/words';
import { EDGE_STATES, type EdgeState, type GraphNode } from './view';

export const ANY_NAMESPACE = 'any namespace';
export const ANY_POD = 'Any pod';

/** One end of a link. Parties with one id become one node. */
export interface GraphParty extends Omit<GraphNode, 'place'> {
  readonly at?: Span;
  /** The resource that creates the party's pods. */
  readonly resource?: Resource;
}

/** The ends of what is open to all. */
export const EVERYONE: Readonly<Record<Direction, GraphParty>> = {
  ingress: makeAddressParty('Anyone'),
  egress: makeAddressParty('Anywhere'),
};

/** The two ends of a connection that a rule opens and nothing needs. */
export interface Unneeded {
  readonly group: PodGroup;
  readonly direction: Direction;
  readonly other: PodGroup | Peer;
}

export interface Link {
  readonly from: GraphParty;
  readonly to: GraphParty;
  readonly state: EdgeState;
  /** The link's ports or, if it is blocked, those that are closed. */
  readonly ports: PortSet;
  /** The flows that need the link, if any. */
  readonly flows: readonly Flow[];
  /** What the reader must know beyond the needs of its flows. */
  readonly notes?: readonly Note[];
  /** The rule that opens the link, when nothing needs it. */
  readonly rule?: PolicyRule;
  readonly unneeded?: Unneeded;
  /** Explains the link. This is only called for the few links that are shown in detail. */
  readonly explain: () => readonly SideExplanation[];
}

export function byUrgency(a: { readonly state: EdgeState }, b: { readonly state: EdgeState }): number {
  return EDGE_STATES.indexOf(a.state) - EDGE_STATES.indexOf(b.state);
}

/** @param focus The job whose pod groups go by their roles. */
export function makeParty(endpoint: Endpoint, focus?: Resource): GraphParty {
  if (isPodGroup(endpoint)) return makeGroupParty(endpoint, focus);
  // The frame around the node already names the namespace.
  const name = endpoint.id.replace(/^the | in namespace ".*"$/g, '');
  const title = name === 'pods' ? ANY_POD : capitalise(name);
  if (endpoint.kind === 'address') return makeAddressParty(title);
  return makeAssumedParty(title, isLiteral(endpoint.namespace) ? endpoint.namespace : ANY_NAMESPACE);
}

export function makeAddressParty(title: string, subtitle = '', at?: Span): GraphParty {
  return { id: `address ${title} ${subtitle}`, kind: 'address', title, subtitle, own: false, at };
}

export function makeAssumedParty(title: string, namespace: string, subtitle = '', at?: Span): GraphParty {
  return { id: `assumed ${namespace} ${title}`, kind: 'assumed', title, subtitle, namespace, own: false, at };
}

function makeGroupParty(
  { id, resource, role, namespace, replicated, template }: PodGroup,
  focus?: Resource,
): GraphParty {
  const [own, name] = [resource === focus, getDisplayName(resource)];
  const asPeer = { title: role === undefined ? name : `${name} · ${role}`, subtitle: resource.kind };
  const asOwn = role === undefined ? asPeer : { title: role, subtitle: replicated ? 'several pods' : 'one pod' };
  return {
    id,
    kind: replicated ? 'pods' : 'pod',
    ...(own ? asOwn : asPeer),
    namespace,
    own,
    resource,
    at: role !== undefined && template.exists ? template.keySpan : getNameSpan(resource),
  };
}
