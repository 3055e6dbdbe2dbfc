/** Whether one rule of a policy matches one connection. */
import { coverage, type Cidr, type IpBlock } from '../kubernetes/cidr';
import { PortSet, MAX_PORT } from '../kubernetes/ports';
import { matches, type Selector } from '../kubernetes/selector';
import { and, some, type Truth } from '../kubernetes/truth';
import { couldEqual, isLiteral } from '../manifests/placeholders';
import type { Endpoint, Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import { podRanges } from '../model/platform';
import type { Direction, NetworkPolicy, Peer, Policy, PolicyPort, PolicyRule } from '../model/policies/policy';
import { CLOSED, either, OPEN, provided, type Access } from './access';

/** One direction of one connection, seen from the pods whose policies decide it. */
export interface Gate {
  readonly model: Model;
  readonly direction: Direction;
  readonly subject: Pods;
  readonly other: Endpoint;
  /** The policies on the subject, with one of each set of alternatives. */
  readonly policies: readonly Policy[];
  readonly intents?: readonly Intent[];
}

/** What the author of a mistaken policy meant. Evaluating with it shows whether the mistake is what denies a flow. */
export interface Intent {
  /** @param part A pod or namespace selector, or a peer that lacks its namespace selector. */
  readonly selects?: (part: Selector | Peer, pods: Pods) => boolean;
  readonly opens?: (port: PolicyPort) => PortSet | undefined;
  /** The policy as it was meant, when the slip is in no one selector or port. */
  readonly policy?: NetworkPolicy;
  /** The namespace that the policy was meant to be in. */
  readonly namespace?: string;
}

export function ruleAccess(gate: Gate, policy: Policy, rule: PolicyRule): Access {
  const admitted = peersMatch(gate, policy, rule);
  return admitted === 'no' ? CLOSED : provided(admitted, portsMatched(gate, rule));
}

export function peersMatch(gate: Gate, policy: Policy, { peers }: PolicyRule): Truth {
  return peers.length === 0 ? 'yes' : some(peers, (peer) => peerMatches(gate, policy, peer));
}

export function portsMatched({ direction, subject, other, intents = [] }: Gate, { ports }: PolicyRule): Access {
  if (ports.length === 0) return OPEN;
  let access = CLOSED;
  for (const port of ports) {
    const meant = PortSet.union(intents.flatMap((intent) => intent.opens?.(port) ?? []));
    access = either(access, resolvePort(port, direction === 'ingress' ? subject : other));
    if (!meant.isEmpty) access = either(access, { sure: meant, possible: meant });
  }
  return access;
}

/** The numbers that a port of a rule stands for on one destination. */
export function resolvePort({ name, protocol, numbers }: PolicyPort, destination: Endpoint): Access {
  if (name === undefined) return { sure: numbers, possible: numbers };
  const anyPort = { sure: PortSet.NONE, possible: protocol ? PortSet.range(1, MAX_PORT, protocol) : PortSet.ALL };
  if (!isLiteral(name)) return anyPort;
  if (destination.kind === 'address') return CLOSED;
  if (!destination.ports) return anyPort;
  return destination.ports
    .filter((port) => couldEqual(port.name ?? '', name) && (protocol ?? port.protocol) === port.protocol)
    .map((declared) => {
      const set = PortSet.of(declared.port, declared.protocol);
      return { sure: declared.name === name && !declared.uncertain ? set : PortSet.NONE, possible: set };
    })
    .reduce(either, CLOSED);
}

export function isMeantToSelect({ intents }: Gate, part: Selector | Peer, pods: Pods): boolean {
  return intents?.some((intent) => intent.selects?.(part, pods)) ?? false;
}

export function peerMatches(gate: Gate, policy: Policy, peer: Peer): Truth {
  const { model, other } = gate;
  const isOnPodNetwork = other.kind === 'pods' && !other.hostNetwork;
  if (peer.unresolved) return peer.unresolved === 'addresses' && isOnPodNetwork ? 'no' : 'unknown';
  const blocks = peer.block ? [peer.block] : peer.networks?.map((cidr) => ({ cidr, except: [] }));
  if (blocks) {
    if (other.kind === 'address') return some(blocks, (block) => holds(block, other.ranges));
    if (other.hostNetwork) return 'unknown';
    const byAddress = some(blocks, (block) => holdsPods(block, podRanges(model.config)));
    // Whether an ipBlock ever matches a pod depends on the network plugin.
    return peer.block ? and(byAddress, 'unknown') : byAddress;
  }
  if (other.kind === 'address' || (other.hostNetwork && policy.kind === 'cluster')) return 'no';
  const { podSelector, namespaceSelector } = peer;
  const byLabels =
    !podSelector || isMeantToSelect(gate, podSelector, other) ? 'yes' : matches(podSelector, other.labels);
  if (byLabels === 'no') return 'no';
  const byNamespace = isMeantToSelect(gate, namespaceSelector ?? peer, other)
    ? 'yes'
    : model.inScope(namespaceSelector ?? policy.resource.namespace, other, policy.resource);
  // Most plugins see the node's address in place of a pod on the host network.
  return and(and(byLabels, byNamespace), other.hostNetwork ? 'unknown' : 'yes');
}

function holds(block: IpBlock, ranges: readonly Cidr[]): Truth {
  const shares = ranges.map((range) => coverage(block, range));
  if (shares.every((share) => share === 'none')) return 'no';
  return shares.every((share) => share === 'all') ? 'yes' : 'unknown';
}

/** A cluster with ranges of both families is taken to speak IPv4, as most do. */
function holdsPods(block: IpBlock, ranges: readonly Cidr[]): Truth {
  const ipv4 = ranges.filter(({ family }) => family === 'ipv4');
  return ipv4.length > 0 && holds(block, ipv4) === 'yes' ? 'yes' : holds(block, ranges);
}
