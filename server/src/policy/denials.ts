/** Tells the Deny that stands for a default from the one that somebody aimed at certain traffic. */
import { MAX_PORT, PortSet, PROTOCOLS } from '../kubernetes/ports';
import {
  BASELINE_TIER,
  listRules,
  takesAllPods,
  type Direction,
  type Peer,
  type Policy,
  type PolicyRule,
} from './policy';

/** Whether a rule names no port and no peer in particular, so that exceptions are meant to go ahead of it. */
export function isCatchAll({ peers, ports, exceptPorts }: PolicyRule): boolean {
  const numbers = PortSet.union(ports.map((port) => port.numbers));
  const takesAllPorts =
    ports.length === 0 || PROTOCOLS.some((protocol) => numbers.covers(PortSet.range(1, MAX_PORT, protocol)));
  return takesAllPorts && !exceptPorts && (peers.length === 0 || peers.some(namesNobody));
}

/**
 * The denials aimed at certain traffic. A baseline has none, as it is there to be overridden, nor has a policy in
 * doubt.
 */
export function listSpecificDenials(policy: Policy, direction: Direction): PolicyRule[] {
  if (policy.doubt || policy.tier.name === BASELINE_TIER.name) return [];
  return listRules(policy, direction).filter((rule) => rule.action === 'deny' && !isCatchAll(rule));
}

function namesNobody(peer: Peer): boolean {
  if (peer.and && !peer.and.every(namesNobody)) return false;
  if (peer.kind === 'addresses') return peer.blocks.some(({ cidr }) => cidr.text.endsWith('/0'));
  if (peer.kind !== 'pods' || !takesAllPods(peer)) return false;
  const { scope, resource } = peer;
  return typeof scope === 'string' ? scope === resource.namespace : scope.requirements.length === 0;
}
