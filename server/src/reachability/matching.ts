/** Whether one rule of a policy matches one connection. */
import { MAX_PORT, PortSet } from '../kubernetes/ports';
import { matches, type Selector } from '../kubernetes/selector';
import { and, every, some, type Truth } from '../kubernetes/truth';
import { couldEqual, isLiteral } from '../manifests/placeholders';
import { isOnInternet } from '../model/domains';
import type { Endpoint, Pods } from '../model/endpoints';
import { DNS_SERVERS } from '../model/platform';
import type { NamespaceScope, Peer, PodsPeer, PolicyPort, PolicyRule } from '../policy/policy';
import { both, CLOSED, either, onCondition, OPEN, subtractAccess, type Access } from './access';
import type { Gate } from './gate';
import {
  isCalledByAddress,
  isForApiServer,
  matchAddresses,
  matchDomains,
  matchParties,
  matchService,
} from './outside-peers';

export function matchRule(gate: Gate, rule: PolicyRule): Access {
  if (gate.direction === 'egress' && isOnInternet(gate.other) && isForApiServer(rule)) return CLOSED;
  const byPeers =
    rule.peers.length === 0 ? OPEN : rule.peers.reduce((all, peer) => either(all, getReach(gate, peer)), CLOSED);
  if (byPeers.possible.isEmpty) return CLOSED;
  return onCondition(matchSubject(gate, rule), both(byPeers, matchPorts(gate, rule)));
}

/** Whether a rule is for these pods of its policy. */
export function matchSubject(gate: Gate, { onlyFor }: PolicyRule): Truth {
  return onlyFor ? some(onlyFor, (peer) => matchPeer({ ...gate, other: gate.subject }, peer)) : 'yes';
}

export function matchPeers(gate: Gate, { peers }: Pick<PolicyRule, 'peers'>): Truth {
  return peers.length === 0 ? 'yes' : some(peers, (peer) => matchPeer(gate, peer));
}

export function matchPeer(gate: Gate, peer: Peer): Truth {
  if (gate.intents?.some(({ takesFor }) => takesFor === peer)) return 'yes';
  const own = matchOwnPart(gate, peer);
  return own === 'no' || !peer.and
    ? own
    : and(
        own,
        every(peer.and, (part) => matchPeer(gate, part)),
      );
}

export function matchPorts(gate: Gate, { ports, exceptPorts }: PolicyRule): Access {
  const listed = ports.length === 0 ? OPEN : resolvePorts(gate, ports);
  return exceptPorts ? subtractAccess(listed, resolvePorts(gate, exceptPorts)) : listed;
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

export function getDestination({ direction, subject, other }: Gate): Endpoint {
  return direction === 'ingress' ? subject : other;
}

/** The ports on which a peer matches, which only a Service can limit. */
function getReach(gate: Gate, peer: Peer): Access {
  return onCondition(
    matchPeer(gate, peer),
    peer.kind === 'service' && peer.limitsPorts ? matchService(gate, peer) : OPEN,
  );
}

function resolvePorts(gate: Gate, ports: readonly PolicyPort[]): Access {
  let access = CLOSED;
  for (const port of ports) {
    access = either(access, resolvePort(port, getDestination(gate)));
    const meant = gate.intents && PortSet.union(gate.intents.flatMap((intent) => intent.opens?.(port) ?? []));
    if (meant) access = either(access, { sure: meant, possible: meant });
  }
  return access;
}

function matchOwnPart(gate: Gate, peer: Peer): Truth {
  const { other } = gate;
  switch (peer.kind) {
    case 'pods':
      return other.kind === 'pods' ? matchPods(gate, peer, other) : 'no';
    case 'addresses':
      return matchAddresses(gate, peer);
    case 'domains':
      return matchDomains(gate, peer);
    case 'party':
      return matchParties(gate, peer);
    case 'service': {
      const { sure, possible } = matchService(gate, peer);
      return possible.isEmpty ? 'no' : sure.isEmpty ? 'unknown' : 'yes';
    }
    case 'unknown':
      if (peer.isByName && isCalledByAddress(gate)) return 'no';
      return peer.isOutside && other.kind === 'pods' && !other.hostNetwork ? 'no' : 'unknown';
  }
}

function matchPods(gate: Gate, peer: PodsPeer, pods: Pods): Truth {
  const { podSelector, scope, resource } = peer;
  if (pods.hostNetwork && peer.skipsHostNetwork) return 'no';
  const byLabels = !podSelector || isMeantToSelect(gate, podSelector, pods) ? 'yes' : matches(podSelector, pods.labels);
  if (byLabels === 'no') return 'no';
  const isMeant = isMeantToSelect(gate, typeof scope === 'string' ? peer : scope, pods);
  if (!isMeant && isBeyondRelease(peer, pods)) return 'no';
  const byPlace = and(
    isMeant ? 'yes' : gate.model.inScope(getScope(peer, gate), pods, resource),
    gate.model.meetsCondition(peer, pods),
  );
  // Most plugins see the node's address in place of a pod on the host network.
  return and(and(byLabels, byPlace), pods.hostNetwork ? 'unknown' : 'yes');
}

/** Whether a chart's peer for its own, unknown namespace is tried on cluster DNS, which it does not mean. */
function isBeyondRelease({ podSelector, scope, resource }: PodsPeer, pods: Pods): boolean {
  if (resource.provenance !== 'helm' || scope !== resource.namespace || isLiteral(resource.namespace)) return false;
  return !podSelector?.requirements.length && DNS_SERVERS.some(({ endpoint }) => endpoint === pods);
}

/** The scope of a peer. A policy applies only in its own namespace, so if that is unknown, it is the subject's. */
function getScope({ scope, resource }: PodsPeer, { subject }: Gate): NamespaceScope {
  const isOwn = scope === resource.namespace && scope !== subject.namespace;
  return isOwn && !(isLiteral(scope) && isLiteral(subject.namespace)) ? subject.namespace : scope;
}
